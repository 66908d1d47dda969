// The invariants:
//   always         An operand is a constant, a parameter of the same function, or an earlier application of it.
//                  Only the terminator is a `return`, until there are labels.
//   typed          No node is untyped or generic. A structural operation fits its type rule. A call's arguments and
//                  result fit each target, a function's result fits its result type, and what is written is mutable.
//                  A thorough check also applies the type rule of every other operation.
//   monadic        Each ordered effect takes a token, and each observable one reaches the function's result.
//   first-order    A callee is a function constant, or a switch between such constants.
//   ordered        There are no tokens.
//   labels         Each label is set once, and each jump goes to one that is set. Only slots are assigned.
#include "core/ir/verifier.hpp"

#include <graft/lattice.hpp>
#include <graft/ops.hpp>

#include <unordered_set>

namespace graft::host {
namespace {

constexpr size_t k_max_violations = 20;

bool is_plain_function(Node node) {
  return node.is_constant() && node.type().is(Kind::Function) && node.type().children().empty();
}

size_t count_inputs(Range<Node> parameters) {
  return static_cast<size_t>(std::count_if(parameters.begin(), parameters.end(), [](Node p) { return !p.is_token(); }));
}

/// Whether some value could have both types. A pass may know more or less of sizes than a type rule does.
bool can_agree(Type a, Type b) {
  if (a == b || a.is(Kind::Any) || b.is(Kind::Any) || a.is(Kind::Never) || b.is(Kind::Never)) return true;
  if (b.is(Kind::Union) && !a.is(Kind::Union)) std::swap(a, b);
  if (a.is(Kind::Union)) {
    const Range<Type> members = a.children();
    return std::any_of(members.begin(), members.end(), [&](Type member) { return can_agree(member, b); });
  }
  if (!same_alternative(a, b)) return false;
  if (a.is_tensor())
    return std::ranges::equal(a.dims(), b.dims(), [](int64_t x, int64_t y) { return x < 0 || y < 0 || x == y; });
  for (size_t i = 0; a.is(Kind::Tuple) && i < a.children().size(); ++i) {
    if (!can_agree(a.child(i), b.child(i))) return false;
  }
  return true;
}

class Verifier {
 public:
  Verifier(Module module, Rigour rigour)
      : module_(module),
        thorough_(rigour == Rigour::Thorough),
        typed_(module.has_property("typed")),
        monadic_(module.has_property("monadic")),
        first_order_(module.has_property("first-order")),
        ordered_(module.has_property("ordered")),
        labels_(module.has_property("labels")) {}

  std::vector<Violation> run() {
    for (const Function function : module_.functions()) check(function);
    return std::move(violations_);
  }

 private:
  template <class... Parts>
  void require(bool holds, Node node, const Parts&... parts) {
    if (holds || violations_.size() == k_max_violations) return;
    const std::string_view subject = node.is_application() ? node.op().name() : "parameter";
    violations_.push_back({text("in @", node.function().name(), ", '", subject, "' ", parts...), node.location()});
  }

  void check(Function function) {
    for (const Node parameter : function.parameters()) {
      owner_[parameter] = function.id();
      require(!typed_ || !parameter.type().is(Kind::Any), parameter, "has no type");
      require(!ordered_ || !parameter.is_token(), parameter, "is a token, though the steps are ordered");
    }
    for (Node node = function.first(); node; node = node.next()) {
      try {
        check(node);
      } catch (const Error& error) {
        // An operation that always fails is valid, unless it is for the kind of its operands.
        const bool always_fails =
            error.kind == ErrorKind::Raised && (error.name != "TypeError" || node.op().has(GRAFT_OP_STRUCTURAL));
        require(always_fails, node, "is malformed: ", error.message);
      }
      owner_[node] = function.id();
    }
    if (monadic_) check_effects_reach_result(function);
    if (labels_) check_labels(function);
  }

