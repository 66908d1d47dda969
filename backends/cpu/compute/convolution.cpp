// output[channel, pixel] = weights[channel, (input channel, tap)] patches[(input channel, tap), pixel].
// The matrix of patches is never built whole. By the shape, it is:
//
//   pointwise  the input itself;
//   sliding    a table of offsets into a padded piece of a long one-dimensional input;
//   gathered   collected block by block from a padded copy of the input;
//   depthwise  not needed, since each output channel is a filter of one staged plane.
#include "convolution.hpp"

#include <algorithm>

#include "long_sums.hpp"
#include "simd/routines.hpp"
#include "staged_plane.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

constexpr Index k_most_dot_pixels = 4;
constexpr Index k_sliding_elements = Index{24} << 10;

void activate(const UnaryFunction& function, const float* input, float* output, Index count) {
  if (function.is_identity()) {
    std::copy_n(input, count, output);
  } else {
    simd::row_routines<float>().unary(function, input, output, count, 1, 0);
  }
}

/// Writes `count` positions of a row from `first` on; those outside of it are zero.
void pad_row(const UnaryFunction& function, const float* row, Index size, Index first, Index count, float* output) {
  const Index begin = std::clamp<Index>(-first, 0, count);
  const Index end = std::clamp(size - first, begin, count);
  std::fill(output, output + begin, 0.0F);
  if (begin < end) activate(function, row + first + begin, output + begin, end - begin);
  std::fill(output + end, output + count, 0.0F);
}

/// A plane with its padding, in which the offset of an element is that of its pixel plus that of its tap.
class PaddedPlane {
 public:
  explicit PaddedPlane(const Convolution& convolution)
      : convolution_(convolution),
        axes_(convolution.window.axes),
        copied_(!convolution.input_activation.is_identity() || std::any_of(axes_.begin(), axes_.end(), [](auto& axis) {
          return axis.pad != 0 || axis.reach() > axis.input;
        })) {}

  /// False if the input's own planes will do.
  bool copied() const { return copied_; }
  Index size() const { return extent(0) * extent(1) * extent(2); }

  void pad(const float* plane, float* output) const {
    for (Index z = -axes_[0].pad; z < extent(0) - axes_[0].pad; ++z) {
      for (Index y = -axes_[1].pad; y < extent(1) - axes_[1].pad; ++y, output += extent(2)) {
        if (z < 0 || z >= axes_[0].input || y < 0 || y >= axes_[1].input) {
          std::fill_n(output, extent(2), 0.0F);
        } else {
          pad_row(convolution_.input_activation, plane + (z * axes_[1].input + y) * axes_[2].input, axes_[2].input,
                  -axes_[2].pad, extent(2), output);
        }
      }
    }
  }

  void list_pixels(Index* offsets) const { list(&WindowAxis::output, &WindowAxis::stride, 0, offsets); }

  void list_taps(Index channels, Index* offsets) const {
    for (Index channel = 0; channel < channels; ++channel) {
      offsets = list(&WindowAxis::taps, &WindowAxis::dilation, channel * size(), offsets);
    }
  }

 private:
  Index extent(int axis) const { return copied_ ? axes_[axis].reach() : axes_[axis].input; }

  Index* list(Index WindowAxis::* count, Index WindowAxis::* step, Index start, Index* offsets) const {
    for (Index z = 0; z < axes_[0].*count; ++z) {
      for (Index y = 0; y < axes_[1].*count; ++y) {
        const Index row = start + (z * (axes_[0].*step) * extent(1) + y * (axes_[1].*step)) * extent(2);
        for (Index x = 0; x < axes_[2].*count; ++x) *offsets++ = row + x * (axes_[2].*step);
      }
    }
    return offsets;
  }

  const Convolution& convolution_;
  const std::array<WindowAxis, 3>& axes_;
  bool copied_;
};

