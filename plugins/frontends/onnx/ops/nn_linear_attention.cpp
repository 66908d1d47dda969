// LinearAttention: a loop over the tokens that updates one matrix [key size, value size] for each head.
#include <graft/ops.hpp>

#include "flow.hpp"
#include "nn.hpp"

namespace graft::onnx {
namespace {

/// The body of the loop. Its inputs are the time, the state, and the five sequences of `step_inputs`. It gives the
/// output and the next state.
Results linear_attention_step(const Operation& op) {
  const auto now = [&](size_t index) { return op.input(index).gather(op.integer_input(0), 1).tensor(); };
  const Value key = now(3);
  Value state = op.input(1);
  if (op.has(5)) state = state * now(5);
  Value update = now(4);
  if (op.has(6)) update = (update - key.apply(ops::matmul, {state})) * now(6);
  state = state + key.move_axis(-1, -2) * update;
  return {now(2).apply(ops::matmul, {state}), state};
}

class LinearAttention {
 public:
  explicit LinearAttention(const Operation& op)
      : op_(op),
        query_heads_(size_attribute(op, "q_num_heads", 1)),
        key_heads_(size_attribute(op, "kv_num_heads", 1)),
        heads_(std::max(size_attribute(op, "v_num_heads", 0, 0), key_heads_)),
        tokens_(some_dims(with_rank(float_input(op, Query), 3, "the query"), 0, 2)),
        key_size_(head_size(Query, query_heads_, "the query")),
        value_size_(head_size(Content, heads_, "the value")) {
    if (query_heads_ % key_heads_ != 0) refuse("q_num_heads must be a multiple of kv_num_heads");
    const int64_t stated = op.integer("v_num_heads", 0);
    if (stated != 0 && (stated % key_heads_ != 0 || query_heads_ != key_heads_))
      refuse("v_num_heads must be a multiple of kv_num_heads, which must then equal q_num_heads");
    const std::string_view rule = op.choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
    if (op.has(Decay) != rule.starts_with("gated") || op.has(Beta) != rule.ends_with("delta"))
      refuse(text("the inputs decay and beta must be given exactly where the rule '", rule, "' uses them"));
  }

  Results lower() const {
    const Values state_sizes{tokens_[0], op_.number(heads_), key_size_, value_size_};
    const Value initial = op_.has(PastState) ? with_shape(float_input(op_, PastState), state_sizes, "past_state")
                                             : op_.full(state_sizes, op_.input(Query).dtype(), 0);
    const Nodes results = unpack(op_, run(initial.cast(DType::F32).tensor()), 3);
    const auto shaped = [&](Node value, const Values& sizes, DType dtype) {
      return op_.untyped(ops::cast, {op_.untyped(ops::reshape, {value, op_.group(sizes)})}, {{"dtype", dtype}});
    };
    const Value width = value_size_ * std::max(query_heads_, heads_);
    Nodes outputs{shaped(results[0], tokens_ + Values{width}, op_.input(Query).dtype()),
                  shaped(results[1], state_sizes, initial.dtype())};
    if (keeps_states()) outputs.push_back(shaped(results[2], tokens_ + some_dims(initial, 1), initial.dtype()));
    return outputs;
  }

 private:
  enum Input : uint8_t { Query, Key, Content, PastState, Decay, Beta };

  bool keeps_states() const { return op_.output_count() > 2; }

  Value head_size(size_t input, int64_t heads, const char* role) const {
    const Value width = with_rank(op_.input(input), 3, role).dim(2);
    const Value size = divide_evenly(width, op_.number(heads), text("the last axis of ", role));
    return size.checked(size > 0, text("the heads of ", role, " are empty"));
  }

  /// An input [batch, time, heads * rows * columns] as f32 [batch, time, heads, rows, columns].
  Value unpacked(size_t input, const Value& heads, const Value& rows, const Value& columns, const char* role) const {
    const Value x = with_shape(float_input(op_, input), tokens_ + Values{heads * rows * columns}, role);
    return x.cast(DType::F32).reshape(tokens_ + Values{heads, rows, columns}).tensor();
  }

