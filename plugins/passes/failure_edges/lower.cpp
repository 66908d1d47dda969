// `lower-failures` turns catching into plain branches, so that no later pass and no backend has to know of it.
//
//   %1 = catch_point()                              %1 = call(@body, %0)
//   %2 = switch(%1, @body, @handler)
//   %3 = call(%2, %0)                         =>    function @body(%0) {
//                                                     %1 = call(@parse.catching, %0) : union<int, opaque<"failure">>
//   function @body(%0) {                              ... on a failure: call(@handler, %0)
//     %1 = call(@parse, %0) : int                     ... otherwise the rest of @body
//
// A function that is called where its failure may be caught gets a second version, which returns the failure. All other
// code stays as it is, and so does each node whose errors no handler of the program names.
#include <graft/calls.hpp>
#include <graft/clone.hpp>
#include <graft/lattice.hpp>
#include <unordered_set>

#include "failures.hpp"

namespace graft::failures {
namespace {

class Lowering {
 public:
  explicit Lowering(Module module) : module_(module), caught_(module.attr(ops::k_caught_errors)) {}

  void run(const Nodes& catch_points) {
    for (const Function function : module_.functions()) expand_compounds(function);
    for (const Function function : module_.functions()) {
      has_read_only_views_ = has_read_only_views_ || std::ranges::any_of(function.body(), [](Node node) {
                               return node.is(ops::broadcast, ops::diagonal) && node.type().is_mutable();
                             });
    }
    find_failing_functions();
    std::vector<Edge> edges;
    std::vector<Function> bodies;
    for (const Node point : catch_points) {
      const Node choice = point.users().at(0);
      const Function body = choice.operand(1).type().function();
      // A block that several points protect has one handler.
      if (std::exchange(is_protected_[body], 1) == 0) {
        bodies.push_back(body);
        edges.push_back({choice.operand(2).type().function(), body.parameters()});
      }
      choice.replace(body.value());
      point.erase();
    }
    for (size_t i = 0; i < bodies.size(); ++i) add_edges(bodies[i], edges[i]);
    for (size_t next = 0; next < unwritten_.size(); ++next) write_catching_version(unwritten_[next]);
  }

 private:
  bool catches(std::string_view error) const { return caught_[ops::k_any_error] || caught_[bare_name(error)]; }

  bool catches_errors_of_kernels() const {
    return std::ranges::any_of(caught_.entries(), [](const auto& entry) {
      return entry.first != "StopIteration" && entry.first != "AssertionError";
    });
  }

  bool may_be_read_only(Node node) const {
    return has_read_only_views_ && node.is(ops::write_element) && catches("ValueError");
  }

  /// Whether a handler may catch a failure of the node itself.
  bool fails(Node node) const {
    if (may_be_read_only(node) && is_guarded_[node] == 0) return true;
    if (node.is(ops::throw_, ops::raise_again)) return true;
    if (!node.effects().has(effect::fail) || is_guarded_[node] != 0) return false;
    // The last two report limits of graft.
    if (node.is(ops::call, ops::switch_, ops::attempt, ops::check_overflow, ops::require_pythons_words)) return false;
    if (node.is(ops::raise, ops::check, ops::load)) {
      const std::string_view error = node.attr("error").string("ValueError");
      const Attr message = node.is(ops::raise) ? node.operand(0).type().value() : node.attr("message");
      return catches(error) && !is_limit_of_graft(error, message.string(""));
    }
    if (node.is(ops::check_nonzero)) return catches("ZeroDivisionError");
    if (node.is(ops::item, ops::list_get, ops::list_set, ops::list_pop, ops::read_element, ops::write_element,
                ops::index)) {
      return catches("IndexError");
    }
    return node.op().has(GRAFT_OP_ELEMENTWISE) ? catches("ValueError") : catches_errors_of_kernels();
  }

  bool calls_failing_function(Node node) const {
    return node.is(ops::call) && is_guarded_[node] == 0 &&
           std::ranges::any_of(targets_of(node), [&](Function target) { return may_fail_[target] != 0; });
  }

  /// An `attempt` needs a kernel for its operation.
  void expand_compounds(Function function) const {
    const auto has_kernel = [&](Node node) {
      return std::ranges::any_of(module_.backends(),
                                 [&](Attr backend) { return module_.objection(backend, node.application()).empty(); });
    };
    for (Node node = function.first(); node; node = node.next()) {
      while (node.op().has(GRAFT_OP_EXPANDS) && fails(node) && !has_kernel(node)) {
        const Node previous = node.previous();
        const Location location = node.location();
        node.replace(expand_here(Builder::before(node).at(location), node.op(), node.operands(), node.attrs()));
        node = previous ? previous.next() : function.first();
      }
    }
  }

