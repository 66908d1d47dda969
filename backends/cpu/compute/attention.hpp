// Scaled dot-product attention, whose scores never leave the cache.
#pragma once

#include "matrix_product.hpp"

namespace graft::cpu {

/// output = softmax(query keys * scale + mask) values, for one head.
struct AttentionHead {
  Matrix<const float> query;   ///< [queries, depth]
  Matrix<const float> keys;    ///< [depth, keys]
  Matrix<const float> values;  ///< [keys, value_depth]
  Matrix<const float> mask;    ///< [queries, keys] with contiguous rows, or null
  Matrix<float> output;        ///< [queries, value_depth] with contiguous rows
};

struct AttentionShape {
  Index heads;
  Index queries;
  Index keys;
  Index depth;
  Index value_depth;
  /// Whether weights that are NaN count as zero.
  bool zero_nan = false;
};

void attend(const AttentionShape& shape, float scale, FunctionRef<AttentionHead(Index)> head_at, int threads);

}  // namespace graft::cpu
