// `scalar-ops` rewrites arithmetic on scalars and shapes for targets that compute only on tensors.
//
//   %1 = dim(%x, 0) : int                   %1 = shape(%x) : i64[2]
//                                           %2 = index(%1, 0, 0) : i64[]
//   %3 = multiply(%1, %1) : int      =>     %3 = multiply(%2, %2) : i64[]
//   %4 = tuple(%3, 2)                       %4 = stack((%3, i64[] = [2]), 0) : i64[2]
//   %5 = reshape(%x, %4)                    %5 = reshape(%x, %4)
//
// Operands are already of one element type, and checks are operations of their own, so each operation keeps its name
// and meaning. A conversion stays where a true scalar is needed: by a branch, a call, a container or a result.
#include <graft/ops.hpp>
#include <graft/plugin.hpp>

#include <unordered_map>

namespace graft {
namespace {

/// The operands that are sizes or positions, as bit masks: those that are lists of them, and those that are one.
struct SizeOperands {
  OpName op;
  uint32_t shapes;
  uint32_t indices;
};

constexpr SizeOperands k_size_operands[] = {
    {ops::reshape, 0b10, 0}, {ops::broadcast, 0b10, 0}, {ops::full, 0b1, 0b10},   {ops::random, 0b1, 0},
    {ops::pad, 0b110, 0},    {ops::iota, 0, 0b1},       {ops::slice, 0, 0b11100}, {ops::index, 0, 0b100},
};

class ScalarRewriter {
 public:
  ScalarRewriter(Module module, bool narrows) : module_(module), narrows_(narrows) {
    for (const SizeOperands& entry : k_size_operands) sizes_[module.op(entry.op)] = &entry;
  }

  Outcome run() {
    for (const Function function : module_.functions()) {
      for (Node node = function.first(); node;) rewrite(std::exchange(node, node.next()));
      // The conversions and tuples that all their users have bypassed.
      for (Node node = function.terminator().previous(); node;) {
        const Node visited = std::exchange(node, node.previous());
        if (visited.use_count() == 0 && visited.effects().empty() && (visited.is(ops::to_scalar, ops::tuple)))
          visited.erase();
      }
    }
    return changed_if(changed_);
  }

 private:
  bool is_arithmetic(Node node) const {
    return node.op().has(GRAFT_OP_ELEMENTWISE) || (node.op().has(GRAFT_OP_CHECK) && node.type().is_numeric());
  }

  void rewrite(Node node) {
    const Op op = node.op();
    if (op.is(ops::dim) && node.operand(1).type().integer()) {
      rewrite_dim(node);
    } else if (op.is(ops::to_tensor) && node.operand(0).is(ops::to_scalar)) {
      node.replace(tensor_of(node.operand(0), node));
      changed_ = true;
    } else if (is_arithmetic(node)) {
      rewrite_arithmetic(node);
    } else if (const auto found = sizes_.find(op); found != sizes_.end()) {
      rewrite_sizes(node, *found->second);
    }
  }

  Type rank_zero(Type scalar) const { return module_.tensor_type(scalar.dtype(), {}); }

  Node tensor_of(Node scalar, Node user) {
    if (scalar.is(ops::to_scalar) && scalar.operand(0).type().rank() == 0 && !scalar.operand(0).type().is_mutable() &&
        scalar.operand(0).type().is_tensor()) {
      return scalar.operand(0);
    }
    GraftNode& tensor = tensors_[scalar];
    if (tensor.id == 0) {
      const Type type = scalar.type();
      tensor = (scalar.is_constant() ? constant_tensor(type, user)
                                     : Builder::before(user).create(ops::to_tensor, {scalar}, {}, rank_zero(type)))
                   .raw();
    }
    return {module_.raw(), tensor};
  }

  static Node constant_tensor(Type known, Node user) {
    int64_t storage = 0;
    const DType dtype = known.dtype();
    is_float(dtype) ? write_real(dtype, &storage, known.value().real())
                    : write_integer(dtype, &storage, known.value().integer());
    return Builder::before(user).tensor(dtype, {}, &storage);
  }

