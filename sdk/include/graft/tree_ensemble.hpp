// The kernel of tree_ensemble, for backends that compute on the host. Each brings its own way to share out the rows.
//
// Each step down a tree waits for two loads, and its direction cannot be predicted. So several descents take their
// steps in turn, without branches: several rows in one tree, or for the last few rows one row in several trees.
#pragma once

#include "backend.hpp"
#include "ops/trees.hpp"

namespace graft::trees {

inline constexpr int64_t k_lanes = 8;
/// The keys of so many bytes of rows stay in the cache while all trees pass by.
inline constexpr int64_t k_cached_bytes = 1 << 15;

enum class Combination : uint8_t { Sum, Minimum, Maximum };

struct Vote {
  int32_t target;
  int32_t has_next;
};

struct Workload {
  int64_t rows;
  /// The most rows to score at once. A multiple of `k_lanes` is fastest.
  int64_t band;
  int64_t keys_in_row;
  int64_t trees;
};

template <class Row>
std::span<const Row> rows_of(Type table) {
  const std::span<const std::byte> bytes = table.value().bytes();
  return {reinterpret_cast<const Row*>(bytes.data()), bytes.size() / sizeof(Row)};
}

template <class Real>
class Ensemble {
 public:
  explicit Ensemble(const Application& application)
      : columns_(rows_of<int64_t>(application.operand(ops::tree_ensemble.columns))),
        nodes_(rows_of<TreeNode>(application.operand(ops::tree_ensemble.nodes))),
        roots_(rows_of<int64_t>(application.operand(ops::tree_ensemble.roots))),
        votes_(rows_of<Vote>(application.operand(ops::tree_ensemble.votes))),
        weights_(rows_of<double>(application.operand(ops::tree_ensemble.weights))),
        targets_(ops::tree_ensemble.targets(application)),
        width_(std::ssize(columns_) + 1) {
    const std::string_view kind = ops::tree_ensemble.kind(application);
    combination_ = kind == "sum" ? Combination::Sum : kind == "minimum" ? Combination::Minimum : Combination::Maximum;
    if (!is_sound()) refuse("the tables of 'tree_ensemble' do not describe trees");
    for (const int64_t column : columns_) features_ = std::max(features_, column / 2 + 1);
  }

  /// `divide(workload, score_rows)` covers the rows with calls of `score_rows(begin, end, room for their keys)`.
  template <class Divide>
  void run(Launch& launch, const Divide& divide) const {
    const TensorView x = launch.tensor(0);
    if (x.dims[1] < features_)
      raise_error("IndexError", text("the trees test feature ", features_ - 1, ", but a row has ", x.dims[1]));
    const int64_t rows = x.dims[0];
    const TensorView result = launch.make_result(std::array{rows, targets_});
    constexpr double k_infinity = std::numeric_limits<double>::infinity();
    const bool sums = combination_ == Combination::Sum;
    std::fill_n(result.as<double>(), result.count(),
                sums ? 0 : std::copysign(k_infinity, combination_ == Combination::Minimum ? 1 : -1));
    const int64_t band = std::max<int64_t>(k_cached_bytes / (width_ * sizeof(Integer) * k_lanes), 1) * k_lanes;
    const auto score_rows = [&](int64_t begin, int64_t end, Integer* keys) {
      for (int64_t row = begin; row < end; ++row)
        make_keys(x.as<Real>() + row * x.strides[0], x.strides[1], keys + (row - begin) * width_);
      double* const scores = result.as<double>() + begin * targets_;
      sums ? score<true>(keys, end - begin, scores) : score<false>(keys, end - begin, scores);
    };
    divide(Workload{rows, band, width_, std::ssize(roots_)}, score_rows);
  }

 private:
  using Integer = Key<Real>;
  using Limits = std::numeric_limits<Integer>;

  struct TreeNode {
    Integer key;
    Integer threshold;
    Integer next;
  };

  using Lanes = std::array<int64_t, k_lanes>;

