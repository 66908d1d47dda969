// The image is cut into overlapping tiles of 4x4 pixels, each of which gives 2x2 outputs. Once transformed, each of
// the 16 positions of a tile is one matrix product, [tiles, input channels] by [input channels, output channels].
// Pixels are transposed to channels-last on the way in and back on the way out, a few rows at a time.
#include "winograd.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "simd/routines.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"
#include "winograd_window.hpp"

namespace graft::cpu {
namespace {

constexpr Index k_step = 2;
constexpr Index k_side = 4;
constexpr Index k_positions = k_side * k_side;
/// Channels are transformed in blocks of one cache line.
constexpr Index k_block = 16;
/// With fewer tiles, reading the larger weights costs more than the arithmetic saves.
constexpr Index k_fewest_tiles = 12;
constexpr Index k_tiles_per_band = 64;
/// Few bands mean many channels, whose weights are better shared out among the threads.
constexpr Index k_fewest_own_bands = 4;
constexpr Index k_tile_rows_per_task = 4;

Index padded_outputs(const Convolution& c) {
  return round_up(c.output_channels, std::max(k_block, simd::product_routines<float>().panel_width));
}

/// For each position, a matrix [tiles, channels].
struct Transformed {
  Index channels;
  /// An odd number of cache lines, so that the positions of one tile do not compete for one set of the cache.
  Index position_stride;
  Scratch<float> values;

  Transformed(Index tiles, Index padded_channels)
      : channels(padded_channels),
        position_stride((tiles * channels / k_block | 1) * k_block),
        values(k_positions * position_stride) {}

  float* at(Index tile, Index channel) const { return &values[tile * channels + channel]; }
};

/// Rows of tiles that go through the three steps together, so that what lies between the steps stays in the cache.
class Band {
 public:
  Band(const Convolution& c, Index image, Index first_row, Index rows)
      : c_(c),
        high_(c.window.axes[1]),
        wide_(c.window.axes[2]),
        image_(image),
        first_row_(first_row),
        rows_(rows),
        across_(divide_up(wide_.output, k_step)),
        inputs_(rows * across_, round_up(c.input_channels, k_block)),
        outputs_(rows * across_, padded_outputs(c)) {}

  /// Returns whether all sums are finite.
  bool run(const float* panels, int threads) const {
    for_each_task(c_.input_channels, threads, [&](auto... task) { transform_input(task...); });
    multiply_batch<float>(k_positions, [&](Index position) { return product_at(panels, position); }, threads);
    std::atomic<bool> finite = true;
    for_each_task(c_.output_channels, threads, [&](auto... task) {
      if (!transform_output(task...)) finite = false;
    });
    return finite;
  }

 private:
  /// Calls `body(row, rows, channel, channels)`, with rows of tiles counted within the band.
  void for_each_task(Index channels, int threads, FunctionRef<void(Index, Index, Index, Index)> body) const {
    const Index rows = balanced_piece(rows_, k_tile_rows_per_task);
    const Index groups = divide_up(rows_, rows);
    parallel_for(threads, divide_up(channels, k_block) * groups, [&](Index task) {
      const Index row = task % groups * rows;
      const Index channel = task / groups * k_block;
      body(row, std::min(rows, rows_ - row), channel, std::min(k_block, channels - channel));
    });
  }

  void transform_input(Index row, Index rows, Index channel, Index channels) const {
    const Index height = rows * k_step + 2;
    const Index width = across_ * k_step + 2;
    const Scratch<float> pixels(height * width * k_block);
    std::fill_n(pixels.data(), height * width * k_block, 0.0F);
    const Index top = (first_row_ + row) * k_step - high_.pad;
    const Index plane = c_.window.inputs();
    const float* planes = c_.input + (image_ * c_.input_channels + channel) * plane;
    const Index columns = std::min(wide_.input, width - wide_.pad);
    for (Index y = std::max<Index>(top, 0); y < std::min(top + height, high_.input); ++y) {
      float* line = &pixels[((y - top) * width + wide_.pad) * k_block];
      copy_matrix<float>({planes + y * wide_.input, 1, plane}, {line, k_block}, columns, channels);
      if (c_.input_activation.is_identity()) continue;
      simd::row_routines<float>().unary(c_.input_activation, line, line, columns * k_block, 1, 0);
    }
    const auto transform = simd::winograd_routines().input;
    for (Index y = 0; y < rows; ++y) {
      for (Index x = 0; x < across_; ++x) {
        transform(
            {&pixels[(y * width + x) * k_step * k_block], width * k_block, k_block},
            {inputs_.at((row + y) * across_ + x, channel), k_side * inputs_.position_stride, inputs_.position_stride},
            k_block);
      }
    }
  }

  Product<float> product_at(const float* panels, Index position) const {
    return {.rows = rows_ * across_,
            .columns = outputs_.channels,
            .depth = c_.input_channels,
            .a = {&inputs_.values[position * inputs_.position_stride], inputs_.channels},
            .packed_b = panels + position * c_.input_channels * outputs_.channels,
            .c = &outputs_.values[position * outputs_.position_stride],
            .c_row_stride = outputs_.channels};
  }

