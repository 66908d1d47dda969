// Signal processing: window functions, Fourier transforms and the mel filter bank.
#include <graft/ops.hpp>
#include <numbers>

#include "nn.hpp"

namespace graft::onnx {
namespace {

Value size_input(const Operation& op, size_t index, int64_t least) {
  const Value size = op.integer_input(index);
  return size.checked((size >= least) & (size <= k_largest_size),
                      text("input ", index, " must be from ", least, " to ", k_largest_size));
}

/// a0 - a1 cos(x) + a2 cos(2x), for x from 0 to a full turn.
struct CosineWindow {
  double a0;
  double a1;
  double a2;
};

Value cosine_window(const Operation& op, const CosineWindow& window) {
  const Value size = size_input(op, 0, 0);
  const Value period = (op.flag("periodic", true) ? size : size - 1).cast(DType::F64);
  const Value angle = op.iota(size).cast(DType::F64) * (2 * std::numbers::pi) / period;
  const Value first = angle.apply(ops::cos) * -window.a1 + window.a0;
  return (first + (angle * 2).apply(ops::cos) * window.a2).cast(op.element_type("output_datatype", DType::F32));
}

Value hamming_window(const Operation& op) {
  if (op.opset() < 29) return cosine_window(op, {25.0 / 46, 21.0 / 46, 0});
  return cosine_window(op, {op.real("alpha", 0.54F), op.real("beta", 0.46F), 0});
}

Results discrete_fourier_transform(const Operation& op) {
  const Node length = op.has(1) ? op.integer_input(1) : op.none();
  const Node axis = op.has(2) ? op.integer_input(2) : op.number(op.integer("axis", op.opset() < 20 ? 1 : -2));
  return op.make(ops::fourier, {op.input(0), length, axis},
                 {{"inverse", op.flag("inverse")}, {"onesided", op.flag("onesided")}});
}

Results short_time_fourier_transform(const Operation& op) {
  const Value given = float_input(op, 0, 2);
  const Value signal = given.rank() == 2 ? given.expand_dims({2}) : with_rank(given, 3, "the signal");
  const Value hop = size_input(op, 1, 1);
  const Value length = op.has(3) ? size_input(op, 3, 1) : (op.has(2) ? op.input(2).dim(0) : signal.dim(1));
  const Value room = (signal.dim(1) - length).checked(signal.dim(1) >= length, "a frame is longer than the signal");
  const Value starts = op.iota(floor_divide(room, hop) + 1) * hop;
  const Value offsets = op.iota(length);
  Value frames = signal.gather(starts.expand_dims({1}) + offsets, 1);
  if (op.has(2)) frames = frames * with_shape(op.input(2), {length}, "the window").expand_dims({1});
  return frames.apply(ops::fourier, {op.none(), op.number(2)}, {{"onesided", op.flag("onesided", true)}});
}

/// Triangles whose corners are evenly spaced in mels, and rounded down to bins of the spectrum.
Results mel_weight_matrix(const Operation& op) {
  constexpr double k_break_hertz = 700;
  const Value bands = size_input(op, 0, 0);
  const Value length = size_input(op, 1, 1);
  const Value rate = size_input(op, 2, 1).cast(DType::F64);
  const auto mel = [&](size_t index) {
    return (op.scalar_input(index).cast(DType::F64) / k_break_hertz + 1).apply(ops::log);
  };
  const Value low = mel(3);
  const Value step = (mel(4) - low) / (bands + 2).cast(DType::F64);
  const Value hertz = (op.iota(bands + 2).cast(DType::F64) * step + low).apply(ops::expm1) * k_break_hertz;
  const Value count = floor_divide(length, 2) + 1;
  const Value unchecked = (hertz * (length + 1).cast(DType::F64) / rate).apply(ops::floor);
  const Value corners = unchecked.checked((unchecked >= 0) & (unchecked <= count.cast(DType::F64)),
                                          "an edge frequency is outside the spectrum");
  const auto corner = [&](int64_t first) { return corners.slice(0, op.number(first), bands + first); };
  const Value left = corner(0);
  const Value center = corner(1);
  const Value right = corner(2);
  const Value bin = op.iota(count).cast(DType::F64).expand_dims({1});
  const Value rising = select((bin > left) & (bin < center), (bin - left) / (center - left), 0);
  const Value falling = select((bin > center) & (bin < right), (right - bin) / (right - center), rising);
  return select(equal(bin, center), bin.like(1.0), falling).cast(op.element_type("output_datatype", DType::F32));
}

}  // namespace

void add_signal_operations(Table& table) {
  using Op = const Operation&;
  table.add({"HannWindow", 17, "output_datatype periodic"}, [](Op op) { return cosine_window(op, {0.5, 0.5, 0}); });
  table.add({"BlackmanWindow", 17, "output_datatype periodic"},
            [](Op op) { return cosine_window(op, {0.42, 0.5, 0.08}); });
  table.add({"HammingWindow", 17, "alpha>28 beta>28 output_datatype periodic"}, hamming_window);
  table.add({"DFT", 17, "axis inverse onesided"}, discrete_fourier_transform);
  table.add({"STFT", 17, "onesided"}, short_time_fourier_transform);
  table.add({"MelWeightMatrix", 17, "output_datatype"}, mel_weight_matrix);
}

}  // namespace graft::onnx
