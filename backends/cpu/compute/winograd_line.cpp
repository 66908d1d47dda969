// A tile gives two outputs that lie a dilation apart, so a run of 2 * dilation outputs is `dilation` interleaved
// tiles. A tile has four points, m0 to m3, to which every group of taps adds a product (see
// simd/winograd_routines.cpp). With channels last, each point is one matrix product, [tiles, groups * input channels]
// by [the same, output channels].
#include "winograd_line.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "long_sums.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"
#include "winograd_window.hpp"

namespace graft::cpu {
namespace {

constexpr Index k_line_step = 2;
constexpr Index k_points = 4;
/// Channels are padded to whole cache lines.
constexpr Index k_line = 16;
/// The output channels that go through the products and the last transform together.
constexpr Index k_slice = 32;
constexpr Index k_tiles_per_piece = 96;
constexpr Index k_largest_dilation = 48;
constexpr Index k_most_taps = 32;
/// With fewer channels, the transforms cost as much as the products save.
constexpr Index k_fewest_channels = 48;
/// With fewer tiles, reading the larger weights costs more than the arithmetic saves.
constexpr Index k_fewest_line_tiles = 24;

/// An odd number of cache lines, so that rows at this distance do not compete for one set of the cache.
Index spread(Index count) { return (divide_up(count, k_line) | 1) * k_line; }

/// The groups of taps: as many as possible have three, and come first. The others have two, and lack the last point.
struct TapGroups {
  Index triples;
  Index count;
  /// The input channels, padded.
  Index channels;

  explicit TapGroups(const Convolution& c)
      : count(divide_up(c.window.axes[2].taps, 3)), channels(round_up(c.input_channels, k_line)) {
    triples = c.window.axes[2].taps - 2 * count;
  }

  Index first_tap(Index group) const { return 2 * group + std::min(group, triples); }
  Index depth(Index point) const { return (point + 1 < k_points ? count : triples) * channels; }
  /// The depths of the points before this one.
  Index start(Index point) const { return point * count * channels; }
  Index total_depth() const { return start(k_points - 1) + depth(k_points - 1); }
};

/// A stretch of one image's outputs, with its transformed input.
class LinePiece {
 public:
  LinePiece(const Convolution& c, Index image, Index first, Index length)
      : c_(c),
        axis_(c.window.axes[2]),
        groups_(c),
        image_(image),
        first_(first),
        length_(std::min(length, axis_.output - first)),
        tiles_(divide_up(length_, k_line_step * axis_.dilation) * axis_.dilation),
        point_stride_(spread(tiles_ * groups_.depth(0))),
        inputs_(k_points * point_stride_) {
    transform_input();
  }

  /// Computes one slice of the output channels, and returns whether all sums are finite.
  bool compute(const float* panels, Index slice) const {
    const Index width = simd::product_routines<float>().panel_width;
    const Index stride = spread(tiles_ * k_slice);
    const Scratch<float> products(k_points * stride);
    for (Index point = 0; point < k_points; ++point) {
      const Index depth = groups_.depth(point);
      if (depth == 0) std::fill_n(&products[point * stride], tiles_ * k_slice, 0.0F);
      const float* weights = panels + (slice * groups_.total_depth() + groups_.start(point)) * k_slice;
      multiply_in_blocks<float>({.rows = tiles_,
                                 .columns = k_slice,
                                 .depth = depth,
                                 .a = {&inputs_[point * point_stride_], depth},
                                 .b_row_stride = width,
                                 .b_panel_stride = depth * width,
                                 .c = &products[point * stride],
                                 .c_row_stride = k_slice,
                                 .streamed = simd::Block<float>::Streamed::b},
                                block_depth(depth, depth),
                                [&](simd::Block<float>& block, Index k) { block.b = weights + k * width; });
    }
    const Index run = axis_.dilation * k_slice;
    const Scratch<float> samples(k_line_step * tiles_ * k_slice);
    const std::array<Matrix<float>, k_line_step> outputs{
        {{samples.data(), k_line_step * run}, {&samples[run], k_line_step * run}}};
    simd::line_routines().output({products.data(), run, stride}, outputs.data(), tiles_ / axis_.dilation, run);
    store(samples.data(), slice * k_slice);
    return std::isfinite(simd::row_routines<float>().reduce(ReductionKind::sum, samples.data(), length_ * k_slice));
  }

 private:
  /// Writes `count` padded samples from the piece's first on, with their channels last.
  void stage(float* samples, Index count) const {
    const Index channels = groups_.channels;
    const Index start = first_ - axis_.pad;
    const Index begin = std::clamp<Index>(-start, 0, count);
    const Index end = std::clamp(axis_.input - start, begin, count);
    std::fill_n(samples, (channels == c_.input_channels ? begin : end) * channels, 0.0F);
    std::fill_n(samples + end * channels, (count - end) * channels, 0.0F);
    if (begin == end) return;
    float* inside = samples + begin * channels;
    copy_matrix<float>({c_.input + image_ * c_.input_channels * axis_.input + start + begin, 1, axis_.input},
                       {inside, channels}, end - begin, c_.input_channels);
    if (c_.input_activation.is_identity()) return;
    simd::row_routines<float>().unary(c_.input_activation, inside, inside, (end - begin) * channels, 1, 0);
  }

