// RNN, GRU and LSTM. The input's share of all gates is one matrix product for the whole sequence; what is left for each
// step becomes the body of a loop, which the passes and backends treat like any other.
#include <graft/ops.hpp>
#include <graft/ops/quantized.hpp>

#include "flow.hpp"
#include "nn.hpp"
#include "weights.hpp"

namespace graft::onnx {
namespace {

// Activations

/// A function that a layer may name, with the defaults of the parameters that it takes.
struct ActivationKind {
  std::string_view name;
  std::optional<double> alpha;
  std::optional<double> beta;
};

constexpr std::array<ActivationKind, 11> k_activations = {{
    {"Sigmoid"},
    {"Tanh"},
    {"Relu"},
    {"Softsign"},
    {"Softplus"},
    {"LeakyRelu", 0.01},
    {"ThresholdedRelu", 1.0},
    {"Elu", 1.0},
    {"HardSigmoid", 0.2, 0.5},
    {"Affine", 1.0, 0.0},
    {"ScaledTanh", 1.0, 1.0},
}};

using Activations = std::vector<ActivationKind>;

Value activate(const Operation& op, const ActivationKind& activation, const Value& x) {
  if (activation.name == "Affine") return x * *activation.alpha + *activation.beta;
  if (activation.name == "ScaledTanh") return (x * *activation.beta).apply(ops::tanh) * *activation.alpha;
  Entries attrs;
  if (activation.alpha) attrs.emplace_back("alpha", *activation.alpha);
  if (activation.beta) attrs.emplace_back("beta", *activation.beta);
  return op.onnx(activation.name, {x}, attrs);
}

ActivationKind find_activation(std::string_view name) {
  const auto same_letter = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  for (const ActivationKind& kind : k_activations) {
    if (std::equal(name.begin(), name.end(), kind.name.begin(), kind.name.end(), same_letter)) return kind;
  }
  refuse(text("'", name, "' is not an activation function"));
}

/// Those that the node names. Each takes the next alpha and beta only if it has a use for them.
Activations named_activations(const Operation& op) {
  Range<Attr> alphas = op.attr("activation_alpha").items();
  Range<Attr> betas = op.attr("activation_beta").items();
  const auto take = [](std::optional<double>& parameter, Range<Attr>& given) {
    if (!parameter || given.empty()) return;
    parameter = given.front().real();
    given = given.drop(1);
  };
  Activations all;
  for (const Attr name : op.attr("activations").items()) {
    all.push_back(find_activation(name.string()));
    take(all.back().alpha, alphas);
    take(all.back().beta, betas);
  }
  return all;
}

/// The product of the input or the state with a matrix. DynamicQuantizeLSTM has a matrix of bytes, with `parameters`:
/// the scales and the zero points of its columns. It rounds x to 8 bits too, over its own range.
Value multiplied(const Operation& op, const Value& x, const Value& matrix, const Values& parameters) {
  if (parameters.empty()) return x.apply(ops::matmul, {matrix});
  const Value grid = x.apply(ops::byte_grid);
  const Nodes operands{x.apply(ops::round_to_grid, {grid}), matrix, grid.index(0, 1).cast(DType::I32).tensor(),
                       parameters[1]};
  return op.make(ops::centered_conv, operands).cast(x.dtype()) * (grid.index(0, 0) * parameters[0]);
}

// Cells

/// One step in one direction.
struct Step {
  const Operation& op;
  const Activations& activations;
  Value size;         ///< Of the hidden state.
  Value input;        ///< [batch, gates * size], with the biases that are simply added.
  Values weights;     ///< As the cell has prepared them.
  Values state;       ///< The hidden state, then any other.
  Values parameters;  ///< Of the matrix, if that holds bytes.

  Value gate(const Value& all, int64_t index) const { return all.slice(-1, size * index, size * (index + 1)); }
  Value recur(size_t matrix) const { return multiplied(op, state[0], weights[matrix], parameters); }

