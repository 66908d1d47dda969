// Reductions, softmax and normalization along one axis of a contiguous array of float or double.
// The axis has at least one element, unless the array is empty.
#pragma once

#include "functions.hpp"
#include "strided_loop.hpp"

namespace graft::cpu {

/// The output is [outer, inner]. The result does not depend on the number of threads.
template <typename T>
void reduce(ReductionKind kind, const AxisSplit& split, const T* input, T* output, int threads);

/// The output may be the input.
template <typename T>
void softmax(const AxisSplit& split, const T* input, T* output, bool logarithm, int threads);

template <typename T>
struct Normalization {
  /// One for each position along the axis, or null.
  const T* scale = nullptr;
  const T* bias = nullptr;
  T epsilon = 0;
  /// False for root-mean-square normalization.
  bool subtract_mean = true;
};

/// The output may be the input.
template <typename T>
void normalize(const AxisSplit& split, const Normalization<T>& normalization, const T* input, T* output, int threads);

}  // namespace graft::cpu
