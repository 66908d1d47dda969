// TreeEnsemble. All rows descend all trees together, one level in each step of a loop, by gathers from a few tables.
#include <graft/ops.hpp>

#include "flow.hpp"
#include "nn.hpp"

namespace graft::onnx {
namespace {

/// How a feature compares with a node's split. Membership of a node's set counts as Equal.
enum Outcome : uint8_t { Less, Equal, Greater, Missing, OutcomeCount };

/// For each of ONNX's modes, the outcomes that take the true branch.
constexpr std::array<std::array<bool, 3>, 7> k_branch_modes = {{
    {true, true, false},   // <=
    {true, false, false},  // <
    {false, true, true},   // >=
    {false, false, true},  // >
    {false, true, false},  // ==
    {true, false, true},   // !=
    {false, true, false},  // in
}};
constexpr int64_t k_member_mode = 6;

std::vector<double> tensor_attribute(const Operation& op, std::string_view name) {
  return Operation(op, {op.constant(op.required(name).type())}, {}).known_reals(0).value();
}

/// The tables. The leaves follow the inner nodes, and lead to themselves.
class Forest {
 public:
  explicit Forest(const Operation& op)
      : op_(op),
        splits_(tensor_attribute(op, "nodes_splits")),
        weights_(tensor_attribute(op, "leaf_weights")),
        inner_(std::ssize(splits_)),
        features_(indices("nodes_featureids", inner_, k_largest_size)),
        roots_(indices("tree_roots", std::ssize(op.required("tree_roots").items()), inner_)) {
    const std::vector<double> modes = tensor_attribute(op, "nodes_modes");
    if (std::ssize(modes) != inner_) refuse("the attributes 'nodes_modes' and 'nodes_splits' differ in length");
    const Dims if_true = branches("nodes_trueleafs", "nodes_truenodeids");
    const Dims if_false = branches("nodes_falseleafs", "nodes_falsenodeids");
    const char* tracks = "nodes_missing_value_tracks_true";
    const Dims missing = op.attr(tracks) ? indices(tracks, inner_, 2) : Dims(splits_.size());
    for (int64_t node = 0; node < inner_; ++node) {
      if (!(modes[node] >= 0 && modes[node] <= k_member_mode)) refuse(text(modes[node], " is not a mode of a node"));
      if (modes[node] == k_member_mode) {
        member_nodes_.push_back(node);
        splits_[node] = std::numeric_limits<double>::quiet_NaN();
      } else if (std::isnan(splits_[node]) && if_true[node] != if_false[node]) {
        refuse("a split is not a number");
      }
      for (const bool holds : k_branch_modes[static_cast<size_t>(modes[node])])
        next_.push_back(holds ? if_true[node] : if_false[node]);
      next_.push_back(missing[node] != 0 ? if_true[node] : if_false[node]);
    }
    for (int64_t leaf = 0; leaf < std::ssize(weights_); ++leaf) next_.insert(next_.end(), OutcomeCount, inner_ + leaf);
    features_.resize(next_.size() / OutcomeCount);
    splits_.resize(features_.size());
  }

  /// The leaf [rows, trees] at which each row ends, untyped.
  Node descend(const Value& x) const {
    const Value at = integers(roots_).broadcast({x.dim(0), op_.number(std::ssize(roots_))}).tensor();
    const Nodes tables{integers(features_), reals(splits_), integers(next_), member_sets()};
    const int64_t levels = depth();
    const auto test = [&](const Builder& builder, Node level, const Nodes&) {
      return builder.untyped(ops::less, {level, builder.integer(levels)});
    };
    const auto step = [&](const Builder& builder, Node, const Nodes& state) {
      return Nodes{untyped_onnx(builder, "TreeStep", joined(state, tables)), state[1]};
    };
    const auto finish = [&](const Builder& builder, const Nodes& state) {
      return builder.untyped(ops::subtract, {state[0], builder.integer(inner_)});
    };
    return build_loop(op_, {at, x.cast(DType::F64).tensor()}, {test, step, finish});
  }

