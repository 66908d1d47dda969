// Walks the weights in runs of elements that share their parameters.
#include "weights.hpp"

#include "../file/input_file.hpp"

namespace graft::onnx {
namespace {

template <class Element>
std::span<const Element> elements_of(const Value& constant) {
  const std::span<const std::byte> bytes = constant.type().value().bytes();
  return {reinterpret_cast<const Element*>(bytes.data()), bytes.size() / sizeof(Element)};
}

/// How many consecutive elements of x share one element of a parameter, which has all of x's sizes from its first
/// axis up to its trailing ones.
size_t run_length(const Value& x, const Value& parameter) {
  if (parameter.type().element_count() == 1) return static_cast<size_t>(*x.type().element_count());
  int64_t length = 1;
  for (int64_t back = 1; parameter.type().dim(-back) == 1; ++back) length *= x.type().dim(-back);
  return static_cast<size_t>(length);
}

template <class Byte>
void dequantize(const Value& x, const Value& scale, const Value& zero_point, float* result) {
  const std::span<const Byte> steps = elements_of<Byte>(x);
  const std::span<const float> scales = elements_of<float>(scale);
  const std::span<const int32_t> zero_points = elements_of<int32_t>(zero_point);
  const size_t length = std::min(run_length(x, scale), run_length(x, zero_point));
  for (size_t run = 0; run < steps.size() / length; ++run) {
    const float factor = scales[run % scales.size()];
    const auto offset = static_cast<float>(zero_points[run % zero_points.size()]);
    for (size_t i = run * length; i < (run + 1) * length; ++i) result[i] = (steps[i] - offset) * factor;
  }
}

}  // namespace

bool fits_bits(const Value& constant, int64_t bits) {
  const int shift = is_signed(constant.dtype()) ? 1 << (bits - 1) : 0;
  int beyond = 0;
  for (const uint8_t byte : elements_of<uint8_t>(constant)) beyond |= static_cast<uint8_t>(byte + shift) >> bits;
  return beyond == 0;
}

bool all_bytes_are(const Value& constant, int number) {
  return std::ranges::all_of(elements_of<uint8_t>(constant), [&](uint8_t byte) { return byte == number; });
}

PackedWeights packed_constant(const Value& matrix, int64_t summed, int64_t block) {
  const int64_t bits = fits_bits(matrix, 4) ? 4 : 8;
  const int64_t shift = is_signed(matrix.dtype()) ? 1 << (bits - 1) : 0;
  const int64_t depth = matrix.type().dim(summed);
  const int64_t columns = matrix.type().dim(1 - summed);
  const int64_t down = summed == 0 ? columns : 1;
  const int64_t across = summed == 0 ? 1 : depth;
  const uint8_t* const source = elements_of<uint8_t>(matrix).data();
  std::vector<uint8_t> bytes(columns * depth * bits / 8);
  // A block of all columns at a time, so that its rows stay in the cache.
  for (int64_t first = 0; first < depth; first += block) {
    for (int64_t column = 0; column < columns; ++column) {
      const auto at = [&](int64_t k) { return static_cast<uint8_t>(source[k * down + column * across] + shift); };
      uint8_t* target = &bytes[(column * depth + first) * bits / 8];
      for (int64_t k = first; k < first + block; k += 8 / bits)
        *target++ = bits == 8 ? at(k) : static_cast<uint8_t>(at(k) | at(k + 1) << 4);
    }
  }
  return {matrix.builder().tensor(DType::U8, {columns, depth / block, block * bits / 8}, bytes.data()), bits, shift};
}

Node transposed_constant(const Value& stack, int64_t number) {
  constexpr int64_t k_rows_at_once = 16;
  if (!stack.type().value() || stack.dtype() != DType::F32) return {};
  const int64_t rows = stack.type().dim(1);
  const int64_t columns = stack.type().dim(2);
  const std::span<const float> source = elements_of<float>(stack).subspan(number * rows * columns);
  Bytes memory(rows * columns * sizeof(float));
  auto* const target = reinterpret_cast<float*>(memory.span().data());
  for (int64_t first = 0; first < rows; first += k_rows_at_once) {
    for (int64_t column = 0; column < columns; ++column) {
      for (int64_t row = first; row < std::min(rows, first + k_rows_at_once); ++row)
        target[column * rows + row] = source[row * columns + column];
    }
  }
  const Module module = stack.module();
  return module.constant(module.tensor_type(DType::F32, {columns, rows}).with_value(std::move(memory).give_to(module)));
}

Node dequantized_constant(const Value& x, const Value& scale, const Value& zero_point) {
  const bool known = x.type().value() && scale.type().value() && zero_point.type().value();
  const bool fits = is_integer(x.dtype()) && size_of(x.dtype()) == 1 && scale.dtype() == DType::F32;
  if (!known || !fits || x.type().element_count() == 0) return {};
  const auto count = static_cast<size_t>(*x.type().element_count());
  Bytes memory(count * sizeof(float));
  auto* const result = reinterpret_cast<float*>(memory.span().data());
  (x.dtype() == DType::I8 ? dequantize<int8_t> : dequantize<uint8_t>)(x, scale, zero_point, result);
  const Module module = x.module();
  const Attr bytes = std::move(memory).give_to(module);
  return module.constant(module.tensor_type(DType::F32, x.type().shape()).with_value(bytes));
}

}  // namespace graft::onnx
