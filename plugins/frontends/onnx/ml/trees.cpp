// Reads the trees of TreeEnsemble, and of the older TreeEnsembleRegressor and TreeEnsembleClassifier.
#include <unordered_map>

#include "forest.hpp"

namespace graft::onnx {
namespace {

constexpr std::array<std::string_view, 8> k_test_names = {"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE",    "BRANCH_GT",
                                                          "BRANCH_EQ",  "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"};

/// In the order of ONNX's numbers for them.
enum class Aggregate : uint8_t { Average, Sum, Minimum, Maximum };

template <class List>
List with_length(List list, size_t count, std::string_view name) {
  if (list.size() != count) refuse(text("the attribute '", name, "' must have ", count, " entries"));
  return list;
}

Dims integer_list(const Operation& op, std::string_view name, size_t count) {
  return with_length(op.attr(name).integers(), count, name);
}

/// The features and the ways of NaN, which both forms list alike.
Forest forest_with_splits(const Operation& op, const std::vector<double>& splits) {
  constexpr std::string_view k_tracks = "nodes_missing_value_tracks_true";
  const size_t count = splits.size();
  const Dims features = integer_list(op, "nodes_featureids", count);
  const Dims tracks = op.attr(k_tracks).items().empty() ? Dims(count) : integer_list(op, k_tracks, count);
  Forest forest;
  forest.points.resize(count);
  for (size_t i = 0; i < count; ++i)
    forest.points[i] = {.nan_is_true = tracks[i] != 0, .feature = features[i], .values = {splits[i]}};
  return forest;
}

Value aggregated(const Operation& op, const Forest& forest, const Value& x, Aggregate aggregate) {
  if (aggregate == Aggregate::Sum) return forest.evaluate(op, x, "sum");
  if (aggregate == Aggregate::Average) return forest.evaluate(op, x, "sum") / std::ssize(forest.roots);
  const bool least = aggregate == Aggregate::Minimum;
  const Value scores = forest.evaluate(op, x, least ? "minimum" : "maximum");
  return select(~equal(scores, least ? k_infinity : -k_infinity), scores, 0);  // A target that no leaf names gets 0.
}

// TreeEnsemble

/// Each set ends with a NaN.
void read_sets(const Operation& op, Forest& forest) {
  const std::vector<double> members = real_list(op, "membership_values");
  auto next = members.begin();
  for (Forest::Point& point : forest.points) {
    if (point.test != Forest::Test::Member) continue;
    if (next == members.end()) refuse("membership_values must have one set for each node that tests one");
    const auto end = std::find_if(next, members.end(), [](double value) { return std::isnan(value); });
    point.values.assign(next, end);
    next = end == members.end() ? end : end + 1;
  }
}

Value tree_ensemble(const Operation& op) {
  const Value x = with_rank(float_input(op, 0), 2, "the input");
  Forest forest = forest_with_splits(op, real_list(op, "nodes_splits"));
  const size_t inner = forest.points.size();
  const auto checked_inner = [&](int64_t number) {
    if (number < 0 || number >= static_cast<int64_t>(inner)) refuse(text("the node ", number, " is out of range"));
    return number;
  };
  const auto children = [&](std::string_view flags, std::string_view name) {
    const Dims is_leaf = integer_list(op, flags, inner);
    Dims numbers = integer_list(op, name, inner);
    for (size_t i = 0; i < inner; ++i) {
      if (numbers[i] < 0 || numbers[i] > k_largest_size) refuse(text("the node ", numbers[i], " is out of range"));
      numbers[i] = is_leaf[i] != 0 ? numbers[i] + static_cast<int64_t>(inner) : checked_inner(numbers[i]);
    }
    return numbers;
  };
  const std::vector<double> modes = with_length(real_list(op, "nodes_modes"), inner, "nodes_modes");
  const Dims if_true = children("nodes_trueleafs", "nodes_truenodeids");
  const Dims if_false = children("nodes_falseleafs", "nodes_falsenodeids");
  for (size_t i = 0; i < inner; ++i) {
    if (!(modes[i] >= 0 && modes[i] < static_cast<int>(Forest::Test::Leaf)))
      refuse(text(modes[i], " is not a mode of a node"));
    forest.points[i].test = static_cast<Forest::Test>(static_cast<int>(modes[i]));
    forest.points[i].if_true = if_true[i];
    forest.points[i].if_false = if_false[i];
  }
  read_sets(op, forest);
  const std::vector<double> weights = real_list(op, "leaf_weights");
  const Dims targets = integer_list(op, "leaf_targetids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i) forest.points.push_back({.votes = {{targets[i], weights[i]}}});
  for (const int64_t root : op.required("tree_roots").integers()) forest.roots.push_back(checked_inner(root));
  forest.targets = size_attribute(op, "n_targets", 1);
  const int64_t aggregate = op.integer("aggregate_function", 1);
  if (aggregate < 0 || aggregate > static_cast<int>(Aggregate::Maximum))
    refuse(text(aggregate, " is not an aggregate function"));
  return transformed(op, aggregated(op, forest, x, static_cast<Aggregate>(aggregate))).cast(x.dtype());
}

// The older forms, in which a node is known by the numbers of its tree and of itself

/// The attributes of the votes start with `prefix`.
Forest numbered_forest(const Operation& op, std::string_view prefix, int64_t targets) {
  Forest forest = forest_with_splits(op, real_list(op, "nodes_values"));
  forest.targets = targets;
  const size_t count = forest.points.size();
  const Dims trees = integer_list(op, "nodes_treeids", count);
  const Dims numbers = integer_list(op, "nodes_nodeids", count);
  std::unordered_map<int64_t, std::unordered_map<int64_t, int64_t>> positions;
  for (size_t i = 0; i < count; ++i) {
    auto& tree = positions[trees[i]];
    if (tree.empty()) forest.roots.push_back(static_cast<int64_t>(i));
    if (!tree.try_emplace(numbers[i], i).second) refuse(text("tree ", trees[i], " has two nodes ", numbers[i]));
  }
  const auto position = [&](int64_t tree, int64_t number) {
    const auto found = positions[tree].find(number);
    if (found == positions[tree].end()) refuse(text("tree ", tree, " has no node ", number));
    return found->second;
  };
  const auto modes = with_length(op.attr("nodes_modes").items(), count, "nodes_modes");
  const Dims if_true = integer_list(op, "nodes_truenodeids", count);
  const Dims if_false = integer_list(op, "nodes_falsenodeids", count);
  for (size_t i = 0; i < count; ++i) {
    const auto* name = std::ranges::find(k_test_names, modes[i].string());
    if (name == k_test_names.end()) refuse(text("'", modes[i].string(), "' is not a mode of a node"));
    Forest::Point& point = forest.points[i];
    point.test = static_cast<Forest::Test>(name - k_test_names.begin());
    if (point.test == Forest::Test::Leaf) {
      point.values.clear();
      continue;
    }
    point.if_true = position(trees[i], if_true[i]);
    point.if_false = position(trees[i], if_false[i]);
  }
  const std::vector<double> weights = real_list(op, text(prefix, "weights"));
  const Dims voting_trees = integer_list(op, text(prefix, "treeids"), weights.size());
  const Dims leaves = integer_list(op, text(prefix, "nodeids"), weights.size());
  const Dims chosen = integer_list(op, text(prefix, "ids"), weights.size());
  for (size_t i = 0; i < weights.size(); ++i)
    forest.points[position(voting_trees[i], leaves[i])].votes.push_back({chosen[i], weights[i]});
  return forest;
}

Value with_base(const Operation& op, const Value& scores, const std::vector<double>& base) {
  if (base.empty()) return scores;
  return scores + broadcasting_to(real_vector(op, base, DType::F64), scores.dims(), "base_values");
}

Value tree_regressor(const Operation& op) {
  Forest forest = numbered_forest(op, "target_", size_attribute(op, "n_targets", 1));
  // To report the leaf of a row, scikit-learn's exporter repeats its number for each class. It relies on ONNX Runtime,
  // which reads only one vote of a leaf if there is one target.
  for (Forest::Point& point : forest.points) {
    const auto repeats = [&](const Forest::Vote& vote) {
      return vote.target == 0 && vote.weight == point.votes[0].weight;
    };
    if (forest.targets == 1 && point.votes.size() > 1 && std::ranges::all_of(point.votes, repeats))
      point.votes.resize(1);
  }
  const std::string_view name = op.choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"});
  const Aggregate aggregate = name == "SUM"       ? Aggregate::Sum
                              : name == "AVERAGE" ? Aggregate::Average
                              : name == "MIN"     ? Aggregate::Minimum
                                                  : Aggregate::Maximum;
  const Value scores = with_base(op, aggregated(op, forest, sample_rows(op), aggregate), real_list(op, "base_values"));
  return transformed(op, scores).cast(DType::F32);
}

/// With two classes, the leaves may vote for one alone. That score then speaks for the second class: as a probability
/// if no weight is negative and no transform follows, and else as a margin around zero.
Results tree_classifier(const Operation& op) {
  const Attr labels = class_labels(op, "classlabels_int64s");
  Forest forest = numbered_forest(op, "class_", std::ssize(labels.items()));
  const Dims classes = op.attr("class_ids").integers();
  const bool one_score = forest.targets == 2 && !classes.empty() &&
                         std::ranges::count(classes, classes[0]) == std::ssize(classes) && classes[0] >> 1 == 0;
  bool has_negative = false;
  for (Forest::Point& point : forest.points) {
    for (const Forest::Vote& vote : point.votes) has_negative = has_negative || vote.weight < 0;
    // Forests list every class in every leaf. One vote stays, so that the kernel's loop is predictable.
    const auto is_void = [](const Forest::Vote& vote) { return vote.weight == 0; };
    if (point.votes.size() > 1) std::erase_if(point.votes, is_void);
  }
  const std::vector<double> base = real_list(op, "base_values");
  const Value sums = forest.evaluate(op, sample_rows(op), "sum");
  if (!one_score) {
    const Value scores = with_base(op, sums, base).cast(DType::F32);
    return {labels_at(op, labels, best_class(scores)), transformed(op, scores)};
  }
  const double start = base.empty() ? 0 : base[std::min<size_t>(classes[0], base.size() - 1)];
  const Value score = (sums.index(1, classes[0]) + start).cast(DType::F32);
  const Transform transform = transform_of(op);
  const bool is_probability = !has_negative && (transform == Transform::None || transform == Transform::Probit);
  const Value both = op.stack({is_probability ? score.like(1.0) - score : -score, score}, 1);
  return {labels_at(op, labels, (score > (is_probability ? 0.5 : 0.0)).cast(DType::I64)), transformed(op, both)};
}

}  // namespace

void add_tree_operations(Table& table) {
  // `nodes_hitrates` is a hint that does not change the result.
  table.add({"ai.onnx.ml.TreeEnsemble", 5,
             "aggregate_function leaf_targetids leaf_weights membership_values n_targets nodes_falseleafs "
             "nodes_falsenodeids nodes_featureids nodes_hitrates nodes_missing_value_tracks_true nodes_modes "
             "nodes_splits nodes_trueleafs nodes_truenodeids post_transform tree_roots"},
            tree_ensemble);
  static const std::string k_shared =
      "base_values base_values_as_tensor nodes_falsenodeids nodes_featureids nodes_hitrates nodes_hitrates_as_tensor "
      "nodes_missing_value_tracks_true nodes_modes nodes_nodeids nodes_treeids nodes_truenodeids nodes_values "
      "nodes_values_as_tensor post_transform ";
  static const std::string k_regressor =
      k_shared +
      "aggregate_function n_targets target_ids target_nodeids target_treeids target_weights target_weights_as_tensor";
  static const std::string k_classifier =
      k_shared +
      "class_ids class_nodeids class_treeids class_weights class_weights_as_tensor classlabels_int64s "
      "classlabels_strings";
  table.add({"ai.onnx.ml.TreeEnsembleRegressor", 1, k_regressor.c_str()}, tree_regressor);
  table.add({"ai.onnx.ml.TreeEnsembleClassifier", 1, k_classifier.c_str()}, tree_classifier);
}

}  // namespace graft::onnx