/// The product for one group of one image, with the input's planes as its right operand.
Product<float> product_of(const Convolution& c, Index unit) {
  const Index depth = c.input_channels * c.window.taps();
  const Index pixels = c.window.outputs();
  return {.rows = c.output_channels,
          .columns = pixels,
          .depth = depth,
          .a = {c.weights + unit % c.groups * c.output_channels * depth, depth},
          .b = {c.input + unit * c.input_channels * c.window.inputs(), c.window.inputs()},
          .c = c.output + unit * c.output_channels * pixels,
          .c_row_stride = pixels,
          .epilogue = c.epilogue_from(unit * c.output_channels, pixels)};
}

void convolve_sliding(const Convolution& c, Product<float> product, int threads) {
  const WindowAxis& axis = c.window.axes[2];
  const Index width = simd::product_routines<float>().panel_width;
  const Index halo = (axis.taps - 1) * axis.dilation;
  const Index longest = std::clamp(k_sliding_elements / c.input_channels, 6 * width, 32 * width);
  // A short input is shared out by channels, so that each thread reads only its part of the weights.
  const bool is_short = axis.output < c.output_channels || axis.output < 8 * width * threads;
  const Index slices = is_short && threads > 1 ? std::clamp<Index>(product.rows / 32, 1, 4 * threads) : 1;
  const Index length = balanced_piece(
      axis.output, slices > 1 ? 16 * width : std::min(longest, divide_up(axis.output, threads > 1 ? 4 * threads : 1)),
      width);
  const Index pieces = divide_up(axis.output, length);
  const Index rows = round_up(divide_up(product.rows, slices), simd::k_tile_rows);
  // An odd number of cache lines between the channels spreads them over all sets of the cache.
  const Index pitch = (divide_up(length + halo, 16) | 1) * 16;
  const Scratch<Index> offsets(product.depth);
  for (Index channel = 0, k = 0; channel < c.input_channels; ++channel) {
    for (Index tap = 0; tap < axis.taps; ++tap) offsets[k++] = channel * pitch + tap * axis.dilation;
  }
  parallel_for(threads, divide_up(product.rows, rows) * pieces, [&](Index task) {
    const Index row = task / pieces * rows;
    const Index first = task % pieces * length;
    const Scratch<float> piece(c.input_channels * pitch);
    for (Index channel = 0; channel < c.input_channels; ++channel) {
      pad_row(c.input_activation, &product.b(channel, 0), axis.input, first - axis.pad, length + halo,
              &piece[channel * pitch]);
    }
    const Epilogue<float> epilogue = product.epilogue.from(row, first);
    multiply_in_blocks<float>({.rows = std::min(rows, product.rows - row),
                               .columns = std::min(length, axis.output - first),
                               .depth = product.depth,
                               .a = product.a.from(row, 0),
                               .b = piece.data(),
                               .b_panel_stride = width,
                               .c = product.c + row * product.c_row_stride + first,
                               .c_row_stride = product.c_row_stride,
                               .epilogue = &epilogue},
                              block_depth(product.depth, product.depth),
                              [&](simd::Block<float>& block, Index k) { block.b_row_offsets = &offsets[k]; });
  });
}

void convolve_gathered(const Convolution& c, Product<float> product, int threads) {
  const PaddedPlane plane(c);
  const Scratch<float> padded(plane.copied() ? c.input_channels * plane.size() : 0);
  const float* source = plane.copied() ? padded.data() : product.b.data;
  if (plane.copied()) {
    const int padding_threads = threads_for(threads, c.input_channels * plane.size(), k_elements_per_thread / 2);
    parallel_ranges(padding_threads, c.input_channels, 1, [&](Index begin, Index end) {
      for (Index channel = begin; channel < end; ++channel)
        plane.pad(&product.b(channel, 0), &padded[channel * plane.size()]);
    });
  }
  const Scratch<Index> taps(product.depth);
  const Scratch<Index> pixels(product.columns);
  plane.list_taps(c.input_channels, taps.data());
  plane.list_pixels(pixels.data());
  if (product.columns <= k_most_dot_pixels) {
    const Scratch<float> patches(product.columns * product.depth);
    for (Index pixel = 0; pixel < product.columns; ++pixel) {
      for (Index k = 0; k < product.depth; ++k) patches[pixel * product.depth + k] = source[pixels[pixel] + taps[k]];
    }
    product.b = {patches.data(), 1, product.depth};
    return multiply(product, threads);
  }
  const auto gather = [&](const PanelRange& range, float* panels) {
    simd::product_routines<float>().gather_panels(source, &taps[range.first_row], range.rows,
                                                  &pixels[range.first_column], range.columns, panels);
  };
  multiply_generated<float>(product, gather, threads);
}

