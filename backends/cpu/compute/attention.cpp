// One task is a group of queries of one head: a product, a softmax of each row, and a product.
#include "attention.hpp"

#include <algorithm>
#include <cmath>

#include "simd/routines.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

constexpr Index k_scores_in_cache = Index{48} << 10;
/// Each group packs the keys and values anew, which takes this many queries to pay for.
constexpr Index k_fewest_queries = 96;

void attend_group(const AttentionShape& shape, float scale, const AttentionHead& head, Index first, Index queries) {
  const Index stride = round_up(shape.keys, 16);
  const Scratch<float> scores(queries * stride);
  Epilogue<float> masking{.scale = scale, .residual = head.mask.data, .residual_row_stride = head.mask.row_stride};
  multiply<float>({.rows = queries,
                   .columns = shape.keys,
                   .depth = shape.depth,
                   .a = head.query.from(first, 0),
                   .b = head.keys,
                   .c = scores.data(),
                   .c_row_stride = stride,
                   .epilogue = masking.from(first, 0)},
                  1);
  const auto softmax_row = simd::row_routines<float>().softmax;
  for (Index row = 0; shape.keys > 0 && row < queries; ++row) {
    float* const weights = &scores[row * stride];
    softmax_row(weights, weights, shape.keys, false);
    // One NaN makes the sum NaN, and so the whole row.
    if (shape.zero_nan && std::isnan(*weights)) std::fill_n(weights, shape.keys, 0.0F);
  }
  multiply<float>({.rows = queries,
                   .columns = shape.value_depth,
                   .depth = shape.keys,
                   .a = {scores.data(), stride},
                   .b = head.values,
                   .c = &head.output(first, 0),
                   .c_row_stride = head.output.row_stride},
                  1);
}

}  // namespace

void attend(const AttentionShape& shape, float scale, FunctionRef<AttentionHead(Index)> head_at, int threads) {
  if (shape.heads == 0 || shape.queries == 0 || shape.value_depth == 0) return;
  const Index work =
      shape.heads * std::max(shape.queries, simd::k_tile_rows) * shape.keys * (shape.depth + shape.value_depth);
  threads = threads_for(threads, work, k_products_per_thread / 2);
  const Index fitting = std::max(k_fewest_queries, k_scores_in_cache / std::max<Index>(shape.keys, 1));
  const Index shared = divide_up(shape.queries, divide_up(threads, shape.heads));
  const Index group = balanced_piece(shape.queries, std::min(fitting, shared), simd::k_tile_rows);
  const Index groups = divide_up(shape.queries, group);
  parallel_for(threads, shape.heads * groups, [&](Index task) {
    const Index first = task % groups * group;
    attend_group(shape, scale, head_at(task / groups), first, std::min(group, shape.queries - first));
  });
}

}  // namespace graft::cpu