  /// The node is now a tensor. Its users get it as the scalar that it was, unless they compute with it or only wait.
  void convert_back(Node node, Type scalar) {
    Node converted;
    for (const Node user : node.users()) {
      if (user.is(ops::update_state) || is_arithmetic(user)) continue;
      if (!converted)
        converted =
            Builder::after(node).create(ops::to_scalar, {node}, scalar.is(Kind::Number) ? python_ : numpy_, scalar);
      Nodes operands = user.operands();
      std::replace(operands.begin(), operands.end(), node, converted);
      user.set_operands(operands);
    }
  }

  void rewrite_arithmetic(Node node) {
    Nodes operands = node.operands();
    bool had_scalars = false;
    for (Node& operand : operands) {
      if (!operand.type().is_scalar()) continue;
      operand = tensor_of(operand, node);
      had_scalars = true;
    }
    changed_ |= had_scalars || node.type().is_scalar();
    if (had_scalars) node.set_operands(operands);
    if (const Type type = node.type(); type.is_scalar()) {
      node.set_type(rank_zero(type));
      convert_back(node, type);
    }
  }

  void rewrite_dim(Node node) {
    const Node tensor = node.operand(0);
    const Type type = node.type();
    const Builder builder = Builder::before(node);
    Node unshared;
    Node& shape = tensor.is_constant() ? unshared : shapes_[tensor];
    if (!shape) shape = builder.apply(ops::shape, {tensor});
    const Node element = builder.create(ops::index, {shape, builder.integer(0), node.operand(1)}, {}, rank_zero(type));
    node.replace(element);
    convert_back(element, type);
    changed_ = true;
  }

  void rewrite_sizes(Node node, const SizeOperands& sizes) {
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      const Node operand = node.operand(i);
      const bool is_shape = (sizes.shapes >> i & 1) != 0;
      if (is_shape && operand.is(ops::tuple)) {
        node.set_operand(i, narrowed(stacked(operand, node), node));
      } else if ((is_shape || (sizes.indices >> i & 1) != 0) && operand.is(ops::to_scalar)) {
        node.set_operand(i, is_shape ? narrowed(tensor_of(operand, node), node) : tensor_of(operand, node));
      } else {
        continue;
      }
      changed_ = true;
    }
  }

  Node stacked(Node tuple, Node user) {
    const Builder builder = Builder::before(user);
    Nodes items;
    for (const Node item : tuple.operands()) {
      const Node tensor = item.type().is_scalar() ? tensor_of(item, user) : item;
      items.push_back(
          tensor.type().dtype() == DType::I64 ? tensor : builder.apply(ops::cast, {tensor}, {{"dtype", DType::I64}}));
    }
    return builder.apply(ops::stack, {builder.tuple(items), builder.integer(0)});
  }

  /// The user consumes the check, so that needs no token to come first.
  Node narrowed(Node shape, Node user) const {
    if (!narrows_) return shape;
    const Builder builder = Builder::before(user);
    const Node narrow = builder.apply(ops::cast, {shape}, {{"dtype", DType::I32}});
    const Node fits =
        builder.apply(ops::equal, {builder.apply(ops::cast, {narrow}, {{"dtype", shape.type().dtype()}}), shape});
    const Node checked = builder.apply(ops::check, {narrow, fits},
                                       {{"error", "OverflowError"}, {"message", "a size does not fit in 32 bits"}});
    if (checked != narrow && checked.is_application()) checked.set_effects(checked.effects() | effect::unordered);
    return checked;
  }

  Module module_;
  bool narrows_;
  Attr python_ = module_.dict({{"python", true}});
  Attr numpy_ = module_.dict({{"python", false}});
  std::unordered_map<Op, const SizeOperands*> sizes_;
  SideTable<Node, GraftNode> tensors_;
  std::unordered_map<Node, Node> shapes_;
  bool changed_ = false;
};

}  // namespace
}  // namespace graft

GRAFT_PLUGIN("scalar_op_pass", "1.0.0", plugin) {
  plugin.add_pass(
      {.name = "scalar-ops",
       .help = "Turns arithmetic on scalars and shapes into tensor operations.",
       .needs = "typed !owned",
       .destroys = "kernels-selected",
       .flags = GRAFT_PASS_OPTIONAL,
       .options = {{"index_type", graft::OptionType::String, "int64",
                    "The element type of computed shapes. int32 narrows them with a check.", "int64 int32"}}},
      [](graft::Module module, graft::Attr options) {
        return graft::ScalarRewriter(module, options["index_type"].string() == "int32").run();
      });
}