  void check(Node node) {
    const uint32_t function = node.function().id();
    for (const Node operand : node.operands()) {
      require(operand.is_constant() || owner_[operand] == function, node, "uses a node that does not come before it");
      require(!ordered_ || !operand.is_token(), node, "takes a token, though the steps are ordered");
    }
    const bool returns = node.is(ops::return_);
    require(!returns || labels_ || !node.next(), node, "is not at the end");
    if (!typed_) return;
    require(!node.type().is(Kind::Any) && !node.op().has(GRAFT_OP_GENERIC), node, "has no type");
    if (returns) return require_fit(node, node.function().result_type(), node.operand(0), "the result");
    if (node.is(ops::call)) {
      check_call(node);
    } else if (node.op().has(GRAFT_OP_STRUCTURAL)) {
      check_structural(node);
    } else if (node.op().has(GRAFT_OP_WRITES) && node.operand(0).type().is_tensor()) {
      require(node.operand(0).type().is_mutable(), node, "writes a tensor that is not mutable");
    }
    if (thorough_ && !node.op().has(GRAFT_OP_STRUCTURAL)) check_type_rule(node);
    require(!monadic_ || node.effects().ordered().empty() || !node.tokens().empty(), node, "has effects but no token");
  }

  void require_fit(Node node, Type wanted, Type given, const char* what) {
    if (!includes(wanted, given)) require(false, node, "has ", given, " for ", what, ", which must be ", wanted);
  }

  /// Functions with several callers share a result slot, which is then wider than what each caller gets from it.
  void require_fit(Node node, Type wanted, Node given, const char* what) {
    if (!given.is(ops::slot) || !includes(given.type(), wanted)) require_fit(node, wanted, given.type(), what);
  }

  void check_structural(Node node) {
    if (node.is(ops::update_state))
      return require(node.is_token() && node.operand(0).is_token(), node, "needs a token");
    Application application = node.application();
    module_.infer(application);
    if (node.is(ops::assign)) {
      require(node.operand(0).is(ops::slot), node, "needs a slot");
      require_fit(node, node.operand(0).type(), node.operand(1), "the value");
    }
  }

  void check_type_rule(Node node) {
    Application application = node.application();
    module_.infer(application);
    if (can_agree(node.type(), application.result)) return;
    require(false, node, "has the type ", node.type(), ", but its operands give ", application.result);
  }

  void check_call(Node call) {
    const Node callee = call.operand(0);
    if (first_order_) {
      const Range<Node> targets = callee.is(ops::switch_) ? callee.inputs().drop(1) : call.operands().take(1);
      require(std::all_of(targets.begin(), targets.end(), is_plain_function), call,
              "has a callee that is not a constant");
    }
    for (const Type target : callee.type().alternatives()) {
      if (!target.is(Kind::Function)) return require(false, call, "has a callee of type ", target);
      Types arguments = target.children();
      for (const Node argument : call.inputs().drop(1)) arguments.push_back(argument.type());
      const Function function = target.function();
      const size_t wanted = count_inputs(function.parameters());
      if (arguments.size() != wanted || call.tokens().size() < function.parameters().size() - wanted) {
        return require(false, call, "has the wrong number of arguments for @", function.name());
      }
      for (size_t i = 0; i < wanted; ++i) require_fit(call, function.parameter(i).type(), arguments[i], "an argument");
      require_fit(call, call.type(), function.result_type(), "the callee's result");
    }
  }

  void check_effects_reach_result(Function function) {
    for (Node node = function.terminator(); node; node = node.previous()) {
      const bool needed = !node.next() || needed_[node] != 0;
      require(needed || node.effects().ordered().empty() || !node.effects().observable(), node,
              "has an effect that the function's result does not wait for");
      if (!needed) continue;
      for (const Node operand : node.operands()) needed_[operand] = 1;
    }
  }

  void check_labels(Function function) {
    std::unordered_set<Attr> set;
    const Nodes body = function.body();
    for (const Node node : body) {
      if (!node.is(ops::label_set)) continue;
      require(node.attr("label").kind() == GRAFT_ATTR_INTEGER, node, "has no label");
      require(set.insert(node.attr("label")).second, node, "sets a label twice");
    }
    for (const Node node : body) {
      if (node.is(ops::label_goto)) require(set.contains(node.attr("label")), node, "jumps to a label that is not set");
      if (!node.is(ops::label_switch)) continue;
      for (const Attr label : node.attr("labels").items())
        require(set.contains(label), node, "jumps to a label that is not set");
    }
  }

  Module module_;
  bool thorough_;
  bool typed_;
  bool monadic_;
  bool first_order_;
  bool ordered_;
  bool labels_;
  SideTable<Node, uint32_t> owner_;
  SideTable<Node, uint8_t> needed_;
  std::vector<Violation> violations_;
};

}  // namespace

std::vector<Violation> verify(Module module, Rigour rigour) { return Verifier(module, rigour).run(); }

}  // namespace graft::host