  Value leaf_weights() const { return reals(weights_); }
  Value leaf_targets(int64_t count) const { return integers(indices("leaf_targetids", std::ssize(weights_), count)); }

 private:
  Value integers(const Dims& values) const {
    return op_.wrap(op_.tensor(DType::I64, {std::ssize(values)}, values.data()));
  }
  Value reals(const std::vector<double>& values) const {
    return op_.wrap(op_.tensor(DType::F64, {std::ssize(values)}, values.data()));
  }

  /// An attribute of `count` integers from 0 to below `bound`.
  Dims indices(std::string_view name, int64_t count, int64_t bound) const {
    Dims values = op_.required(name).integers();
    if (std::ssize(values) != count) refuse(text("the attribute '", name, "' must have ", count, " entries"));
    for (const int64_t value : values) {
      if (value < 0 || value >= bound)
        refuse(text("the attribute '", name, "' has ", value, ", which is out of range"));
    }
    return values;
  }

  Dims branches(std::string_view leaf_flags, std::string_view name) const {
    const Dims is_leaf = indices(leaf_flags, inner_, 2);
    Dims nodes = indices(name, inner_, k_largest_size);
    for (int64_t node = 0; node < inner_; ++node) {
      if (nodes[node] >= (is_leaf[node] != 0 ? std::ssize(weights_) : inner_))
        refuse(text("the attribute '", name, "' has ", nodes[node], ", which is out of range"));
      nodes[node] += is_leaf[node] * inner_;
    }
    return nodes;
  }

  /// The most inner nodes on any path. Each level holds the nodes whose parents are all in earlier ones.
  int64_t depth() const {
    Dims parents(features_.size());
    for (const int64_t child : std::span(next_).first(inner_ * OutcomeCount)) ++parents[child];
    Dims level;
    for (int64_t node = 0; node < inner_; ++node) {
      if (parents[node] == 0) level.push_back(node);
    }
    int64_t levels = 0;
    int64_t reached = 0;
    for (; !level.empty(); ++levels) {
      reached += std::ssize(level);
      for (const int64_t node : std::exchange(level, {})) {
        for (const int64_t child : std::span(next_).subspan(node * OutcomeCount, OutcomeCount)) {
          if (--parents[child] == 0 && child < inner_) level.push_back(child);
        }
      }
    }
    if (reached < inner_) refuse("the nodes of a tree form a cycle");
    return levels;
  }

  /// A row for each node with its set, filled up with NaN; or None if no node has a set.
  Node member_sets() const {
    if (member_nodes_.empty()) return op_.none();
    std::vector<std::vector<double>> sets(1);
    size_t width = 0;
    for (const double value : tensor_attribute(op_, "membership_values")) {
      std::isnan(value) ? void(sets.emplace_back()) : sets.back().push_back(value);
      width = std::max(width, sets.back().size());
    }
    if (sets.back().empty()) sets.pop_back();
    if (sets.size() != member_nodes_.size()) refuse("membership_values must have one set for each node that tests one");
    constexpr size_t k_most_entries = size_t{1} << 28;
    if (features_.size() * width > k_most_entries) refuse("the trees have too many nodes for sets of this size");
    std::vector<double> table(features_.size() * width, std::numeric_limits<double>::quiet_NaN());
    for (size_t i = 0; i < sets.size(); ++i)
      std::copy(sets[i].begin(), sets[i].end(), table.data() + member_nodes_[i] * width);
    return op_.tensor(DType::F64, {std::ssize(features_), static_cast<int64_t>(width)}, table.data());
  }

