// Kernels for weights that stay in few bits, and for the caches of language models.
#include <bit>
#include <graft/growth.hpp>
#include <graft/ops/quantized.hpp>

#include "../activation.hpp"
#include "../fused_ops.hpp"
#include "../requantization.hpp"
#include "compute/byte_convolution.hpp"
#include "compute/half_product.hpp"
#include "compute/packed_product.hpp"
#include "compute/simd/packed_routines.hpp"
#include "compute/thread_pool.hpp"
#include "kernels.hpp"
#include "panels.hpp"
#include "slides.hpp"
#include "weight_cache.hpp"

namespace graft::cpu {
namespace {

template <typename T>
const T* elements_or_null(Launch& launch, size_t input) {
  return launch.has_input(input) ? without_gaps(launch, launch.tensor(input)).as<T>() : nullptr;
}

void require_size(Index given, Index wanted, const char* what) {
  if (given != wanted) raise_error("ValueError", text("the operands disagree on ", what, ": ", given, " and ", wanted));
}

/// Those of the product of x with a matrix.
Extents product_sizes(const TensorView& x, Index depth, Index columns) {
  require_size(x.dims.back(), depth, "the depth");
  Extents dims(x.dims.first(x.rank() - 1));
  dims.push_back(columns);
  return dims;
}

// packed_matmul and cpu.packed_matmul

const char* object_to_blocks(const Application& application) {
  const auto bytes = static_cast<uint64_t>(application.operand(1).dim(2));
  return bytes >= sizeof(uint32_t) && std::has_single_bit(bytes) ? nullptr : "a block is not a power of two of words";
}

Kernel prepare_packed_product(const Application& application) {
  const auto bits = static_cast<int>(ops::packed_matmul.bits(application));
  return [bits, may_round = ops::packed_matmul.round_input(application),
          activation = read_activation(application.attr("activation"))](Launch& launch) {
    const TensorView weights = without_gaps(launch, launch.tensor(1));
    const PackedColumns b{.words = weights.as<uint32_t>(),
                          .scales = elements_or_null<float>(launch, 2),
                          .zero_points = elements_or_null<uint8_t>(launch, 3),
                          .columns = weights.dims[0],
                          .blocks = weights.dims[1],
                          .block_shift = std::countr_zero(weights.dims[2] / sizeof(uint32_t)),
                          .bits = bits};
    const TensorView x = without_gaps(launch, launch.tensor(0));
    const auto multiply = [&](const TensorView& y, const void* residual, const UnaryFunction& function) {
      multiply_packed(x.as<float>(), y.count() / b.columns, b, may_round, y.as<float>(), threads_of(launch),
                      {.column_bias = elements_or_null<float>(launch, fused::packed_matmul.bias),
                       .residual = static_cast<const float*>(residual),
                       .residual_row_stride = b.columns,
                       .activation = function});
    };
    finish_fused(launch, product_sizes(x, b.depth(), b.columns), fused::packed_matmul.residual, activation, multiply);
  };
}

// half_matmul

void run_half_product(Launch& launch) {
  const TensorView weights = without_gaps(launch, launch.tensor(1));
  const HalfMatrix b{weights.as<uint16_t>(), weights.dims[0], weights.dims[1], weights.dtype == DType::BF16};
  const TensorView x = without_gaps(launch, launch.tensor(0));
  const TensorView y = launch.make_result(product_sizes(x, b.rows, b.columns));
  const auto poll = [&] { launch.poll(); };
  const PollScope cancellable(poll);
  if (y.count() > 0) multiply_halves(x.as<float>(), y.count() / b.columns, b, y.as<float>(), threads_of(launch));
}

// integer_conv

ByteRange range_of(Attr stage) {
  const Requantization given = Requantization::read(stage);
  return {stage["rectified"].boolean(false) ? 0 : static_cast<float>(given.lowest() - given.zero_point),
          static_cast<float>(given.highest() - given.zero_point), static_cast<int32_t>(given.zero_point)};
}

const char* object_to_bytes(const Application& application) {
  return application.operand(1).value() ? object_to_slides(read_slides(application, application.operand(1).rank() - 2))
                                        : "its weights are not constant";
}

std::shared_ptr<const PackedBytes> packed_bytes(const ByteWeights& weights, Type panels) {
  static WeightCache<PackedBytes> cache;
  const Index width = simd::byte_routines().panel_width;
  if (panels) return std::make_shared<const PackedBytes>(weights, panels_of_width(panels, weights.outputs, width));
  const Index form = weights.taps * 4 + (weights.is_signed ? 2 : 0) + (weights.outputs_last ? 1 : 0);
  return cache.find_or_make(weights.data, {weights.outputs, form}, weights);
}

/// Runs integer_conv, cpu.integer_conv with its residual as a further operand, and centered_conv.
class ByteKernel {
 public:
  ByteKernel(const Application& application, Type panels)
      : shape_(application.operand(1).shape()), slides_(read_slides(application, shape_.size() - 2)) {
    const ByteWeights weights = byte_weights(application.op, application.operand(1));
    weights_ = packed_bytes(weights, panels);
    shape_[0] = weights.outputs;
    shape_[1] = weights.channels;
    fixed_.is_signed = is_signed(application.operand(0).dtype());
    if (application.op.is(ops::centered_conv)) {
      weight_shift_ = weights.is_signed ? 0 : 128;
      return;
    }
    fixed_.zero_point = static_cast<int32_t>(ops::integer_conv.zero_point(application));
    const Attr first = fused::integer_conv.stored(application);
    if (!first) return;
    ByteOutput& output = fixed_.output;
    fixed_.divisor = static_cast<float>(first["scale"].real());
    output.first = range_of(first);
    const Attr sum = fused::integer_conv.sum(application);
    if (!sum) return;
    const Requantization addend = Requantization::read(fused::integer_conv.addend(application));
    output.second = range_of(sum);
    output.own_factor = static_cast<float>(fused::integer_conv.own_scale(application) / sum["scale"].real());
    output.residual_factor = static_cast<float>(addend.scale / sum["scale"].real());
    output.residual_flip = static_cast<int32_t>(-addend.lowest());
    output.residual_zero_point = static_cast<int32_t>(addend.zero_point - addend.lowest());
  }