  bool transform_output(Index row, Index rows, Index channel, Index channels) const {
    const Index width = across_ * k_step;
    const Index count = rows * k_step * width * k_block;
    const Scratch<float> pixels(count);
    const auto transform = simd::winograd_routines().output;
    for (Index y = 0; y < rows; ++y) {
      for (Index x = 0; x < across_; ++x) {
        transform({outputs_.at((row + y) * across_ + x, channel), k_side * outputs_.position_stride,
                   outputs_.position_stride},
                  {&pixels[(y * width + x) * k_step * k_block], width * k_block, k_block}, k_block);
      }
    }
    const Index top = (first_row_ + row) * k_step;
    const Index height = std::min(rows * k_step, high_.output - top);
    const Index plane = c_.window.outputs();
    const Index first_plane = image_ * c_.output_channels + channel;
    float* target = c_.output + first_plane * plane + top * wide_.output;
    for (Index y = 0; y < height; ++y) {
      copy_matrix<float>({&pixels[y * width * k_block], 1, k_block}, {target + y * wide_.output, plane}, channels,
                         wide_.output);
    }
    apply_epilogue(c_.epilogue_from(first_plane, plane).from(0, top * wide_.output), target, plane, channels,
                   height * wide_.output);
    return std::isfinite(simd::row_routines<float>().reduce(ReductionKind::sum, pixels.data(), count));
  }

  const Convolution& c_;
  const WindowAxis& high_;
  const WindowAxis& wide_;
  Index image_;
  Index first_row_;
  Index rows_;
  Index across_;
  Transformed inputs_;
  Transformed outputs_;
};

bool convolve_bands(const Convolution& c, const float* panels, int threads) {
  threads =
      threads_for(threads, c.batch * c.window.outputs() * c.input_channels * c.output_channels, k_products_per_thread);
  const Index down = divide_up(c.window.axes[1].output, k_step);
  const Index rows = balanced_piece(down, divide_up(k_tiles_per_band, divide_up(c.window.axes[2].output, k_step)));
  const Index bands = divide_up(down, rows);
  std::atomic<bool> finite = true;
  const auto run_band = [&](Index index, int band_threads) {
    const Index row = index % bands * rows;
    if (!Band(c, index / bands, row, std::min(rows, down - row)).run(panels, band_threads)) finite = false;
  };
  // A band that one thread has to itself stays in that thread's cache. All threads share each of the rest.
  const Index whole = bands >= k_fewest_own_bands ? c.batch * bands / threads * threads : 0;
  parallel_for(threads, whole, [&](Index index) { run_band(index, 1); });
  for (Index index = whole; index < c.batch * bands; ++index) run_band(index, threads);
  return finite;
}

}  // namespace

bool suits_winograd(const Convolution& c) {
  const auto& [deep, high, wide] = c.window.axes;
  const auto plain = [](const WindowAxis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1 && axis.pad <= 2 && axis.output >= k_step;
  };
  const bool fills_panel = 2 * c.output_channels > simd::product_routines<float>().panel_width;
  return c.groups == 1 && std::min(c.input_channels, c.output_channels) >= k_block && fills_panel && deep.input == 1 &&
         deep.reach() == 1 && deep.pad == 0 && plain(high) && plain(wide) &&
         divide_up(high.output, k_step) * divide_up(wide.output, k_step) >= k_fewest_tiles;
}

WinogradWeights::WinogradWeights(const Convolution& c) {
  const Index width = simd::product_routines<float>().panel_width;
  const Index position_stride = c.input_channels * padded_outputs(c);
  const Index depth = c.input_channels * 9;
  panels_ = allocate_aligned(k_positions * position_stride * sizeof(float));
  for (Index panel = 0; panel < padded_outputs(c) / width; ++panel) {
    const Index channels = std::min(width, c.output_channels - panel * width);
    const Scratch<float> taps(depth * width);
    std::fill_n(taps.data(), depth * width, 0.0F);
    if (channels > 0)
      copy_matrix<float>({c.weights + panel * width * depth, 1, depth}, {taps.data(), width}, depth, channels);
    // The positions of a tile lie a power of two apart in the panels, so they are collected where they do not.
    const Transformed tiles(c.input_channels, std::max(width, k_block));
    for (Index input = 0; input < c.input_channels; ++input) {
      simd::winograd_routines().weights(
          {&taps[input * 9 * width], 3 * width, width},
          {&tiles.values[input * width], k_side * tiles.position_stride, tiles.position_stride}, width);
    }
    float* target = static_cast<float*>(panels_.get()) + panel * c.input_channels * width;
    copy_matrix<float>({tiles.values.data(), tiles.position_stride}, {target, position_stride}, k_positions,
                       c.input_channels * width);
  }
}

void WinogradWeights::convolve(const Convolution& convolution, int threads) const {
  const auto* panels = static_cast<const float*>(panels_.get());
  convolve_and_mend(convolution, threads, [&](const Convolution& c) { return convolve_bands(c, panels, threads); });
}

}  // namespace graft::cpu
