// Linear models and support vector machines.
#include "../ops/flow.hpp"
#include "ml.hpp"

namespace graft::onnx {
namespace {

/// An attribute as a matrix with this many rows.
Value listed_matrix(const Operation& op, std::string_view name, int64_t rows) {
  const Value all = real_vector(op, real_list(op, name));
  return all.reshape({op.number(rows), divide_evenly(all.dim(0), op.number(rows), text("the attribute '", name, "'"))});
}

Value times_rows_of(const Value& x, const Value& matrix) {
  return x.tensor().apply(ops::matmul, {matrix.transpose({1, 0})});
}

Value linear_scores(const Operation& op, int64_t count) {
  const Value scores = times_rows_of(sample_rows(op).cast(DType::F32), listed_matrix(op, "coefficients", count));
  const std::vector<double> intercepts = real_list(op, "intercepts");
  if (intercepts.empty()) return scores;
  return scores + with_shape(real_vector(op, intercepts), {op.number(count)}, "the intercepts");
}

/// Two classes may have one score, which is positive for the second.
Results linear_classifier(const Operation& op) {
  const Attr labels = class_labels(op, "classlabels_ints");
  const int64_t classes = std::ssize(labels.items());
  const bool one_score = classes == 2 && op.attr("intercepts").items().size() == 1;
  const Value scores = linear_scores(op, one_score ? 1 : classes);
  if (!one_score) return {labels_at(op, labels, best_class(scores)), transformed(op, scores)};
  const Value other = transform_of(op) == Transform::None ? scores.like(1.0) - scores : -scores;
  return {labels_at(op, labels, (scores.index(1, 0) > 0).cast(DType::I64)),
          transformed(op, op.concat({other, scores}, 1))};
}

/// The kernel function of each row of the input with each row of `vectors`.
Value similarities(const Operation& op, const Value& vectors) {
  std::vector<double> parameters = real_list(op, "kernel_params");
  parameters.resize(3);
  const double gamma = parameters[0];
  const Value x = sample_rows(op).cast(DType::F32);
  const std::string_view kind = op.choice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  if (kind == "RBF") {
    // In f64, the difference of these large terms keeps the precision of f32.
    const Value left = x.cast(DType::F64);
    const Value right = vectors.cast(DType::F64);
    const Value squares = (left * left).reduce("sum", {1}, true) + (right * right).reduce("sum", {1}, false);
    return ((squares - times_rows_of(left, right) * 2) * -gamma).cast(DType::F32).apply(ops::exp);
  }
  const Value products = times_rows_of(x, vectors);
  if (kind == "LINEAR") return products;
  const Value shifted = products * gamma + parameters[1];
  return kind == "POLY" ? binary(ops::power, shifted, parameters[2]) : shifted.apply(ops::tanh);
}

Value support_vector_regressor(const Operation& op) {
  const int64_t count = size_attribute(op, "n_supports", 0, 0);
  const Value features =
      count > 0 ? similarities(op, listed_matrix(op, "support_vectors", count)) : sample_rows(op).cast(DType::F32);
  const Value scores = times_rows_of(features, listed_matrix(op, "coefficients", 1)) + listed_matrix(op, "rho", 1);
  return op.flag("one_class") ? select(scores > 0, scores.like(1.0), -1) : transformed(op, scores);
}

/// From the score of each pair of classes, the chance that the class of a row beats that of a column: [rows, classes,
/// classes], with zeros on the diagonal.
Value pairwise_chances(const Operation& op, const Value& scores, int64_t classes) {
  constexpr double k_least_chance = 1e-7;
  const auto for_each_pair = [&](const char* name) {
    return with_shape(real_vector(op, real_list(op, name)), {scores.dim(1)}, text("the attribute '", name, "'"));
  };
  const Value margins = scores * for_each_pair("prob_a") + for_each_pair("prob_b");
  const Value wins = clamp((-margins).apply(ops::sigmoid), k_least_chance, 1 - k_least_chance);
  const int64_t pairs = classes * (classes - 1) / 2;
  Dims places(classes * classes, 2 * pairs);
  for (int64_t first = 0, pair = 0; first < classes; ++first) {
    for (int64_t second = first + 1; second < classes; ++second, ++pair) {
      places[first * classes + second] = pair;
      places[second * classes + first] = pairs + pair;
    }
  }
  const Value all = op.concat({wins, -wins + 1, op.full({scores.dim(0), op.number(1)}, DType::F32, 0)}, 1);
  return all.gather(integer_vector(op, places).reshape(op.numbers({classes, classes})), 1);
}

/// Improves the probability of one class, in the rows that are still open. A row is closed before a sweep over the
/// classes if it is as near to the minimum as libsvm asks for.
Results coupling_step(const Operation& op) {
  constexpr double k_tolerance = 0.005;
  const Value form = op.input(0);
  const Value chances = op.input(1);
  const Value classes = chances.dim(1);
  const Value turn = op.integer_input(3) % classes;
  const Value slopes = (form * chances.expand_dims({1})).reduce("sum", {2}, false);
  const Value errors = (chances * slopes).reduce("sum", {1}, true) - slopes;
  const Value worst = errors.apply(ops::abs).reduce("maximum", {1}, true) * classes.cast(DType::F32);
  const Value open = op.input(2) & ((worst >= k_tolerance) | (turn > 0).tensor());
  const Value own = equal(op.iota(classes), turn);
  const Value diagonal = form.gather(turn.tensor(), 1);
  const Value change = select(own, errors / diagonal, 0);
  return {select(open, (chances + change) / (change.reduce("sum", {1}, true) + 1), chances), open};
}

/// The probabilities that agree best with the pairwise chances, by the second method of Wu, Lin and Weng (2004). It
/// minimizes a quadratic form, one class at a time.
Node coupled(const Operation& op, const Value& chances, int64_t classes) {
  const int64_t most_steps = std::max<int64_t>(100, classes) * classes;
  const Value losses = chances.transpose({0, 2, 1});
  const Value numbers = op.iota(op.number(classes));
  const Value form =
      select(equal(numbers.expand_dims({1}), numbers), (losses * losses).reduce("sum", {2}, true), -(losses * chances));
  const Value even = op.full({chances.dim(0), op.number(classes)}, DType::F32, 1 / static_cast<double>(classes));
  const auto test = [&](const Builder& builder, Node count, const Nodes& state) {
    return untyped_onnx(builder, "coupling_goes_on", {state[2], count}, {{"limit", most_steps}});
  };
  const auto step = [](const Builder& builder, Node count, const Nodes& state) {
    const Node next = untyped_onnx(builder, "coupling_step", joined(state, {count}), {{"outputs", 2}});
    return joined({state[0]}, unpack(builder, next, 2));
  };
  const auto finish = [](const Builder&, const Nodes& state) { return state[1]; };
  return build_loop(op, {form, even, op.full({chances.dim(0), op.number(1)}, DType::Bool, 1)}, {test, step, finish});
}

Value coupling_goes_on(const Operation& op) {
  const Value open = op.input(0).cast(DType::I64).reduce("sum", {0, 1}, false);
  return (open.apply(ops::to_scalar, {}, {{"python", true}}) > 0) & (op.integer_input(1) < op.integer("limit", 0));
}

/// Each pair of classes has a score, which is a vote for the first of them if it is positive.
Results support_vector_classifier(const Operation& op) {
  const Attr labels = class_labels(op, "classlabels_ints");
  const int64_t classes = std::ssize(labels.items());
  op.required("vectors_per_class");
  Dims starts{0};
  for (const int64_t count : sizes_attribute(op, "vectors_per_class", classes, 0))
    starts.push_back(starts.back() + count);
  const int64_t vectors = starts.back();
  const std::vector<double> given = real_list(op, "coefficients");
  const int64_t pairs = std::ssize(op.attr("rho").items());
  if (vectors == 0 || pairs == 0 || pairs != classes * (classes - 1) / 2 ||
      std::ssize(given) / (classes - 1) != vectors)
    refuse("the coefficients and 'rho' do not fit the support vectors");
  std::vector<double> weights(pairs * vectors);
  std::vector<double> gains(classes * pairs);
  for (int64_t first = 0, pair = 0; first < classes; ++first) {
    for (int64_t second = first + 1; second < classes; ++second, ++pair) {
      for (const auto& [own, row] : {std::pair(first, second - 1), std::pair(second, first)})
        std::copy_n(given.begin() + row * vectors + starts[own], starts[own + 1] - starts[own],
                    weights.begin() + pair * vectors + starts[own]);
      gains[first * pairs + pair] = 1;
      gains[second * pairs + pair] = -1;
    }
  }
  const Value scores = times_rows_of(similarities(op, listed_matrix(op, "support_vectors", vectors)),
                                     real_vector(op, weights).reshape(op.numbers({pairs, vectors}))) +
                       listed_matrix(op, "rho", 1);
  // Wins less losses, which orders the classes as their wins do.
  const Value votes = times_rows_of(select(scores > 0, scores.like(1.0), -1),
                                    real_vector(op, gains).reshape(op.numbers({classes, pairs})));
  const Node label = labels_at(op, labels, best_class(votes));
  if (real_list(op, "prob_a").empty())
    return {label, transformed(op, classes == 2 ? op.concat({-scores, scores}, 1) : scores)};
  if (transform_of(op) != Transform::None) refuse("probabilities from 'prob_a' take no 'post_transform'");
  return {label, coupled(op, pairwise_chances(op, scores, classes), classes)};
}

}  // namespace

void add_predictor_operations(Table& table) {
  // `multi_class` says how the model was trained, and does not change the result.
  table.add({"ai.onnx.ml.LinearClassifier", 1,
             "classlabels_ints classlabels_strings coefficients intercepts multi_class post_transform"},
            linear_classifier);
  table.add(
      {"ai.onnx.ml.LinearRegressor", 1, "coefficients intercepts post_transform targets"},
      [](const Operation& op) { return transformed(op, linear_scores(op, size_attribute(op, "targets", 1, 1))); });
  table.add({"ai.onnx.ml.SVMRegressor", 1,
             "coefficients kernel_params kernel_type n_supports one_class post_transform rho support_vectors"},
            support_vector_regressor);
  table.add({"ai.onnx.ml.SVMClassifier", 1,
             "classlabels_ints classlabels_strings coefficients kernel_params kernel_type post_transform prob_a prob_b "
             "rho support_vectors vectors_per_class",
             "Needs support vectors"},
            support_vector_classifier);
  table.add_internal("coupling_step", coupling_step);
  table.add_internal("coupling_goes_on", coupling_goes_on);
}

}  // namespace graft::onnx