  Value activated(size_t index, const Value& x) const {
    const double clip = op.real("clip", k_infinity);
    return activate(op, activations[index], std::isinf(clip) ? x : clamp(x, -clip, clip));
  }
};

Values rnn_step(const Step& step) { return {step.activated(0, step.input + step.recur(0))}; }

/// The weights are the matrix of both gates, that of the candidate, and the candidate's recurrent bias.
Values gru_step(const Step& step) {
  const Value gates = step.activated(0, step.input.slice(1, step.op.none(), step.size * 2) + step.recur(0));
  const Value update = step.gate(gates, 0);
  const Value reset = step.gate(gates, 1);
  const Value carried = step.op.flag("linear_before_reset")
                            ? reset * (step.recur(1) + step.weights[2])
                            : (reset * step.state[0]).apply(ops::matmul, {step.weights[1]}) + step.weights[2];
  const Value candidate = step.activated(1, step.gate(step.input, 2) + carried);
  return {candidate + update * (step.state[0] - candidate)};
}

/// The weights are the matrix of all gates, and perhaps the peepholes.
Values lstm_step(const Step& step) {
  const Value sums = step.input + step.recur(0);
  const auto gate = [&](int64_t index, const Value& cell) {
    const Value sum = step.gate(sums, index);
    return step.activated(0, step.weights.size() > 1 ? sum + step.gate(step.weights[1], index) * cell : sum);
  };
  const Value input = gate(0, step.state[1]);
  const Value forget = step.op.flag("input_forget") ? -input + 1 : gate(2, step.state[1]);
  const Value kept = forget * step.state[1];
  const Value cell = kept + input * step.activated(1, step.gate(sums, 3));
  const Value output = gate(1, cell);
  return {output * activate(step.op, step.activations[2], cell), cell};
}

struct Cell {
  const char* name;
  const char* attributes;
  const char* step_name;  ///< Of the internal operation that is the body of the loop.
  Values (*step)(const Step&);
  int64_t gates;
  size_t states;
  std::array<std::string_view, 3> activations;  ///< The defaults for one direction.
};

constexpr std::array<Cell, 3> k_cells = {{
    {"RNN",
     "activation_alpha activation_beta activations clip direction hidden_size layout",
     "RNNStep",
     rnn_step,
     1,
     1,
     {"Tanh"}},
    {"GRU",
     "activation_alpha activation_beta activations clip direction hidden_size layout linear_before_reset",
     "GRUStep",
     gru_step,
     3,
     1,
     {"Sigmoid", "Tanh"}},
    {"LSTM",
     "activation_alpha activation_beta activations clip direction hidden_size input_forget layout",
     "LSTMStep",
     lstm_step,
     4,
     2,
     {"Sigmoid", "Tanh", "Tanh"}},
}};

Activations activations_of(const Operation& op, const Cell& cell, size_t direction) {
  const Activations named = named_activations(op);
  const size_t count = cell.activations.size() - std::count(cell.activations.begin(), cell.activations.end(), "");
  if (!named.empty() && named.size() < count * (direction + 1)) refuse("the node names too few activation functions");
  Activations own;
  for (size_t i = 0; i < count; ++i) {
    own.push_back(named.empty() ? find_activation(cell.activations[i]) : named[direction * count + i]);
  }
  return own;
}

/// The body of the loop. Its inputs are the time; the gates' inputs [steps, batch, gates * size]; which sequences are
/// active [steps, batch, 1], or None; the weights; and the states. It gives the output, then the new states.
Results lower_step(const Operation& op, const Cell& cell) {
  const Activations activations = activations_of(op, cell, static_cast<size_t>(op.integer("pass", 0)));
  Values weights;
  Values state;
  for (size_t index = 3; index < op.input_count(); ++index) {
    (index + cell.states < op.input_count() ? weights : state).push_back(op.input(index));
  }
  const auto plain_end = weights.end() - (op.flag("rounds_factors") ? 2 : 0);
  const Values parameters(plain_end, weights.end());
  weights.erase(plain_end, weights.end());
  const Value input = op.input(1).gather(op.integer_input(0), 0);
  const Values next = cell.step({op, activations, weights[0].dim(0), input, weights, state, parameters});
  if (!op.has(2)) return Values{next[0]} + next;
  // A sequence that has ended keeps its state and gives zeros.
  const Value active = op.input(2).gather(op.integer_input(0), 0);
  Values results{select(active, next[0], 0)};
  for (size_t i = 0; i < next.size(); ++i) results.push_back(select(active, next[i], state[i]));
  return results;
}

// Layers

enum Input : uint8_t {
  Sequence,
  InputWeights,
  RecurrentWeights,
  Bias,
  Lengths,
  InitialState,
  Peepholes = 7,
  InputScales,
  RecurrentScales = 10
};

/// Between the node's layout and the one with time or direction first.
Value swap_batch(const Operation& op, const Value& x) { return op.flag("layout") ? x.transpose({1, 0, 2}) : x; }

/// Time as a direction sees it. A node's second direction is the reverse one.
Value in_order(const Operation& op, const Value& x, size_t direction) {
  const bool reverse = direction == 1 || op.attr("direction").string("") == "reverse";
  return reverse ? x.slice(0, op.none(), op.none(), -1) : x;
}

/// The node's outputs. The inputs are the sequence, its lengths or None, and then the stacked outputs and the last
/// states of each direction.
Results lower_outputs(const Operation& op) {
  // As in ONNX Runtime, a sequence without a step ends in zeros and not in its initial state.
  const Value has_steps = (op.has(1) ? op.input(1).expand_dims({1}) : op.input(0).dim(0)) > 0;
  Values outputs;
  for (size_t output = 0; output < op.output_count(); ++output) {
    Values parts;
    for (size_t index = 2 + output; index < op.input_count(); index += op.output_count()) {
      const Value part = op.input(index);
      if (output > 0) {
        parts.push_back((has_steps.known() == 1 ? part : select(has_steps, part, 0)).expand_dims({0}));
      } else {
        // A stack of run-time length has lost the name of that length.
        const Value steps = part.reshape({op.input(0).dim(0), op.input(0).dim(1), part.dim(2)});
        parts.push_back(in_order(op, steps, parts.size()).expand_dims({1}));
      }
    }
    const Value all = op.concat(parts, output == 0 ? 1 : 0);
    outputs.push_back(output > 0 ? swap_batch(op, all) : all.move_axis(2, op.flag("layout") ? 0 : 2));
  }
  return outputs;
}

class Layer {
 public:
  Layer(const Operation& op, const Cell& cell)
      : op_(op),
        cell_(cell),
        directions_(op.choice("direction", {"forward", "reverse", "bidirectional"}) == "bidirectional" ? 2 : 1),
        x_(swap_batch(op, with_rank(float_input(op, Sequence), 3, "the sequence"))),
        size_(op.attr("hidden_size") ? op.number(size_attribute(op, "hidden_size", 1))
                                     : op.input(RecurrentWeights).dim(op.flag("rounds_factors") ? 1 : 2)) {
    if (!(op.real("clip", 1) > 0)) refuse("the attribute 'clip' must be positive");
  }