  /// Repeats each key head for the states that share it.
  Value for_each_state(const Value& x) const {
    return heads_ == key_heads_ ? x
                                : x.gather(floor_divide(op_.iota(op_.number(heads_)), heads_ / key_heads_), 2).tensor();
  }

  /// The last axis of the decay or of beta, which is one of two sizes.
  Value width_of(size_t input, const Value& first, const Value& second, const char* role) const {
    const Value width = with_rank(op_.input(input), 3, role).dim(2);
    return width.checked(equal(width, first) | equal(width, second),
                         text("the last axis of ", role, " does not fit the heads"));
  }

  /// The scaled query, the key, the value, the factor of the decay or None, and beta or None.
  Nodes step_inputs() const {
    const Value one = op_.number(1);
    const Value heads = op_.number(heads_);
    const Value key_heads = op_.number(key_heads_);
    const Value query = unpacked(Query, key_heads, op_.number(query_heads_ / key_heads_), key_size_, "the query");
    const double scale = op_.real("scale", 0);
    Nodes inputs{for_each_state(scale != 0 ? query * scale : query / key_size_.cast(DType::F32).apply(ops::sqrt)),
                 for_each_state(unpacked(Key, key_heads, one, key_size_, "the key")),
                 unpacked(Content, heads, one, value_size_, "the value"), op_.none(), op_.none()};
    if (op_.has(Decay)) {
      const Value rows = floor_divide(width_of(Decay, heads, heads * key_size_, "the decay"), heads);
      inputs[3] = unpacked(Decay, heads, rows, one, "the decay").apply(ops::exp);
    }
    if (op_.has(Beta)) inputs[4] = unpacked(Beta, width_of(Beta, heads, one, "beta"), one, one, "beta");
    return inputs;
  }

  /// A tuple of the outputs, the last state, and all states or None. The time is the second axis of both stacks.
  Node run(const Value& initial) const {
    // What the loop carries: these, and then the inputs of a step.
    enum Carried : uint8_t { Length, Outputs, States, NoOutput, State };
    const Nodes sequences = step_inputs();
    const Values output_sizes{tokens_[0], op_.number(heads_), op_.number(query_heads_ / key_heads_), value_size_};
    LoopParts parts;
    parts.test = [](const Builder& builder, Node time, const Nodes& carried) {
      return builder.untyped(ops::less, {time, carried[Length]});
    };
    parts.step = [&](const Builder& builder, Node time, Nodes carried) {
      const Nodes inputs = joined({time}, part_of(carried, State, 1 + sequences.size()));
      const Nodes next = unpack(builder, untyped_onnx(builder, "LinearAttentionStep", inputs, {{"outputs", 2}}), 2);
      builder.untyped(ops::list_append, {carried[Outputs], next[0]});
      if (keeps_states()) builder.untyped(ops::list_append, {carried[States], next[1]});
      carried[State] = next[1];
      return carried;
    };
    parts.finish = [&](const Builder& builder, const Nodes& carried) {
      const auto stacked = [&](Node list, Node example) {
        return builder.untyped(ops::transpose,
                               {stacked_steps(builder, list, example), builder.integers({1, 0, 2, 3, 4})});
      };
      const Node states = keeps_states() ? stacked(carried[States], carried[State]) : builder.none();
      return builder.untyped(ops::tuple, {stacked(carried[Outputs], carried[NoOutput]), carried[State], states});
    };
    const Nodes carried{tokens_[1], op_.untyped(ops::list, {}), op_.untyped(ops::list, {}),
                        op_.full(output_sizes, DType::F32, 0), initial};
    return build_loop(op_, joined(carried, sequences), parts);
  }

  const Operation& op_;
  int64_t query_heads_;
  int64_t key_heads_;
  int64_t heads_;  // of the values and the state
  Values tokens_;  // the sizes of the batch and the time
  Value key_size_;
  Value value_size_;
};

}  // namespace

void add_linear_attention_operations(Table& table) {
  // `chunk_size` is a hint that does not change the result.
  table.add({"LinearAttention", 27, "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads"},
            [](const Operation& op) { return LinearAttention(op).lower(); });
  table.add_internal("LinearAttentionStep", linear_attention_step);
}

}  // namespace graft::onnx
