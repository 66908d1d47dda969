// Features for classical machine learning, and the optimizers of the training domain.
#include <graft/ops.hpp>

#include "operation.hpp"

namespace graft::onnx {
namespace {

Value vector_of(const Operation& op, const Dims& values) {
  return op.wrap(op.tensor(DType::I64, {std::ssize(values)}, values.data()));
}

/// How often each row of `grams` occurs along the last axis of `x`, with its items `stride` apart.
Value occurrences(const Value& x, const Value& grams, int64_t stride) {
  const int64_t length = grams.tensor_type().dim(1);
  const Value places = maximum(x.dim(-1) - (length - 1) * stride, 0);
  const auto matches = [&](int64_t item) {
    const Value items = x.slice(-1, places.like(item * stride), places + item * stride);
    return equal(items.expand_dims({-1}), grams.index(1, item));
  };
  Value found = matches(0);
  for (int64_t item = 1; item < length; ++item) found = found & matches(item);
  return found.cast(DType::F32).reduce("sum", {-2}, false);
}

/// The count of each n-gram of the pool, in the pool's order.
Value count_grams(const Operation& op, const Value& x) {
  constexpr int64_t k_longest = 32;
  const Dims pool = op.required("pool_int64s").integers();
  Dims starts = op.required("ngram_counts").integers();
  starts.push_back(std::ssize(pool));
  const int64_t skips = op.required("max_skip_count").integer();
  if (skips < 0 || skips > k_longest || std::ssize(starts) > k_longest + 1) {
    refuse(text("the length of n-grams and the skip count must be at most ", k_longest));
  }
  Values counts;
  for (int64_t length = 1; length < std::ssize(starts); ++length) {
    const Value items =
        vector_of(op, pool).slice(0, op.integer(starts.begin()[length - 1]), op.integer(starts.begin()[length]));
    const Value grams = items.reshape({items.dim(0) / length, op.number(length)});
    Value count = occurrences(x, grams, 1);
    for (int64_t skip = 1; skip <= skips && length > 1; ++skip) count = count + occurrences(x, grams, skip + 1);
    const bool wanted =
        length >= op.required("min_gram_length").integer() && length <= op.required("max_gram_length").integer();
    counts.push_back(wanted ? count : count * 0);
  }
  return concatenate(counts, -1);
}

Value tf_idf(const Operation& op) {
  const Dims places = op.required("ngram_indexes").integers();
  if (places.empty()) refuse("ngram_indexes is empty");
  const Value counts = count_grams(op, op.input(0).cast(DType::I64)).move_axis(-1, 0).tensor();
  Values sizes = counts.dims();
  sizes[0] = op.number(*std::max_element(places.begin(), places.end())) + 1;
  const Nodes placed{vector_of(op, places).expand_dims({1}).tensor(), counts};
  Value result = op.full(sizes, DType::F32, 0).apply(ops::scatter_nd, placed, {{"reduction", "add"}}).move_axis(0, -1);
  const std::string_view mode = op.choice("mode", {"TF", "IDF", "TFIDF"});
  if (mode == "IDF") result = minimum(result, 1);
  if (mode == "TF" || !op.attr("weights")) return result;
  return result * op.onnx("Constant", {}, {{"value_floats", op.attr("weights")}});
}

/// One step of an optimizer for one tensor.
struct TrainingStep {
  Value rate;
  Value count;
  Value weights;
  Value gradient;  ///< With the regularization.
  Values moments;
};

/// The inputs are the rate, the count, and then runs of weights, gradients and each moment. `update` returns the new
/// weights and moments, which form runs in the same way.
Values optimize(const Operation& op, size_t moment_count, Values (*update)(const Operation&, const TrainingStep&)) {
  const size_t runs = moment_count + 2;
  if (op.input_count() <= 2 || (op.input_count() - 2) % runs != 0) refuse(text("each tensor needs ", runs, " inputs"));
  const size_t tensors = (op.input_count() - 2) / runs;
  std::vector<Values> updated;
  for (size_t i = 0; i < tensors; ++i) {
    const Value x = op.input(2 + i);
    TrainingStep step{op.scalar_input(0).cast(x.dtype()), op.scalar_input(1).cast(x.dtype()), x,
                      x * op.real("norm_coefficient", 0) + op.input(2 + tensors + i)};
    for (size_t run = 2; run < runs; ++run) step.moments.push_back(op.input(2 + run * tensors + i));
    updated.push_back(update(op, step));
  }
  Values outputs;
  for (size_t run = 0; run <= moment_count; ++run) {
    for (const Values& one : updated) outputs.push_back(one[run]);
  }
  return outputs;
}

Values adagrad(const Operation& op, const TrainingStep& step) {
  const Value rate = step.rate / (step.count * op.real("decay_factor", 0) + 1);
  const Value squares = step.moments[0] + step.gradient * step.gradient;
  return {step.weights - step.gradient * rate / (squares.apply(ops::sqrt) + op.real("epsilon", 1e-6)), squares};
}

Values momentum(const Operation& op, const TrainingStep& step) {
  const double alpha = op.required("alpha").real();
  const Value beta = select(step.count > 0, step.count.like(op.required("beta").real()), 1);
  const Value velocity = step.moments[0] * alpha + step.gradient * beta;
  const bool ahead = op.choice("mode", {"standard", "nesterov"}) == "nesterov";
  return {step.weights - (ahead ? step.gradient + velocity * alpha : velocity) * step.rate, velocity};
}

Values adam(const Operation& op, const TrainingStep& step) {
  const double alpha = op.real("alpha", 0.9F);
  const double beta = op.real("beta", 0.999F);
  const Value velocity = step.moments[0] * alpha + step.gradient * (1 - alpha);
  const Value squares = step.moments[1] * beta + step.gradient * step.gradient * (1 - beta);
  // The moments start at zero, which makes them too small by this factor.
  const auto filled = [&](double decay) { return -binary(ops::power, step.count.like(decay), step.count) + 1; };
  const Value rate = select(step.count > 0, step.rate * filled(beta).apply(ops::sqrt) / filled(alpha), step.rate);
  const Value weights = step.weights - velocity * rate / (squares.apply(ops::sqrt) + op.real("epsilon", 1e-6));
  return {weights * (1 - op.real("norm_coefficient_post", 0)), velocity, squares};
}

Value extract_features(const Operation& op) {
  const Value x = op.input(0);
  const Value indices = op.input(1).reshape({op.number(-1)});
  return (x.rank() == 1 ? x.expand_dims({0}) : x)
      .gather(indices.checked(indices >= 0, "an index is negative", "IndexError"), -1);
}

Value binarize(const Operation& op) {
  return (op.input(0).cast(DType::F64) > op.real("threshold", 0)).cast(op.input(0).dtype());
}

}  // namespace

void add_learning_operations(Table& table) {
  table.add({"TfIdfVectorizer", 9,
             "max_gram_length max_skip_count min_gram_length mode ngram_counts ngram_indexes pool_int64s weights",
             "No strings"},
            tf_idf);
  table.add({"ai.onnx.ml.ArrayFeatureExtractor", 1}, extract_features);
  table.add({"ai.onnx.ml.Binarizer", 1, "threshold"}, binarize);
  table.add({"ai.onnx.preview.training.Adagrad", 1, "decay_factor epsilon norm_coefficient"},
            [](const Operation& op) { return optimize(op, 1, adagrad); });
  table.add({"ai.onnx.preview.training.Adam", 1, "alpha beta epsilon norm_coefficient norm_coefficient_post"},
            [](const Operation& op) { return optimize(op, 2, adam); });
  table.add({"ai.onnx.preview.training.Momentum", 1, "alpha beta mode norm_coefficient"},
            [](const Operation& op) { return optimize(op, 1, momentum); });
}

}  // namespace graft::onnx
