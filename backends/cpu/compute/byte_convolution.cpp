// A task copies the windows of a band of positions into rows, and takes them through a few panels of weights.
#include "byte_convolution.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "simd/packed_routines.hpp"
#include "simd/routines.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

constexpr Index k_positions_per_task = 16 * simd::k_tile_rows;
constexpr Index k_outputs_per_task = 256;
constexpr std::uint8_t k_sign_bit = 0x80;

/// The first layer of a network has few channels, for which a call would take longer than the copy.
void copy_bytes(std::uint8_t* target, const std::uint8_t* source, Index count) {
  constexpr Index k_piece = 16;
  if (count < k_piece || count > 2 * k_piece) {
    std::memcpy(target, source, count);
    return;
  }
  std::memcpy(target, source, k_piece);
  std::memcpy(target + count - k_piece, source + count - k_piece, k_piece);
}

/// Gathers bytes that lie `stride` apart. Storing eight at once is faster.
void copy_spaced_bytes(std::uint8_t* target, const std::uint8_t* source, Index stride, Index count) {
  static_assert(std::endian::native == std::endian::little);
  if (stride == 1) return copy_bytes(target, source, count);
  Index i = 0;
  for (; i + 8 <= count; i += 8) {
    std::uint64_t word = 0;
#pragma GCC unroll 8
    for (Index byte = 0; byte < 8; ++byte) word |= std::uint64_t{source[(i + byte) * stride]} << 8 * byte;
    std::memcpy(target + i, &word, sizeof word);
  }
  for (; i < count; ++i) target[i] = source[i * stride];
}

/// For some positions along the last axis, copies their taps from one line of the image, or fills them if that is null.
void copy_taps(const std::uint8_t* line, const WindowAxis axis, Index first, Index count, Index channels,
               std::uint8_t padding, Matrix<std::uint8_t> rows) {
  for (Index row = 0; row < count; ++row) {
    const Index start = (first + row) * axis.stride - axis.pad;
    std::uint8_t* target = &rows(row, 0);
    if (line != nullptr && axis.dilation == 1 && start >= 0 && start + axis.taps <= axis.input) {
      copy_bytes(target, line + start * channels, axis.taps * channels);
      continue;
    }
    for (Index tap = 0; tap < axis.taps; ++tap, target += channels) {
      const Index at = start + tap * axis.dilation;
      const bool inside = line != nullptr && at >= 0 && at < axis.input;
      inside ? std::memcpy(target, line + at * channels, channels) : std::memset(target, padding, channels);
    }
  }
}

/// A row of unsigned bytes for each position. The bytes that fill a row up to `depth` meet weights of zero, so they are
/// left as they are.
void copy_windows(const ByteConvolution& c, Index channels, Index first, Index count, Index depth, std::uint8_t* rows) {
  const auto& [deep, high, wide] = c.window.axes;
  for (Index row = 0, run = 0; row < count; row += run) {
    const Index line_number = (first + row) / wide.output;
    const Index position = first + row - line_number * wide.output;
    run = std::min(count - row, wide.output - position);
    const Index plane_number = line_number / high.output;
    const std::uint8_t* const image = c.input + plane_number / deep.output * c.window.inputs() * channels;
    const Index front = plane_number % deep.output * deep.stride - deep.pad;
    const Index top = line_number % high.output * high.stride - high.pad;
    std::uint8_t* target = rows + row * depth;
    for (Index i = 0, z = front; i < deep.taps; ++i, z += deep.dilation) {
      for (Index j = 0, y = top; j < high.taps; ++j, y += high.dilation, target += wide.taps * channels) {
        const bool inside = z >= 0 && z < deep.input && y >= 0 && y < high.input;
        copy_taps(inside ? image + (z * high.input + y) * wide.input * channels : nullptr, wide, position, run,
                  channels, static_cast<std::uint8_t>(c.zero_point), {target, depth});
      }
    }
  }
  if (c.is_signed) simd::byte_routines().flip_signs(rows, count * depth);
}

bool windows_are_pixels(const Window& window) {
  return std::ranges::all_of(window.axes, [](const WindowAxis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.input == axis.output;
  });
}

}  // namespace

void pool_bytes(ByteConvolution image, Index channels, int threads) {
  constexpr Index k_bytes_per_task = Index{24} << 10;
  image.zero_point = image.is_signed ? -k_sign_bit : 0;
  const Index taps = image.window.taps();
  const Index rows = image.batch * image.window.outputs();
  const Index height = divide_up(k_bytes_per_task, taps * channels);
  parallel_for(threads, divide_up(rows, height), [&](Index task) {
    const Index count = std::min(height, rows - task * height);
    const Scratch<std::uint8_t> windows(count * taps * channels);
    copy_windows(image, channels, task * height, count, taps * channels, windows.data());
    std::uint8_t* const target = image.output.bytes + task * height * channels;
    simd::byte_routines().take_maxima(windows.data(), count, taps, channels, target);
    if (image.is_signed) simd::byte_routines().flip_signs(target, count * channels);
  });
}