  void find_failing_functions() {
    std::vector<Function> work = module_.functions();
    std::erase_if(work, [&](Function function) {
      return std::ranges::none_of(function.body(), [&](Node node) { return fails(node); });
    });
    for (const Function function : work) may_fail_[function] = 1;
    while (!work.empty()) {
      const Function callee = work.back();
      work.pop_back();
      for (const Node user : callee.value().users()) {
        if (std::exchange(may_fail_[user.function()], 1) == 0) work.push_back(user.function());
      }
    }
  }

  Function catching_version(Function function) {
    Function& version = catching_[function];
    if (version) return version;
    version = function_like(function, ".catching");
    version.set_result_type(join(function.result_type(), failure_type(module_)));
    unwritten_.push_back(function);
    return version;
  }

  /// The callee of a call, with the catching version of each target.
  Node catching_callee(Node call) {
    const Node callee = call.operand(ops::call.callee);
    if (!is_direct_callee(callee))
      refuse("a failure inside a closure cannot be caught here", "run 'lower-failures' right after 'specialize'",
             call.location());
    if (callee.is_constant()) return catching_version(callee.type().function()).value();
    Nodes choices = callee.operands();
    Type type = module_.never_type();
    for (Node& choice : std::span(choices).subspan(1)) {
      choice = catching_version(choice.type().function()).value();
      type = join(type, choice.type());
    }
    return Builder::before(call).create(ops::switch_, choices, {}, type, callee.effects());
  }

  /// From the last node to the first, so that each node moves only once. The tail call of a block is a jump.
  void add_edges(Function function, const Edge& edge) {
    Nodes nodes = function.body();
    if (!nodes.empty() && nodes.back().is(ops::call) && is_tail(nodes.back())) nodes.pop_back();
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      const bool is_call = calls_failing_function(*node);
      if (!is_call && !fails(*node)) continue;
      if (node->is(ops::raise)) *node = as_throw(*node);
      const Node callee = is_call ? catching_callee(*node) : Node();
      is_guarded_[*node] = 1;
      // What follows may still fail in a later block, which the caller's handler must get.
      for (const Function made : add_edge(*node, edge, callee, !may_be_read_only(*node))) may_fail_[made] = 1;
    }
  }

  static Node as_throw(Node raise) {
    const Node thrown =
        Builder::before(raise).create(ops::throw_, raise.operands(), raise.attrs(), raise.type(), raise.effects());
    raise.replace(thrown);
    return thrown;
  }

  void write_catching_version(Function original) {
    module_.poll();
    const Function version = catching_[original];
    version.set_result(inline_body(Builder(version), original, version.parameters()));
    for (Node from = original.first(), to = version.first(); from; from = from.next(), to = to.next())
      is_guarded_[to] = is_guarded_[from];
    if (const Node last = version.result(); last.is(ops::call) && is_tail(last) && calls_failing_function(last)) {
      last.set_operand(ops::call.callee, catching_callee(last));
      last.set_type(join(last.type(), failure_type(module_)));
    }
    add_edges(version, {});
  }

  Module module_;
  Attr caught_;
  bool has_read_only_views_ = false;
  SideTable<Function, uint8_t> may_fail_;
  SideTable<Function, uint8_t> is_protected_;
  /// Nodes that only run once it is known that they succeed.
  SideTable<Node, uint8_t> is_guarded_;
  SideTable<Function, Function> catching_;
  std::vector<Function> unwritten_;
};

Nodes applications_of(Module module, const auto&... names) {
  Nodes found;
  for (const Function function : module.functions()) {
    for (Node node = function.first(); node; node = node.next()) {
      if (node.is(names...)) found.push_back(node);
    }
  }
  return found;
}

/// Replaces the operations that only this pass understands.
void finish(Module module) {
  for (const Node node : applications_of(module, ops::throw_, ops::caught)) {
    const Builder builder = Builder::before(node);
    if (node.is(ops::throw_)) {
      node.replace(builder.create(ops::raise, node.operands(), node.attrs(), node.type(), node.effects()));
      continue;
    }
    const Node cell = builder.create(ops::global, {}, module.dict({{ops::global.name, "caught failure"}}),
                                     module.ref_type(node.type()));
    node.replace(builder.apply(ops::load, {cell}));
  }
}

}  // namespace

Outcome lower_failures(Module module, Attr /*options*/) {
  if (!module.attr(ops::k_caught_errors)) return Outcome::Unchanged;
  Lowering(module).run(applications_of(module, ops::catch_point));
  finish(module);
  for (const Node choice : applications_of(module, ops::switch_)) {
    if (choice.use_count() == 0) choice.erase();
  }
  erase_unreachable_functions(module);
  module.set_attr(ops::k_caught_errors, Attr());
  module.set_attr(ops::k_origins, Attr());
  return Outcome::Changed;
}

}  // namespace graft::failures
