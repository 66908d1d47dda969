// A loop over the elements of several equally shaped strided arrays, with as few dimensions as their strides allow.
#pragma once

#include <array>
#include <initializer_list>
#include <span>

#include "basics.hpp"

namespace graft::cpu {

/// Outermost first.
using Dimensions = std::span<const Index>;

/// An array whose dimensions are given beside it. A stride of zero broadcasts.
template <typename T>
struct Strided {
  T* data;
  const Index* strides;
};

/// An array seen as [outer, length, inner], where the work runs along `length`.
struct AxisSplit {
  Index outer = 1;
  Index length = 1;
  Index inner = 1;

  Index count() const { return outer * length * inner; }
};

Index element_count(Dimensions dimensions);

class StridedLoop {
 public:
  static constexpr int k_most_operands = 4;
  /// One number for each operand, in the order in which they were given.
  using PerOperand = std::array<Index, k_most_operands>;

  struct Axis {
    Index size;
    PerOperand strides;
  };

  StridedLoop(Dimensions dimensions, std::initializer_list<const Index*> strides);

  Index count() const { return count_; }
  /// Innermost first. There is always one.
  std::span<const Axis> axes() const { return {axes_.data(), rank_}; }
  const Axis& inner() const { return axes_[0]; }

  /// Takes an axis out of the loop, for a caller that will walk along it itself.
  Axis remove_axis(std::size_t index);

  /// For work whose order does not matter: a very short inner axis changes places with a longer one next to it.
  void lengthen_runs();

  /// Where each operand has the element of this row-major position.
  PerOperand offsets_at(Index position) const;

  /// Covers the positions [begin, end) with calls of `body(offsets, length)`, each along the inner axis.
  void for_each_run(Index begin, Index end, FunctionRef<void(const PerOperand&, Index)> body) const;

 private:
  /// Axes of size 1 are dropped, and more than this many larger ones would overflow the count.
  std::array<Axis, 63> axes_;
  std::size_t rank_ = 0;
  Index count_;
};

}  // namespace graft::cpu
