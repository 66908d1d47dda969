// What a family of ONNX operations uses: the table it adds rows to, and the view of one node while it is lowered.
//
//   table.add({"LeakyRelu", 1, "alpha"}, [](const Operation& op) {
//     const Value x = op.input(0);
//     return select(x < 0, x * op.real("alpha", 0.01), x);
//   });
//
// A row becomes the generic operation "onnx.LeakyRelu", which the specializer expands once the input types are known.
#pragma once

#include <graft/ops.hpp>

#include "value.hpp"

namespace graft::onnx {

inline constexpr int64_t k_newest_opset = 29;
/// The most elements of a shape, or of a list of axes, whose length is known only at run time.
inline constexpr int64_t k_max_open_length = 8;

/// One node with typed inputs. Every accessor refuses what the node does not have.
class Operation : public Builder {
 public:
  Operation(const Builder& builder, Nodes inputs, Attr attrs)
      : Builder(builder), inputs_(std::move(inputs)), attrs_(attrs) {}

  // The node

  int64_t opset() const { return attrs_["opset"].integer(); }
  /// Up to the last output that has a name.
  size_t output_count() const { return static_cast<size_t>(attrs_["outputs"].integer(1)); }
  const Nodes& all_inputs() const { return inputs_; }
  size_t input_count() const { return inputs_.size(); }
  bool has(size_t index) const { return !raw_input(index).type().is(Kind::None); }
  /// Refuses inputs after the last one that the lowering asked for.
  void check_no_input_is_left() const;

  // Attributes. A tensor attribute is a known type: `constant(attr("value").type())`.

  Attr attrs() const { return attrs_; }
  Attr attr(std::string_view name) const { return attrs_[name]; }
  Attr required(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t fallback) const { return attr(name).integer(fallback); }
  double real(std::string_view name, double fallback) const { return attr(name).real(fallback); }
  bool flag(std::string_view name, bool fallback = false) const;
  /// A string attribute that must be one of `choices`; the first is the default.
  std::string_view choice(std::string_view name, std::initializer_list<std::string_view> choices) const;
  /// An element type given by its ONNX number. Without a fallback the attribute is required.
  DType element_type(std::string_view name, DType fallback = DType::Invalid) const;

  // Inputs

  /// An input as a tensor.
  Value input(size_t index) const;
  /// An input for the methods and operators of Value alone, which also work on scalars.
  Value operand(size_t index) const;
  /// An input as it travels: None, a tensor, a sequence, or small integers held as scalars (see scalars.hpp).
  Node raw_input(size_t index) const;
  /// The size of an axis of an input. If it is not fixed, the node is lowered anew for each size up to `most`.
  int64_t fixed_size(size_t index, int64_t axis, int64_t most) const;
  /// The elements of an integer input as Python ints, with all that is known about each. `count` is the only number
  /// of them that the node can take, if there is one; it is checked here only if the input's length is not fixed.
  Values integer_inputs(size_t index, std::optional<int64_t> count = {}) const;
  /// A one-element input, as a Python int, or as a NumPy scalar of its own element type.
  Value integer_input(size_t index) const;
  Value scalar_input(size_t index) const;
  /// The elements of an input if they are known now.
  std::optional<Dims> known_integers(size_t index) const;
  std::optional<std::vector<double>> known_reals(size_t index) const;

  // Building

  using Builder::integer;
  using Builder::real;
  Value wrap(Node node) const { return {*this, node}; }
  /// A Python int.
  Value number(int64_t value) const { return wrap(integer(value)); }
  Values numbers(const Dims& values) const;
  Value make(std::string_view op, const Nodes& operands, const Entries& attrs = {}) const {
    return wrap(apply(op, operands, attrs));
  }
  /// A tuple, as primitives take shapes, axes and sequences.
  Node group(const Values& items) const { return tuple(nodes_of(items)); }
  Value full(const Values& sizes, DType element, double fill) const;
  /// 0, 1, ... below a Python int, as i64.
  Value iota(Node count) const { return make(ops::iota, {count}); }
  Value concat(const Values& parts, int64_t axis) const { return concatenate(parts, axis); }
  Value stack(const Values& parts, int64_t axis) const { return make(ops::stack, {group(parts), integer(axis)}); }
  /// Lowers another ONNX operation here, in the newest opset, and returns its one output as a tensor.
  Value onnx(std::string_view name, const Nodes& inputs, const Entries& attrs = {}) const;