  const Operation& op_;
  std::vector<double> splits_;
  std::vector<double> weights_;
  int64_t inner_;  // the number of inner nodes
  Dims features_;
  Dims roots_;
  Dims next_;  // for each node and outcome
  Dims member_nodes_;
};

/// The next nodes. The inputs are the current ones, the rows, and the tables of features, splits, branches and sets.
Value tree_step(const Operation& op) {
  const Value at = op.input(0);
  const Value feature = op.input(1).apply(ops::gather_elements, {op.input(2).gather(at, 0), op.integer(1)});
  const Value split = op.input(3).gather(at, 0);
  Value matches = equal(feature, split);
  if (op.has(5))
    matches = matches | equal(op.input(5).gather(at, 0), feature.expand_dims({2})).reduce("sum", {2}, false);
  const Value ordered = select(feature < split, op.number(Less), select(matches, op.number(Equal), op.number(Greater)));
  const Value outcome = select(feature.apply(ops::is_nan), op.number(Missing), ordered);
  return op.input(4).gather(at * op.number(OutcomeCount) + outcome, 0);
}

/// Combines the weights of the leaves for each target. The inputs are the leaves, and their weights and targets.
Value tree_scores(const Operation& op) {
  enum Aggregate : uint8_t { Average, Sum, Minimum, Maximum };
  enum Transform : uint8_t { None, Softmax, Logistic };
  const int64_t aggregate = op.integer("aggregate_function", Sum);
  const int64_t transform = op.integer("post_transform", None);
  if (aggregate < Average || aggregate > Maximum) refuse(text(aggregate, " is not an aggregate function"));
  if (transform < None || transform > Logistic) refuse(text("the post_transform ", transform, " is not supported"));
  const Value leaves = op.input(0);
  const Nodes updates{op.input(2).gather(leaves, 0), op.input(1).gather(leaves, 0)};
  const auto combined = [&](const char* reduction, double start) {
    const Value empty = op.full({leaves.dim(0), op.number(op.required("n_targets").integer())}, DType::F64, start);
    return op.onnx("ScatterElements", joined({empty}, updates), {{"axis", 1}, {"reduction", reduction}});
  };
  const double start = aggregate == Minimum ? k_infinity : aggregate == Maximum ? -k_infinity : 0;
  Value scores = combined(aggregate == Minimum ? "min" : aggregate == Maximum ? "max" : "add", start);
  if (start != 0) scores = select(~equal(scores, start), scores, 0);  // A target that no leaf names gets 0.
  if (aggregate == Average) scores = scores / leaves.dim(1).cast(DType::F64);
  if (transform != None) scores = op.onnx(transform == Softmax ? "Softmax" : "Sigmoid", {scores});
  return scores.cast(op.attr("dtype").dtype());
}

Node tree_ensemble(const Operation& op) {
  const Value x = with_rank(float_input(op, 0), 2, "the input");
  const Forest forest(op);
  const int64_t targets = size_attribute(op, "n_targets", 1);
  return untyped_onnx(op, "TreeScores", {forest.descend(x), forest.leaf_weights(), forest.leaf_targets(targets)},
                      {{"aggregate_function", op.attr("aggregate_function")},
                       {"post_transform", op.attr("post_transform")},
                       {"n_targets", targets},
                       {"dtype", x.dtype()}});
}

}  // namespace

void add_tree_operations(Table& table) {
  // `nodes_hitrates` is a hint that does not change the result.
  table.add({"ai.onnx.ml.TreeEnsemble", 5,
             "aggregate_function leaf_targetids leaf_weights membership_values n_targets nodes_falseleafs "
             "nodes_falsenodeids nodes_featureids nodes_hitrates nodes_missing_value_tracks_true nodes_modes "
             "nodes_splits nodes_trueleafs nodes_truenodeids post_transform tree_roots",
             "No `SOFTMAX_ZERO` or `PROBIT`"},
            tree_ensemble);
  table.add_internal("TreeStep", tree_step);
  table.add_internal("TreeScores", tree_scores);
}

}  // namespace graft::onnx