  Results lower() const {
    Nodes results{x_, op_.raw_input(Lengths)};
    for (size_t direction = 0; direction < directions_; ++direction) results = joined(results, items(run(direction)));
    return items(untyped_onnx(op_, "RecurrentOutputs", results, attributes(0)));
  }

 private:
  /// For the internal operations, which all give one value more than there are states.
  Entries attributes(size_t direction) const {
    Entries entries{{"outputs", 1 + cell_.states}, {"pass", direction}};
    for (const char* name : {"activation_alpha", "activation_beta", "activations", "clip", "direction", "input_forget",
                             "layout", "linear_before_reset", "rounds_factors"}) {
      entries.emplace_back(name, op_.attr(name));
    }
    return entries;
  }

  Nodes items(Node tuple) const { return items(op_, tuple); }

  Nodes items(const Builder& builder, Node tuple) const {
    Nodes all;
    while (all.size() <= cell_.states)
      all.push_back(builder.untyped(ops::item, {tuple, builder.integer(std::ssize(all))}));
    return all;
  }

  /// One direction's part of an input.
  Value part(const Value& input, size_t direction, const Values& sizes, const char* role) const {
    const Values all = op_.numbers({static_cast<int64_t>(directions_)}) + sizes;
    return with_shape(input, all, role).index(0, static_cast<int64_t>(direction));
  }

  /// One direction's weights as [depth, gates * size], which is how bytes are stored.
  Value matrix_of(size_t input, size_t direction, const Value& depth, const char* role) const {
    const Value width = size_ * cell_.gates;
    if (op_.flag("rounds_factors")) return part(op_.input(input), direction, {depth, width}, role);
    const Value given = op_.input(input);
    const Value all = with_shape(given, {op_.number(static_cast<int64_t>(directions_)), width, depth}, role);
    const bool surely_fits = Node(all) == Node(given);
    const Node stored = surely_fits ? transposed_constant(given, static_cast<int64_t>(direction)) : Node();
    return stored ? op_.wrap(stored) : all.index(0, static_cast<int64_t>(direction)).transpose({1, 0});
  }

  Node active_steps(size_t direction) const {
    if (!op_.has(Lengths)) return op_.none();
    const Value lengths = with_shape(index_input(op_, Lengths), {x_.dim(1)}, "the sequence lengths");
    // The check guards the result: on constant lengths it would be lost, since their users read them as they are.
    const Value active = placed_at(op_.iota(x_.dim(0)), 0, 3) < lengths.expand_dims({1});
    const Value valid = (lengths >= 0) & (lengths <= x_.dim(0));
    return in_order(op_, active.checked(valid, "a sequence length is out of range"), direction);
  }