  void operator()(Launch& launch) const {
    const TensorView x = without_gaps(launch, launch.tensor(0));
    require_size(x.dims.back(), shape_[1], "the channels");
    ByteConvolution c = fixed_;
    Extents dims(x.dims.first(x.rank() - 1 - slides_.size()));
    c.batch = count_of(dims);
    for (size_t axis = 0; axis < slides_.size(); ++axis) {
      const WindowAxis window = slides_[axis].over(x.dims[1 + axis], shape_[2 + axis], false);
      c.window.axes[k_most_axes - slides_.size() + axis] = window;
      dims.push_back(window.output);
    }
    dims.push_back(shape_[0]);
    c.input = x.as<uint8_t>();
    const Scratch<int32_t> weight_zero_points(weight_shift_ ? shape_[0] : 0);
    if (weight_shift_) {
      read_zero_points(launch, *weight_shift_, c, weight_zero_points.data());
    } else {
      c.offsets = elements_or_null<int32_t>(launch, 2);
      c.scales = elements_or_null<float>(launch, 3);
      c.bias = elements_or_null<float>(launch, 4);
      c.output.residual = elements_or_null<uint8_t>(launch, 5);
    }
    const TensorView y = launch.make_result(dims);
    if (y.count() == 0) return;
    if (y.dtype == DType::I32) c.output.sums = y.as<int32_t>();
    if (y.dtype == DType::F32) c.output.reals = y.as<float>();
    if (size_of(y.dtype) == 1) c.output.bytes = y.as<uint8_t>();
    const auto poll = [&] { launch.poll(); };
    const PollScope cancellable(poll);
    weights_->convolve(c, threads_of(launch));
  }

 private:
  void read_zero_points(Launch& launch, int32_t shift, ByteConvolution& c, int32_t* shifted) const {
    c.zero_point = *launch.tensor(2).as<int32_t>();
    if (const int64_t place = int64_t{c.zero_point} + (c.is_signed ? 128 : 0); place < 0 || place > UINT8_MAX)
      raise_error("ValueError", "the zero point is not one of the input's bytes");
    const auto* const given = elements_or_null<int32_t>(launch, 3);
    for (Index i = 0; i < shape_[0]; ++i) {
      shifted[i] = static_cast<int32_t>(int64_t{given[i]} - shift);
      if (shifted[i] != 0) c.weight_zero_points = shifted;
    }
  }