  void transform_input() const {
    const Index channels = groups_.channels;
    const Index dilation = axis_.dilation;
    const Index count = k_line_step * tiles_ + (axis_.taps - 1) * dilation;
    const Scratch<float> samples(count * channels);
    stage(samples.data(), count);
    const simd::LineRoutines& routines = simd::line_routines();
    for (Index group = 0; group < groups_.count; ++group) {
      const auto transform = group < groups_.triples ? routines.input_for_three : routines.input_for_two;
      for (Index phase = 0; phase < dilation; ++phase) {
        std::array<Matrix<float>, k_points> points;
        for (Index point = 0; point < k_points; ++point) {
          const Index depth = groups_.depth(point);
          points[point] = {&inputs_[point * point_stride_ + phase * depth + group * channels], dilation * depth};
        }
        const float* from = &samples[(groups_.first_tap(group) * dilation + phase) * channels];
        transform({from, k_line_step * dilation * channels, dilation * channels}, points.data(), tiles_ / dilation,
                  channels);
      }
    }
  }

  void store(const float* samples, Index channel) const {
    const Index channels = std::min(k_slice, c_.output_channels - channel);
    const Index plane = image_ * c_.output_channels + channel;
    float* target = c_.output + plane * axis_.output + first_;
    copy_matrix<float>({samples, 1, k_slice}, {target, axis_.output}, channels, length_);
    apply_epilogue(c_.epilogue_from(plane, axis_.output).from(0, first_), target, axis_.output, channels, length_);
  }

  const Convolution& c_;
  const WindowAxis& axis_;
  TapGroups groups_;
  Index image_;
  Index first_;
  Index length_;
  Index tiles_;
  Index point_stride_;
  Scratch<float> inputs_;
};

bool convolve_pieces(const Convolution& c, const float* panels, int threads) {
  const WindowAxis& axis = c.window.axes[2];
  threads = threads_for(threads, c.batch * axis.output * c.input_channels * c.output_channels, k_products_per_thread);
  const Index run = k_line_step * axis.dilation;
  const Index length = balanced_piece(axis.output, round_up(k_line_step * k_tiles_per_piece, run), run);
  const Index pieces = divide_up(axis.output, length);
  // A short input is shared out by channels too, so that each thread reads only its part of the weights.
  const Index slices = divide_up(c.output_channels, k_slice);
  const Index shares = c.batch * pieces < Index{4} * threads ? std::min<Index>(slices, threads) : 1;
  std::atomic<bool> finite = true;
  parallel_for(threads, shares * c.batch * pieces, [&](Index task) {
    const Index share = task / pieces / c.batch;
    const LinePiece piece(c, task / pieces % c.batch, task % pieces * length, length);
    for (Index slice = slices * share / shares; slice < slices * (share + 1) / shares; ++slice) {
      if (!piece.compute(panels, slice)) finite = false;
    }
  });
  return finite;
}

}  // namespace

bool suits_winograd_line(const Convolution& c) {
  const auto& [deep, high, wide] = c.window.axes;
  const auto single = [](const WindowAxis& axis) { return axis.input == 1 && axis.reach() == 1 && axis.pad == 0; };
  return c.groups == 1 && single(deep) && single(high) && wide.taps >= 3 && wide.taps <= k_most_taps &&
         wide.stride == 1 && wide.dilation <= k_largest_dilation &&
         wide.output >= k_line_step * std::max(k_fewest_line_tiles, 4 * wide.dilation) &&
         std::min(c.input_channels, c.output_channels) >= k_fewest_channels;
}

WinogradLineWeights::WinogradLineWeights(const Convolution& c) {
  const Index width = simd::product_routines<float>().panel_width;
  const Index taps = c.window.axes[2].taps;
  const TapGroups groups(c);
  const Index padded = round_up(c.output_channels, k_slice);
  panels_ = allocate_aligned(padded * groups.total_depth() * sizeof(float));
  const simd::LineRoutines& routines = simd::line_routines();
  const Scratch<float> filters(groups.channels * taps * width);
  for (Index first = 0; first < padded; first += width) {
    const Index channels = std::min(width, c.output_channels - first);
    const Index depth = c.input_channels * taps;
    std::fill_n(filters.data(), groups.channels * taps * width, 0.0F);
    if (channels > 0)
      copy_matrix<float>({c.weights + first * depth, 1, depth}, {filters.data(), width}, depth, channels);
    float* slice = static_cast<float*>(panels_.get()) + first / k_slice * k_slice * groups.total_depth();
    for (Index group = 0; group < groups.count; ++group) {
      const bool is_triple = group < groups.triples;
      std::array<Matrix<float>, k_points> points;
      for (Index point = 0; point < (is_triple ? k_points : k_points - 1); ++point) {
        float* panel = slice + groups.start(point) * k_slice + first % k_slice * groups.depth(point);
        points[point] = {panel + group * groups.channels * width, width};
      }
      const auto transform = is_triple ? routines.three_weights : routines.two_weights;
      transform({&filters[groups.first_tap(group) * width], taps * width, width}, points.data(), groups.channels,
                width);
    }
  }
}

void WinogradLineWeights::convolve(const Convolution& convolution, int threads) const {
  const auto* panels = static_cast<const float*>(panels_.get());
  convolve_and_mend(convolution, threads, [&](const Convolution& c) { return convolve_pieces(c, panels, threads); });
}

}  // namespace graft::cpu