  /// Whether all numbers are in range. Children come after their parents, so every descent ends.
  bool is_sound() const {
    const auto within = [](int64_t number, const auto& table) { return number >= 0 && number < std::ssize(table); };
    for (int64_t at = 0; at < std::ssize(nodes_); ++at) {
      const auto [key, threshold, next] = nodes_[at];
      const bool fits = key == 0 ? next == at && within(threshold, votes_)
                                 : key > 0 && key < width_ && next > at && next < std::ssize(nodes_) - 1;
      if (!fits) return false;
    }
    return votes_.size() == weights_.size() && (votes_.empty() || votes_.back().has_next == 0) &&
           std::ranges::all_of(votes_, [&](Vote vote) { return vote.target >= -1 && vote.target < targets_; }) &&
           std::ranges::all_of(roots_, [&](int64_t root) { return within(root, nodes_); }) &&
           std::ranges::all_of(columns_, [](int64_t column) { return column >= 0; });
  }

  void make_keys(const Real* row, int64_t stride, Integer* keys) const {
    *keys++ = Limits::min();
    for (const int64_t column : columns_) {
      const Real value = row[(column >> 1) * stride];
      *keys++ = !std::isnan(value) ? key_of(value) : (column & 1) != 0 ? Limits::max() : Limits::min();
    }
  }

  /// Moves each lane to its leaf. The keys of the lanes are `stride` apart.
  [[gnu::always_inline]] void descend(Lanes& at, const Integer* keys, int64_t stride) const {
    const TreeNode* const nodes = nodes_.data();
    for (Integer inner = 1; inner != 0;) {
      inner = 0;
#pragma GCC unroll 8
      for (int64_t lane = 0; lane < k_lanes; ++lane) {
        const TreeNode& node = nodes[at[lane]];
        at[lane] = node.next + static_cast<Integer>(keys[lane * stride + node.key] > node.threshold);
        inner |= nodes[at[lane]].key;
      }
    }
  }

  template <bool Sums>
  [[gnu::always_inline]] void count_votes(const TreeNode& leaf, double* scores) const {
    for (size_t number = leaf.threshold;; ++number) {
      if (const int32_t target = votes_[number].target; target >= 0) {
        double& total = scores[target];
        const double weight = weights_[number];
        total = Sums ? total + weight
                     : (combination_ == Combination::Minimum ? std::min(total, weight) : std::max(total, weight));
      }
      if (votes_[number].has_next == 0) return;
    }
  }

  /// Both ways count the trees in their order, so a row's result does not depend on its place.
  template <bool Sums>
  void score(const Integer* keys, int64_t rows, double* scores) const {
    const int64_t whole = rows - rows % k_lanes;
    const int64_t trees = std::ssize(roots_);
    Lanes at;
    for (int64_t tree = 0; whole > 0 && tree < trees; ++tree) {
      for (int64_t row = 0; row < whole; row += k_lanes) {
        at.fill(roots_[tree]);
        descend(at, keys + row * width_, width_);
#pragma GCC unroll 8
        for (int64_t lane = 0; lane < k_lanes; ++lane)
          count_votes<Sums>(nodes_[at[lane]], scores + (row + lane) * targets_);
      }
    }
    for (int64_t row = whole; row < rows; ++row) {
      for (int64_t tree = 0; tree < trees; tree += k_lanes) {
#pragma GCC unroll 8
        for (int64_t lane = 0; lane < k_lanes; ++lane) at[lane] = roots_[std::min(tree + lane, trees - 1)];
        descend(at, keys + row * width_, 0);
#pragma GCC unroll 8
        for (int64_t lane = 0; lane < k_lanes; ++lane) {
          if (tree + lane < trees) count_votes<Sums>(nodes_[at[lane]], scores + row * targets_);
        }
      }
    }
  }

  std::span<const int64_t> columns_;
  std::span<const TreeNode> nodes_;
  std::span<const int64_t> roots_;
  std::span<const Vote> votes_;
  std::span<const double> weights_;
  int64_t targets_;
  int64_t width_;  // the keys of one row
  int64_t features_ = 0;
  Combination combination_;
};

inline const char* unless_tables_are_known(const Application& application) {
  const auto tables = std::span(application.operands).subspan(1);
  return std::ranges::all_of(tables, &Type::is_known) ? nullptr : "its tables are not constants";
}

}  // namespace graft::trees