  Dims shape_;
  std::vector<Slide> slides_;
  std::shared_ptr<const PackedBytes> weights_;
  ByteConvolution fixed_;
  /// Only for centered_conv: what packing has subtracted from each weight.
  std::optional<int32_t> weight_shift_;
};

// cpu.pool_bytes

std::vector<Slide> pool_slides(const Application& application) {
  return read_slides(application, application.operand(0).rank() - 2);
}

Kernel prepare_pool_bytes(const Application& application) {
  return [slides = pool_slides(application), ceil_mode = fused::pool_bytes.ceil_mode(application),
          truncate = fused::pool_bytes.truncate(application)](Launch& launch) {
    const TensorView x = without_gaps(launch, launch.tensor(0));
    ByteConvolution image{.batch = x.dims[0], .input = x.as<uint8_t>(), .is_signed = is_signed(x.dtype)};
    Extents dims(x.dims);
    for (size_t axis = 0; axis < slides.size(); ++axis) {
      const WindowAxis window = slides[axis].over(x.dims[1 + axis], slides[axis].taps, ceil_mode, truncate);
      image.window.axes[k_most_axes - slides.size() + axis] = window;
      dims[1 + axis] = window.output;
    }
    const TensorView y = launch.make_result(dims);
    image.output.bytes = y.as<uint8_t>();
    const auto poll = [&] { launch.poll(); };
    const PollScope cancellable(poll);
    if (y.count() > 0) pool_bytes(image, x.dims.back(), threads_of(launch));
  };
}

/// Each window is copied whole.
const char* object_to_pool_bytes(const Application& application) {
  constexpr Index k_most_taps = 1024;
  const std::vector<Slide> slides = pool_slides(application);
  Index taps = 1;
  for (const Slide& slide : slides) taps = std::min(taps * slide.taps, k_most_taps + 1);
  return taps > k_most_taps ? "its window is too large" : object_to_slides(slides);
}

// extend_cache

void run_extend_cache(Launch& launch) {
  constexpr Index k_bytes_per_thread = Index{1} << 15;
  TensorView past = launch.tensor(0);
  TensorView rows = launch.tensor(1);
  const auto* const starts = elements_or_null<int64_t>(launch, 2);
  const Index length = launch.integer(3);
  for (const size_t axis : {0, 1, 3}) require_size(past.dims[axis], rows.dims[axis], "a size");
  require_size(launch.tensor(2).dims[0], rows.dims[0], "the batch");
  const auto fits = [&](Index start) { return start >= 0 && start <= std::min(past.dims[2], length - rows.dims[2]); };
  if (length < 0 || !std::all_of(starts, starts + rows.dims[0], fits))
    raise_error("ValueError", "the new rows do not fit the cache");
  const std::array dims{rows.dims[0], rows.dims[1], length, rows.dims[3]};
  const bool appends = length - rows.dims[2] == past.dims[2] &&
                       std::all_of(starts, starts + rows.dims[0], [&](Index start) { return start == past.dims[2]; });
  if (appends) {
    const bool has_past = make_longer(launch, launch.input(0), dims, 2);
    TensorView part(launch.raw().result);
    if (part.count() == 0) return;
    part.dims = past.dims;
    if (!has_past) copy_tensor(launch, past, part);
    part.data = part.at(past.dims[2] * part.strides[2]);
    part.dims = rows.dims;
    return copy_tensor(launch, rows, part);
  }
  const TensorView result = launch.make_result(dims);
  if (result.count() == 0) return;
  past = without_gaps(launch, past);
  rows = without_gaps(launch, rows);
  const auto row_bytes = rows.dims[3] * static_cast<Index>(size_of(rows.dtype));
  const Index heads = rows.dims[0] * rows.dims[1];
  parallel_for(threads_for(threads_of(launch), heads * length * row_bytes, k_bytes_per_thread), heads, [&](Index head) {
    const auto start_of = [&](const TensorView& tensor) {
      return tensor.as<char>() + head * tensor.dims[2] * row_bytes;
    };
    char* end = std::copy_n(start_of(past), starts[head / rows.dims[1]] * row_bytes, start_of(result));
    end = std::copy_n(start_of(rows), rows.dims[2] * row_bytes, end);
    std::fill(end, start_of(result) + length * row_bytes, 0);
  });
}

}  // namespace

Kernel prepare_byte_product(const Application& application, Type panels) { return ByteKernel(application, panels); }

void add_packed_kernels(const Backend& backend) {
  for (const OpName name : std::initializer_list<OpName>{ops::packed_matmul, fused::packed_matmul})
    backend.add_kernel({name, 0, object_to_blocks, prepare_packed_product});
  for (const OpName name : std::initializer_list<OpName>{ops::integer_conv, fused::integer_conv, ops::centered_conv})
    backend.add_kernel(
        {name, 0, object_to_bytes, [](const Application& application) { return ByteKernel(application, {}); }});
  backend.add_kernel({fused::pool_bytes, 0, object_to_pool_bytes, prepare_pool_bytes});
  backend.add_kernel({.operation = ops::half_matmul, .run = run_half_product});
  backend.add_kernel({.operation = ops::extend_cache, .run = run_extend_cache});
}

}  // namespace graft::cpu