void convolve_depthwise(const Convolution& c, int threads) {
  const StagedPlane layout(c.window);
  const Index inputs = c.window.inputs();
  const Index outputs = c.window.outputs();
  const Index taps = c.window.taps();
  parallel_ranges(threads, c.batch * c.groups * c.output_channels, 1, [&](Index begin, Index end) {
    const Scratch<float> activated(c.input_activation.is_identity() ? 0 : inputs);
    const Scratch<float> staged(layout.size());
    const Scratch<float> row(layout.size());
    std::fill_n(staged.data(), layout.size(), 0.0F);
    for (Index plane = begin; plane < end; ++plane) {
      const float* input = c.input + plane / c.output_channels * inputs;
      if (activated.data() != nullptr)
        activate(c.input_activation, std::exchange(input, activated.data()), activated.data(), inputs);
      layout.stage(input, staged.data());
      const float* weights = c.weights + plane % (c.groups * c.output_channels) * taps;
      layout.filter(staged.data(), weights, row.data());
      float* output = c.output + plane * outputs;
      layout.collect(row.data(), output);
      apply_epilogue(c.epilogue_from(plane, outputs), output, outputs, 1, outputs);
    }
  });
}

/// Adds what `count` pixels from `first` on give to one plane, through each tap in turn.
void scatter_taps(const Window& window, Matrix<const float> shares, Index first, Index count, float* plane) {
  const auto& [deep, high, wide] = window.axes;
  for (Index row = first / wide.output; row * wide.output < first + count; ++row) {
    const Index start = row * wide.output - first;
    for (Index tap = 0; tap < window.taps(); ++tap) {
      const Index z = row / high.output * deep.stride + tap / wide.taps / high.taps * deep.dilation - deep.pad;
      const Index y = row % high.output * high.stride + tap / wide.taps % high.taps * high.dilation - high.pad;
      if (z < 0 || z >= deep.input || y < 0 || y >= high.input) continue;
      const Index shift = tap % wide.taps * wide.dilation - wide.pad;
      const auto [begin, end] = steps_within(shift, wide.stride, std::min(wide.output, count - start), 0, wide.input);
      const Index origin = (z * high.input + y) * wide.input + shift;
      const float* from = &shares(tap, 0);
      for (Index x = std::max(begin, -start), stride = wide.stride; x < end; ++x)
        plane[origin + x * stride] += from[start + x];
    }
  }
}

/// Computes `channels` output planes from `channel` on, counted through the batch, all of one group.
void convolve_transposed_planes(const Convolution& c, const float* input, Index channel, Index channels) {
  constexpr Index k_pixels_at_once = 128;
  const Index taps = c.window.taps();
  const Index pixels = c.window.outputs();
  const Index plane = c.window.inputs();
  const Index unit = channel / c.output_channels;
  const Index rows = channels * taps;
  const Index weights_start =
      (unit % c.groups * c.input_channels * c.output_channels + channel % c.output_channels) * taps;
  const Scratch<float> weights(rows * c.input_channels);
  copy_matrix<float>({c.weights + weights_start, 1, c.output_channels * taps}, {weights.data(), c.input_channels}, rows,
                     c.input_channels);
  float* output = c.output + channel * plane;
  std::fill_n(output, channels * plane, 0.0F);
  const Scratch<float> shares(rows * k_pixels_at_once);
  for (Index first = 0; first < pixels; first += k_pixels_at_once) {
    const Index count = std::min(k_pixels_at_once, pixels - first);
    multiply<float>({.rows = rows,
                     .columns = count,
                     .depth = c.input_channels,
                     .a = {weights.data(), c.input_channels},
                     .b = {input + unit * c.input_channels * pixels + first, pixels},
                     .c = shares.data(),
                     .c_row_stride = count},
                    1);
    for (Index i = 0; i < channels; ++i) {
      scatter_taps(c.window, {&shares[i * taps * count], count}, first, count, output + i * plane);
    }
  }
  apply_epilogue(c.epilogue_from(channel, plane), output, plane, channels, plane);
}