  /// The inputs of a step between the time and the states.
  Nodes step_inputs(size_t direction) const {
    const Value width = size_ * cell_.gates;
    const Value matrix = matrix_of(InputWeights, direction, x_.dim(2), "the input weights");
    const Value recurrent = matrix_of(RecurrentWeights, direction, size_, "the recurrent weights");
    const Value biases = op_.has(Bias) ? part(op_.input(Bias), direction, {width * 2}, "the bias")
                                       : op_.full({width * 2}, x_.dtype(), 0);
    Value recurrent_bias = biases.slice(0, width, op_.none());
    Values weights{recurrent};
    if (cell_.step == gru_step) {
      const Value split = size_ * 2;
      weights = {recurrent.slice(1, op_.none(), split), recurrent.slice(1, split, op_.none()),
                 recurrent_bias.slice(0, split, op_.none())};
      recurrent_bias = pad_last(recurrent_bias.slice(0, op_.none(), split), {op_.number(0)}, {size_}, x_.like(0.0));
    } else if (cell_.step == lstm_step && op_.has(Peepholes)) {
      weights.push_back(part(op_.input(Peepholes), direction, {size_ * 3}, "the peepholes"));
    }
    const Value bias = biases.slice(0, op_.none(), width) + recurrent_bias;
    const auto parameters = [&](size_t scales) {
      if (!op_.flag("rounds_factors")) return Values();
      return Values{part(op_.input(scales), direction, {width}, "the scales"),
                    part(op_.input(scales + 1), direction, {width}, "the zero points")};
    };
    const Value inputs = multiplied(op_, x_, matrix, parameters(InputScales)) + bias;
    return joined({in_order(op_, inputs, direction), active_steps(direction)},
                  nodes_of(weights + parameters(RecurrentScales)));
  }

  Nodes initial_states(size_t direction) const {
    const Values sizes{x_.dim(1), size_};
    Nodes states;
    for (size_t input = InitialState; input < InitialState + cell_.states; ++input) {
      const char* role = "an initial state";
      states.push_back(op_.has(input)
                           ? part(swap_batch(op_, with_rank(op_.input(input), 3, role)), direction, sizes, role)
                           : op_.full(sizes, x_.dtype(), 0));
    }
    return states;
  }

  /// A tuple of the stacked outputs and the last states.
  Node run(size_t direction) const {
    const Nodes fixed = step_inputs(direction);
    const Nodes initial = joined(fixed, initial_states(direction));
    const size_t count = initial.size();
    const auto step = [&](const Builder& builder, Node time, const Nodes& carried) {
      const Nodes inputs = joined({time}, part_of(carried, 0, count));
      return items(builder, untyped_onnx(builder, cell_.step_name, inputs, attributes(direction)));
    };
    if (x_.dim(0).known() == 1) {
      Nodes results = step(op_, op_.number(0), initial);
      results[0] = op_.untyped(ops::expand_dims, {results[0], op_.integers({0})});
      return op_.untyped(ops::tuple, results);
    }
    // The loop also carries the number of steps and the list of outputs.
    LoopParts parts;
    parts.test = [&](const Builder& builder, Node time, const Nodes& carried) {
      return builder.untyped(ops::less, {time, carried[count]});
    };
    parts.step = [&](const Builder& builder, Node time, Nodes carried) {
      const Nodes results = step(builder, time, carried);
      builder.untyped(ops::list_append, {carried.back(), results[0]});
      std::copy(results.begin() + 1, results.end(), carried.begin() + std::ssize(fixed));
      return carried;
    };
    parts.finish = [&](const Builder& builder, const Nodes& carried) {
      const Node outputs = stacked_steps(builder, carried.back(), carried[fixed.size()]);
      return builder.untyped(ops::tuple, joined({outputs}, part_of(carried, fixed.size(), cell_.states)));
    };
    return build_loop(op_, joined(initial, {x_.dim(0), op_.untyped(ops::list, {})}), parts);
  }

  const Operation& op_;
  const Cell& cell_;
  size_t directions_;
  Value x_;
  Value size_;
};

}  // namespace

void add_recurrent_operations(Table& table) {
  for (const Cell& cell : k_cells) {
    table.add({cell.name, 7, cell.attributes}, [&cell](const Operation& op) { return Layer(op, cell).lower(); });
    table.add_internal(cell.step_name, [&cell](const Operation& op) { return lower_step(op, cell); });
  }
  table.add_internal("RecurrentOutputs", lower_outputs);
}

}  // namespace graft::onnx