AlignedBytes ByteWeights::pack() const {
  const Index width = simd::byte_routines().panel_width;
  const Index count = quads();
  AlignedBytes memory = allocate_weights(round_up(outputs, width) * count * 4);
  // The columns of one panel, each with its taps outermost as in a window.
  const Scratch<std::uint8_t> columns(width * count * 4);
  const Index across = outputs_last ? 1 : channels * taps;
  const Index down = outputs_last ? outputs : taps;
  for (Index first = 0; first < outputs; first += width) {
    std::fill_n(columns.data(), width * count * 4, 0);
    for (Index output = first; output < std::min(first + width, outputs); ++output) {
      std::uint8_t* target = &columns[(output - first) * count * 4];
      for (Index tap = 0; tap < taps; ++tap) {
        const std::uint8_t* source = data + output * across + tap;
        copy_spaced_bytes(target + tap * channels, source, down, channels);
      }
      if (!is_signed) simd::byte_routines().flip_signs(target, taps * channels);
    }
    // Moving floats keeps their bits.
    copy_matrix<float>({reinterpret_cast<const float*>(columns.data()), 1, count},
                       {static_cast<float*>(memory.get()) + first * count, width}, count, width);
  }
  return memory;
}

PackedBytes::PackedBytes(const ByteWeights& weights, std::shared_ptr<const void> panels)
    : outputs_(weights.outputs),
      channels_(weights.channels),
      depth_(4 * weights.quads()),
      panels_(panels ? std::move(panels) : weights.pack()),
      sums_(round_up(outputs_, simd::byte_routines().panel_width)) {
  // The sum of each output's weights is their product with a row of ones.
  const Index width = simd::byte_routines().panel_width;
  const std::vector<std::uint8_t> ones(depth_, 1);
  const std::vector<std::int32_t> zeros(width);
  const ByteOutput output{.sums = reinterpret_cast<std::int32_t*>(sums_.data())};
  for (Index column = 0; column < outputs_; column += width) {
    simd::byte_routines().multiply_panel({.rows = 1,
                                          .columns = width,
                                          .quads = depth_ / 4,
                                          .a = {ones.data(), depth_},
                                          .panel = static_cast<const std::int8_t*>(panels_.get()) + column * depth_,
                                          .offsets = zeros.data(),
                                          .output = &output,
                                          .first_element = column});
  }
}

void PackedBytes::convolve(const ByteConvolution& c, int threads) const {
  const simd::ByteRoutines& routines = simd::byte_routines();
  const Index padded = round_up(outputs_, routines.panel_width);
  const Scratch<std::int32_t> offsets(padded);
  const Scratch<float> scales(padded);
  const Scratch<float> bias(padded);
  const auto zero_point = static_cast<std::uint32_t>(c.zero_point + (c.is_signed ? k_sign_bit : 0));
  for (Index i = 0; i < padded; ++i) {
    const Index output = std::min(i, outputs_ - 1);
    offsets[i] = static_cast<std::int32_t>((c.offsets != nullptr ? c.offsets[output] : 0) - zero_point * sums_[output]);
    scales[i] = c.scales != nullptr ? c.scales[output] / c.divisor : 0;
    bias[i] = c.bias != nullptr ? c.bias[output] / c.divisor : 0;
  }
  const Index rows = c.batch * c.window.outputs();
  const bool in_place = windows_are_pixels(c.window) && !c.is_signed && depth_ == channels_;
  threads = threads_for(threads, rows * outputs_ * depth_, 4 * k_products_per_thread);
  const Index height = balanced_piece(rows, k_positions_per_task, simd::k_tile_rows);
  const Index bands = divide_up(rows, height);
  // With few bands, the threads share the output channels.
  const Index share = divide_up(outputs_, bands >= Index{4} * threads ? 1 : threads);
  const Index width = balanced_piece(outputs_, std::min(share, k_outputs_per_task), routines.panel_width);
  const Index across = divide_up(outputs_, width);
  const bool weights_are_larger = outputs_ > rows;
  parallel_for(threads, bands * across, [&](Index task) {
    const Index top = (weights_are_larger ? task % bands : task / across) * height;
    const Index left = (weights_are_larger ? task / bands : task % across) * width;
    const Index count = std::min(height, rows - top);
    const Scratch<std::uint8_t> windows(in_place ? 0 : count * depth_);
    if (!in_place) copy_windows(c, channels_, top, count, depth_, windows.data());
    for (Index column = left; column < std::min(left + width, outputs_); column += routines.panel_width) {
      routines.multiply_panel({.rows = count,
                               .columns = std::min(routines.panel_width, outputs_ - column),
                               .quads = depth_ / 4,
                               .a = {in_place ? c.input + top * depth_ : windows.data(), depth_},
                               .panel = static_cast<const std::int8_t*>(panels_.get()) + column * depth_,
                               .offsets = &offsets[column],
                               .scales = &scales[column],
                               .bias = &bias[column],
                               .output = &c.output,
                               .first_element = top * outputs_ + column,
                               .row_stride = outputs_});
    }
    if (c.weight_zero_points == nullptr) return;
    const Index used = channels_ * c.window.taps();
    for (Index row = 0; row < count; ++row) {
      routines.subtract_zero_points(in_place ? c.input + (top + row) * depth_ : &windows[row * depth_], used,
                                    zero_point, c.weight_zero_points + left, std::min(width, outputs_ - left),
                                    c.output.sums + (top + row) * outputs_ + left);
    }
  });
}

}  // namespace graft::cpu