Index work_of(const Convolution& c) {
  return c.batch * c.groups * std::max(c.input_channels * c.output_channels, simd::k_tile_rows) * c.window.taps() *
         std::max(c.window.outputs(), simd::k_tile_rows);
}

}  // namespace

void convolve(const Convolution& c, int threads) {
  threads = threads_for(threads, work_of(c), k_products_per_thread);
  const Window& window = c.window;
  const Index strides = window.product(&WindowAxis::stride);
  if (c.input_channels == 1 && c.output_channels <= 2 && strides <= 16) return convolve_depthwise(c, threads);

  const WindowAxis& last = window.axes[2];
  const bool pointwise =
      window.taps() == 1 && strides == 1 && window.inputs() == window.outputs() && !PaddedPlane(c).copied();
  const bool linear = window.inputs() == last.input && window.outputs() == last.output && window.taps() == last.taps &&
                      window.axes[0].pad == 0 && window.axes[1].pad == 0;
  const bool sliding = linear && last.stride == 1 && last.output > 2 * k_most_dot_pixels;
  const auto convolve_unit = [&](Index unit, int unit_threads) {
    const Product<float> product = product_of(c, unit);
    if (pointwise) return multiply(product, unit_threads);
    sliding ? convolve_sliding(c, product, unit_threads) : convolve_gathered(c, product, unit_threads);
  };
  const Index units = c.batch * c.groups;
  const Index whole = units / threads * threads;
  parallel_for(threads, whole, [&](Index unit) { convolve_unit(unit, 1); });
  for (Index unit = whole; unit < units; ++unit) convolve_unit(unit, threads);
}

void map_channels(const Epilogue<float>& epilogue, Index batch, Index channels, Index pixels, const float* input,
                  float* output, int threads) {
  const Convolution shape{.batch = batch, .output_channels = channels, .epilogue = epilogue};
  threads = threads_for(threads, batch * channels * pixels, k_elements_per_thread);
  parallel_ranges(threads, batch * channels, 1, [&](Index begin, Index end) {
    for (Index plane = begin; plane < end; ++plane) {
      simd::row_routines<float>().finish(shape.epilogue_from(plane, pixels), input + plane * pixels,
                                         output + plane * pixels, pixels, 1, pixels);
    }
  });
}

void convolve_transposed(const Convolution& c, int threads) {
  constexpr Index k_rows_at_once = 192;
  threads = threads_for(threads, work_of(c), k_products_per_thread);
  const Index units = c.batch * c.groups;
  const Index count = c.input_activation.is_identity() ? 0 : units * c.input_channels * c.window.outputs();
  const Scratch<float> activated(count);
  parallel_ranges(threads, count, 64, [&](Index begin, Index end) {
    activate(c.input_activation, c.input + begin, &activated[begin], end - begin);
  });
  // Each task owns whole output planes, since the windows of neighbouring pixels overlap.
  const Index wanted =
      round_up(divide_up(c.output_channels * c.window.taps(), k_rows_at_once), divide_up(threads, units));
  const Index slices = std::min(wanted, c.output_channels);
  parallel_for(threads, units * slices, [&](Index task) {
    const Index begin = c.output_channels * task / slices;
    convolve_transposed_planes(c, count > 0 ? activated.data() : c.input, begin,
                               c.output_channels * (task + 1) / slices - begin);
  });
}

}  // namespace graft::cpu
