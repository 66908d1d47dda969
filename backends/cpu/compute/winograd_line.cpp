// A tile gives four outputs that lie a dilation apart, so a run of 4 * dilation outputs is `dilation` interleaved
// tiles. With channels last, their elements are contiguous rows, and one call transforms the run. Each point of a tile
// is then one matrix product, [tiles, input channels] by [input channels, output channels].
#include "winograd_line.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "simd/routines.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

constexpr Index k_line_step = 4;
/// Channels are padded to whole cache lines.
constexpr Index k_line = 16;
/// The output channels that go through the products and the last transform together.
constexpr Index k_group = 32;
constexpr Index k_tiles_per_piece = 48;
constexpr Index k_largest_dilation = 48;
/// With fewer tiles, reading the larger weights costs more than the arithmetic saves.
constexpr Index k_fewest_line_tiles = 12;

Index points_of(const Convolution& c) { return c.window.axes[2].taps + k_line_step - 1; }
Index group_size(const Convolution& c) { return points_of(c) * c.input_channels * k_group; }

/// An odd number of cache lines, so that rows at this distance do not compete for one set of the cache.
Index spread(Index count) { return (divide_up(count, k_line) | 1) * k_line; }

/// A stretch of one image's outputs, with its transformed input.
class LinePiece {
 public:
  LinePiece(const Convolution& c, Index image, Index first, Index length)
      : c_(c),
        axis_(c.window.axes[2]),
        routines_(simd::line_routines(axis_.taps)),
        image_(image),
        first_(first),
        length_(std::min(length, axis_.output - first)),
        tiles_(divide_up(length_, k_line_step * axis_.dilation) * axis_.dilation),
        depth_(round_up(c.input_channels, k_line)),
        point_stride_(spread(tiles_ * depth_)),
        inputs_(points_of(c) * point_stride_) {
    transform_input();
  }

  /// Computes one group of output channels, and returns whether all values are finite.
  bool compute(const float* panels, Index group) const {
    const Index width = simd::product_routines<float>().panel_width;
    const Index stride = spread(tiles_ * k_group);
    const Scratch<float> products(points_of(c_) * stride);
    for (Index point = 0; point < points_of(c_); ++point) {
      simd::product_routines<float>().multiply_block(
          {.rows = tiles_,
           .columns = k_group,
           .depth = c_.input_channels,
           .a = {&inputs_[point * point_stride_], depth_},
           .b = panels + group * group_size(c_) + point * c_.input_channels * k_group,
           .b_row_stride = width,
           .b_panel_stride = c_.input_channels * width,
           .c = &products[point * stride],
           .c_row_stride = k_group,
           .streamed = simd::Block<float>::Streamed::b});
    }
    const Index run = axis_.dilation * k_group;
    const Scratch<float> samples(k_line_step * tiles_ * k_group);
    for (Index at = 0; at < tiles_ * k_group; at += run) {
      routines_.output({&products[at], stride}, {&samples[k_line_step * at], run}, run);
    }
    store(samples.data(), group * k_group);
    return std::isfinite(simd::row_routines<float>().reduce(ReductionKind::sum, samples.data(), length_ * k_group));
  }

 private:
  void transform_input() const {
    const Index count = k_line_step * tiles_ + (axis_.taps - 1) * axis_.dilation;
    const Index start = first_ - axis_.pad;
    const Index begin = std::clamp<Index>(-start, 0, count);
    const Index end = std::clamp(axis_.input - start, begin, count);
    const Scratch<float> samples(count * depth_);
    std::fill_n(samples.data(), (depth_ == c_.input_channels ? begin : end) * depth_, 0.0F);
    std::fill_n(samples.data() + end * depth_, (count - end) * depth_, 0.0F);
    if (begin < end) {
      float* inside = &samples[begin * depth_];
      copy_matrix<float>({c_.input + image_ * c_.input_channels * axis_.input + start + begin, 1, axis_.input},
                         {inside, depth_}, end - begin, c_.input_channels);
      if (!c_.input_activation.is_identity()) {
        simd::row_routines<float>().unary(c_.input_activation, inside, inside, (end - begin) * depth_, 1, 0);
      }
    }
    const Index run = axis_.dilation * depth_;
    for (Index at = 0; at < tiles_ * depth_; at += run) {
      routines_.input({&samples[k_line_step * at], run}, {&inputs_[at], point_stride_}, run);
    }
  }