 private:
  Nodes inputs_;
  Attr attrs_;
  mutable size_t inputs_asked_for_ = 0;
};

/// An axis counted from the front. Refuses one that a value of this rank does not have.
int64_t normal_axis(int64_t axis, int64_t rank);
/// Axes that are a set, in which one may be named twice.
Dims distinct_axes(Dims axes, int64_t rank);
/// `first`, `first + 1`, ... below `last`.
Dims axis_range(int64_t first, int64_t last);
/// Refuses a value of another rank; `role` names it in the message.
const Value& with_rank(const Value& value, int64_t rank, std::string_view role);

/// The operand, after a check that broadcasting it to these sizes does not enlarge them.
Value broadcasting_to(const Value& operand, const Values& sizes, std::string_view role);

bool is_sequence(Type type);
/// Consecutive slices, whose sizes must add up to the length of the axis.
Values split_along(const Value& x, int64_t axis, const Values& sizes);
/// An input of integers, as a tensor of i64.
Value indices_of(const Operation& op, size_t input);
/// 0, 1, ... along one axis of `x`, shaped to broadcast against it.
Value positions_along(const Value& x, int64_t axis);

/// What a lowering returns: one node, or at least as many as the node has outputs. A scalar is a 0-d tensor.
struct Results {
  Results(Node only) : nodes{only} {}
  Results(const Value& only) : nodes{only} {}
  Results(Nodes all) : nodes(std::move(all)) {}
  Results(const Values& all) : nodes(nodes_of(all)) {}
  Results(std::initializer_list<Node> all) : nodes(all) {}
  Nodes nodes;
};

/// Whether the word is in a list that is separated by spaces.
bool has_word(std::string_view words, std::string_view word);

struct Signature {
  const char* name;  ///< Outside the default domain, with the domain and a dot in front.
  int64_t since;     ///< The first opset whose meaning the lowering has.
  /// Separated by spaces. A node with any other attribute is refused. `pads<11` and `mode>10` name attributes that
  /// the lowering reads only in those opsets.
  const char* attributes = "";
  const char* limits = "";  ///< What is not supported, for the documentation.

  bool takes(std::string_view attribute, int64_t opset) const;
};

class Table {
 public:
  using Lower = std::function<Results(const Operation&)>;

  static constexpr int64_t k_internal = -1;

  struct Row {
    Signature signature;
    Lower lower;  ///< Empty where the importer itself builds the node.
  };

  void add(const Signature& signature, Lower lower);
  /// A step that lowerings and the importer apply to untyped values. No model can name it.
  void add_internal(const char* name, Lower lower) { add({name, k_internal}, std::move(lower)); }
  const Row* find(std::string_view name) const;
  const std::vector<Row>& rows() const { return rows_; }

 private:
  std::vector<Row> rows_;  // sorted by name
};

/// All families.
const Table& operation_table();

/// The outputs of a row's lowering.
Nodes lower(const Table::Row& row, const Operation& op);

void add_control_operations(Table& table);
void add_elementwise_operations(Table& table);
void add_shape_operations(Table& table);
void add_indexing_operations(Table& table);
void add_reduction_operations(Table& table);
void add_ordering_operations(Table& table);
void add_matrix_operations(Table& table);
void add_generator_operations(Table& table);
void add_random_operations(Table& table);
void add_scatter_operations(Table& table);
void add_packing_operations(Table& table);
void add_sequence_operations(Table& table);
void add_learning_operations(Table& table);
void add_tree_operations(Table& table);
void add_nn_operations(Table& table);
void add_half_operations(Table& table);
void add_length_operations(Table& table);

}  // namespace graft::onnx
