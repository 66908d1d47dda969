// `remove-closures` makes a typed module first-order: a function value becomes a record of its bound arguments, and a
// call of one of several becomes a switch on which record it is.
//
//   %1 = partial(@scale, %0)                  %1 = tuple{name = "bound scale"}(%0)
//   %2 = switch(%c, %1, @negate)       =>     %2 = switch(%c, %1, record<"bound negate">())
//                                             %3 = which{type = ...}(%2)
//                                             %4 = switch(%3, @call_negate, @call_scale)
//   %5 = call(%2, %x)                         %5 = call(%4, %2, %x)
//
// The specializer has done this for a source program's closures, since they need a copy per use. This pass serves the
// function values that typed IR and later passes bring in.
#include <graft/calls.hpp>
#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <graft/plugin.hpp>

namespace graft {
namespace {

bool has_function(Type type) {
  return contains(type, [](Type part) { return part.is(Kind::Function); });
}

Type as_record(Type type) {
  const Type inner = map_children(type, as_record);
  if (!type.is(Kind::Function)) return inner;
  return type.module().record_type(text("bound ", type.function().name()), {}, inner.children());
}

class ClosureRemover {
 public:
  explicit ClosureRemover(Module module) : module_(module) {}

  Outcome run() {
    const std::vector<Function> functions = module_.functions();
    // All uses are rewritten first, while the types still name the functions.
    for (const Function function : functions) {
      for (const Node node : function.body()) {
        if (node.is(ops::partial) || (node.is(ops::call) && !is_direct_callee(node.operand(0)))) rewrite(node);
      }
    }
    for (const Function function : module_.functions()) retype(function);
    return changed_if(changed_);
  }

 private:
  /// The call or the partial application, given that `closure` is the function `member`.
  Node apply_to(const Builder& builder, Node original, Type member, Node closure, const Nodes& rest) const {
    Nodes operands;
    for (const Type bound : member.children()) {
      operands.push_back(
          builder.create(ops::item, {closure, builder.integer(static_cast<int64_t>(operands.size()))}, {}, bound));
    }
    operands.insert(operands.end(), rest.begin(), rest.end());
    if (original.is(ops::call)) {
      operands.insert(operands.begin(), member.function().value());
      return builder.create(ops::call, operands, {}, member.function().result_type(), original.effects());
    }
    Types bound;
    for (const Node operand : operands) bound.push_back(operand.type());
    const Type made = member.with_children(bound);
    return builder.create(ops::tuple, operands, module_.dict({{"name", as_record(made).name()}}), made);
  }

  Function thunk(Node original, Type member) const {
    const Function function = module_.create_function(text(original.op().name(), '_', member.function().name()));
    for (const Node operand : original.operands())
      function.add_parameter(operand.is_constant() ? operand.type().without_value() : operand.type());
    const Builder builder(function, original.location());
    const Node closure = builder.create(ops::narrow, {function.parameter(0)}, module_.dict({{"type", member}}), member);
    builder.finish(apply_to(builder, original, member, closure, function.parameters().drop(1)));
    function.set_result_type(original.type());
    function.set_effects(original.effects());
    return function;
  }

  void rewrite(Node node) {
    changed_ = true;
    const Node closure = node.operand(0);
    const Builder builder = Builder::before(node);
    const Types members = closure.type().alternatives();
    for (const Type member : members) {
      if (!member.is(Kind::Function))
        refuse(text("cannot tell which function ", closure.type(), " is"), {}, node.location());
    }
    if (members.size() == 1) return node.replace(apply_to(builder, node, members[0], closure, node.operands().drop(1)));
    const Attr which = module_.dict({{"type", module_.tuple_type(members)}});
    Nodes choices{builder.create(ops::which, {closure}, which, module_.int_type())};
    Types thunks;
    for (const Type member : members) {
      choices.push_back(thunk(node, member).value());
      thunks.push_back(choices.back().type());
    }
    Nodes operands = node.operands();
    operands.insert(operands.begin(), builder.create(ops::switch_, choices, {}, union_of(module_, thunks)));
    node.replace(builder.create(ops::call, operands, {}, node.type(), node.effects()));
  }

  /// A switch between functions that is only called stays as it is.
  bool is_branch(Node node) const {
    const Nodes users = node.is(ops::switch_) && is_direct_callee(node) ? node.users() : Nodes();
    return !users.empty() && std::all_of(users.begin(), users.end(), [&](Node user) {
      const Range<Node> arguments = user.operands().drop(1);
      return user.is(ops::update_state) ||
             (user.is(ops::call) && std::count(arguments.begin(), arguments.end(), node) == 0);
    });
  }

  /// A switch that is both called and passed on: each call gets one of its own.
  void separate_branch(Node node) const {
    for (const Node user : node.users()) {
      if (user.is(ops::call) && user.operand(0) == node)
        user.set_operand(0, Builder::before(node).clone(node, node.operands()));
    }
  }

  void retype(Function function) {
    if (has_function(function.result_type())) function.set_result_type(as_record(function.result_type()));
    for (const Node parameter : function.parameters()) retype(parameter);
    Nodes nodes = function.body();
    nodes.push_back(function.terminator());
    for (const Node node : nodes) {
      if (!node.op().has(GRAFT_OP_STRUCTURAL) || is_branch(node)) continue;
      if (node.is(ops::switch_) && is_direct_callee(node)) separate_branch(node);
      retype(node);
      for (const char* key : {"type", "element"}) {
        const Attr pattern = node.attr(key);
        if (pattern && has_function(pattern.type())) node.set_attrs(node.attrs().with(key, as_record(pattern.type())));
      }
      for (size_t i = node.is(ops::call) ? 1 : 0; i < node.operands().size(); ++i) {
        const Node operand = node.operand(i);
        if (!operand.is_constant() || !has_function(operand.type())) continue;
        node.set_operand(i, module_.constant(as_record(operand.type())));
        changed_ = true;
      }
    }
  }

  void retype(Node node) {
    if (!has_function(node.type())) return;
    node.set_type(as_record(node.type()));
    changed_ = true;
  }

  Module module_;
  bool changed_ = false;
};

}  // namespace
}  // namespace graft

GRAFT_PLUGIN("closure_removal", "1.0.0", plugin) {
  plugin.add_pass({.name = "remove-closures",
                   .help = "Turns function values into records, and calls of them into switches.",
                   .needs = "typed !owned",
                   .provides = "first-order"},
                  [](graft::Module module, graft::Attr) { return graft::ClosureRemover(module).run(); });
}