  void store(const float* samples, Index channel) const {
    const Index channels = std::min(k_group, c_.output_channels - channel);
    const Index plane = image_ * c_.output_channels + channel;
    float* target = c_.output + plane * axis_.output + first_;
    copy_matrix<float>({samples, 1, k_group}, {target, axis_.output}, channels, length_);
    apply_epilogue(c_.epilogue_from(plane, axis_.output).from(0, first_), target, axis_.output, channels, length_);
  }

  const Convolution& c_;
  const WindowAxis& axis_;
  const simd::WinogradRoutines& routines_;
  Index image_;
  Index first_;
  Index length_;
  Index tiles_;
  Index depth_;
  Index point_stride_;
  Scratch<float> inputs_;
};

}  // namespace

bool suits_winograd_line(const Convolution& c) {
  const auto& [deep, high, wide] = c.window.axes;
  const auto single = [](const WindowAxis& axis) { return axis.input == 1 && axis.reach() == 1 && axis.pad == 0; };
  // The fewer the taps, the more channels it takes for the products to outweigh the transforms.
  const Index fewest_channels = wide.taps == 3 ? 2 * k_group : k_group;
  return c.groups == 1 && single(deep) && single(high) && (wide.taps == 3 || wide.taps == 5 || wide.taps == 7) &&
         wide.stride == 1 && wide.dilation <= k_largest_dilation &&
         wide.output >= k_line_step * std::max(k_fewest_line_tiles, 2 * wide.dilation) &&
         std::min(c.input_channels, c.output_channels) >= fewest_channels;
}

WinogradLineWeights::WinogradLineWeights(const Convolution& c) {
  const Index width = simd::product_routines<float>().panel_width;
  const Index taps = c.window.axes[2].taps;
  const Index depth = c.input_channels * taps;
  const Index padded = round_up(c.output_channels, k_group);
  panels_ = allocate_aligned(padded / k_group * group_size(c) * sizeof(float));
  const Scratch<float> by_channel(depth * width);
  for (Index first = 0; first < padded; first += width) {
    const Index channels = std::min(width, c.output_channels - first);
    if (channels < width) std::fill_n(by_channel.data(), depth * width, 0.0F);
    if (channels > 0)
      copy_matrix<float>({c.weights + first * depth, 1, depth}, {by_channel.data(), width}, depth, channels);
    float* target =
        static_cast<float*>(panels_.get()) + first / k_group * group_size(c) + first % k_group * c.input_channels;
    for (Index input = 0; input < c.input_channels; ++input) {
      simd::line_routines(taps).weights({&by_channel[input * taps * width], width},
                                        {target + input * width, c.input_channels * k_group}, width);
    }
  }
}

bool WinogradLineWeights::convolve(const Convolution& c, int threads) const {
  const WindowAxis& axis = c.window.axes[2];
  threads = threads_for(threads, c.batch * axis.output * c.input_channels * c.output_channels, k_products_per_thread);
  const Index run = k_line_step * axis.dilation;
  const Index length = balanced_piece(axis.output, round_up(k_line_step * k_tiles_per_piece, run), run);
  const Index pieces = divide_up(axis.output, length);
  // A short input is shared out by channels too, so that each thread reads only its part of the weights.
  const Index groups = divide_up(c.output_channels, k_group);
  const Index slices = c.batch * pieces < Index{4} * threads ? std::min<Index>(groups, threads) : 1;
  std::atomic<bool> finite = true;
  parallel_for(threads, slices * c.batch * pieces, [&](Index task) {
    const Index slice = task / pieces / c.batch;
    const LinePiece piece(c, task / pieces % c.batch, task % pieces * length, length);
    for (Index group = groups * slice / slices; group < groups * (slice + 1) / slices; ++group) {
      if (!piece.compute(static_cast<const float*>(panels_.get()), group)) finite = false;
    }
  });
  return finite;
}

}  // namespace graft::cpu
