// Offsets and pieces are built one axis at a time: each axis multiplies the lists so far.
#include "staged_plane.hpp"

#include <algorithm>
#include <numeric>

#include "long_sums.hpp"
#include "simd/routines.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {

StagedPlane::StagedPlane(const Window& window) : window_(window) {
  for (std::size_t i = 0; i < extents_.size(); ++i) {
    const WindowAxis& axis = window.axes[i];
    extents_[i] = axis.output + (axis.taps - 1) * axis.dilation / axis.stride;
  }
  const Index phase_size = extents_[0] * extents_[1] * extents_[2];
  Index source_stride = 1;
  Index target_stride = 1;
  for (std::size_t i = extents_.size(); i-- > 0;) {
    const WindowAxis& axis = window.axes[i];
    // Tap t reads phase t % phases.
    const Index phases = std::min(axis.taps, axis.stride / std::gcd(axis.stride, axis.dilation));
    const std::vector<Index> offsets = std::exchange(tap_offsets_, {});
    for (Index tap = 0; tap < axis.taps; ++tap) {
      const Index shift = tap % phases * phases_ * phase_size + tap * axis.dilation / axis.stride * target_stride;
      for (const Index offset : offsets) tap_offsets_.push_back(offset + shift);
    }
    const std::vector<Piece> pieces = std::exchange(pieces_, {});
    for (Index phase = 0; phase < phases; ++phase) {
      const Index start = phase * axis.dilation % axis.stride - axis.pad;
      const auto [begin, end] = steps_within(start, axis.stride, extents_[i], 0, axis.input);
      for (Piece piece : pieces) {
        piece.source += (start + begin * axis.stride) * source_stride;
        piece.target += phase * phases_ * phase_size + begin * target_stride;
        piece.counts[i] = end - begin;
        if (begin < end) pieces_.push_back(piece);
      }
    }
    phases_ *= phases;
    source_stride *= axis.input;
    target_stride *= extents_[i];
  }
}

Index StagedPlane::size() const { return phases_ * extents_[0] * extents_[1] * extents_[2] + simd::k_filter_step; }

void StagedPlane::stage(const float* plane, float* staged) const {
  const auto& [deep, high, wide] = window_.axes;
  for (const Piece& piece : pieces_) {
    for (Index z = 0; z < piece.counts[0]; ++z) {
      copy_matrix<float>(
          {plane + piece.source + z * deep.stride * high.input * wide.input, high.stride * wide.input, wide.stride},
          {staged + piece.target + z * extents_[1] * extents_[2], extents_[2]}, piece.counts[1], piece.counts[2]);
    }
  }
}

void StagedPlane::filter(const float* staged, const float* weights, float* row) const {
  constexpr Index k_products_between_polls = Index{1} << 24;
  constexpr Index k_taps_per_run = 64;
  const auto& [deep, high, wide] = window_.axes;
  const Index length = ((deep.output - 1) * extents_[1] + high.output - 1) * extents_[2] + wide.output;
  const Index taps = std::ssize(tap_offsets_);
  const Index piece = round_up(k_products_between_polls / (taps + 1) + 1, simd::k_filter_step);
  for (Index at = 0; at < length; at += piece) {
    poll_within_task();
    const Index count = round_up(std::min(piece, length - at), simd::k_filter_step);
    const auto filter_run = [&](Index begin, Index end, Matrix<float> sums) {
      simd::row_routines<float>().filter(staged + at, &tap_offsets_[begin],
                                         weights != nullptr ? weights + begin : nullptr, end - begin, sums.data, count);
    };
    add_pairwise<float>({taps, weights != nullptr ? k_taps_per_run : taps, 1, 1, count}, {row + at}, filter_run);
  }
}

void StagedPlane::collect(const float* row, float* output) const {
  const auto& [deep, high, wide] = window_.axes;
  for (Index z = 0; z < deep.output; ++z) {
    copy_matrix<float>({row + z * extents_[1] * extents_[2], extents_[2]},
                       {output + z * high.output * wide.output, wide.output}, high.output, wide.output);
  }
}

}  // namespace graft::cpu
