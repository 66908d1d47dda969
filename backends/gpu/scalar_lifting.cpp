// Keeps the scalars that a device computes there, as tensors of rank 0. A scalar lives on the host, which would wait
// for it.
//
//   %1 = reduce{kind = "sum"}(%0, 0) : f32[]          %1 = reduce{kind = "sum"}(%0, 0) : f32[]
//   %2 = to_scalar(%1) : f32                    =>    %3 = sqrt(%1) : f32[]
//   %3 = sqrt(%2) : f32                               %4 = divide(%0, %3) : f32[?]
//   %4 = divide(%0, %3) : f32[?]
//
// The tensor is the scalar's *twin*. A parameter becomes one too if all its calls have a twin for it, apart from those
// that start its loop; so does the result of a function that calls no other. That covers `total += loss`. A scalar that
// only enters a loop stays one, since the loop may use it on the host in each turn.
#include <graft/analysis/loops.hpp>
#include <graft/flow.hpp>
#include <graft/lattice.hpp>
#include <graft/members.hpp>
#include <unordered_set>

#include "gpu.hpp"

namespace graft::gpu {
namespace {

/// The type without a known value, or a union's one NumPy scalar, if that is a float. The twin has a tensor there.
Type liftable_part(Type type) {
  Type found;
  for (const Type member : type.alternatives()) {
    if (member.is_tensor() || (found && member.is(Kind::Scalar))) return {};
    if (member.is(Kind::Scalar) || (member == type && type.is_scalar())) found = member;
  }
  return found && is_float(found.dtype()) ? type.module().type(found.kind(), found.dtype()) : Type();
}

Type with_tensor_for(Type part, Type member) {
  return same_alternative(member, part) ? part.module().tensor_type(part.dtype(), {}) : member;
}

Type twin_type(Type type) {
  Type lifted = type.module().never_type();
  for (const Type member : type.alternatives()) lifted = join(lifted, with_tensor_for(liftable_part(type), member));
  return lifted;
}

Node to_scalar(const Builder& builder, Node tensor, Type part) {
  return builder.apply(ops::to_scalar, {tensor}, {{ops::to_scalar.python, part.is(Kind::Number)}});
}

class ScalarLifter {
 public:
  ScalarLifter(Module module, Attr backend) : module_(module), backend_(backend), groups_(signature_groups(module)) {
    for (const SignatureGroup& group : groups_) {
      for (const Function function : group.functions) group_of_[function] = &group;
    }
    survey_loops();
  }

  void run() {
    std::vector<Function> functions = module_.functions();
    std::erase_if(functions, [](Function function) { return static_cast<bool>(function.attr("kernel")); });
    for (pending_ = functions; !pending_.empty(); module_.poll()) {
      const Function next = pending_.back();
      pending_.pop_back();
      for (const Node node : next.body()) visit(node);
      if (twins_.contains(next.result())) try_result(*group_of_.at(next));
    }
    for (const Handover& handover : handovers_) hand_over(handover);
    for (const Function function : functions) tidy(function);
  }

 private:
  /// An operand that must now be a twin.
  struct Handover {
    Node user;
    size_t position;
    Type part;
  };

  void survey_loops() {
    const ControlFlow flow(module_);
    const Blocks& blocks = flow.blocks();
    for (const Loop& loop : find_loops(module_, blocks)) {
      std::unordered_set<Function> inside;
      for (const size_t block : loop.blocks) inside.insert(blocks[block].function);
      for (const Node call : group_of_.at(blocks[loop.header].function)->calls) {
        if (!inside.contains(call.function())) loop_entries_.insert(call);
      }
    }
    Flow classes(module_);
    std::unordered_map<FlowClass, Nodes> writes;
    std::unordered_set<FlowClass> read;
    for (const BasicBlock& block : blocks) {
      for (const Node step : block.hot ? block.steps : Nodes()) {
        if (step.is(ops::read_element)) read.insert(classes.of(step.operand(0)));
        if (step.is(ops::write_element)) writes[classes.of(step.operand(0))].push_back(step);
      }
    }
    // The whole array would move back and forth if the host touched it too.
    for (const auto& [target, steps] : writes) {
      if (steps.size() == 1 && !read.contains(target)) lone_writes_.insert(steps[0]);
    }
  }

  // Within a function

  bool is_on_device(Node node) const {
    return node.is_application() && module_.objection(backend_, node.application()).empty();
  }

  /// Puts its twin in the place of each scalar that has one.
  bool lift(Nodes& operands) const {
    bool changed = false;
    for (Node& operand : operands) {
      if (!twins_.contains(operand)) continue;
      operand = twins_.at(operand);
      changed = true;
    }
    return changed;
  }

  void visit(Node node) {
    if (twins_.contains(node)) return;
    if (node.is(ops::call) && is_direct_callee(node.operand(ops::call.callee)))
      return try_parameters(*group_of_.at(targets_of(node)[0]), node);
    Nodes operands = node.operands();
    const bool has_twins = lift(operands);
    if (node.is(ops::to_scalar) && node.effects().empty()) follow_conversion(node, operands[0], has_twins);
    if (!has_twins) return;
    const Builder builder = Builder::before(node);
    if (node.is(ops::which, ops::narrow)) follow_member(node, operands[0]);
    if (node.exists() && lone_writes_.erase(node) != 0 && operands.size() == 3 && twins_.contains(node.operand(1)) &&
        !twins_.contains(node.operand(2))) {
      builder.apply(ops::write,
                    {builder.apply(ops::index, {operands[0], builder.integer(0), operands[2]}), operands[1]});
      node.erase();
    }
    if (!node.exists() || !node.op().has(GRAFT_OP_ELEMENTWISE)) return;
    if (node.type().is_tensor()) {
      if (is_on_device(node)) node.set_operands(operands);
    } else if (node.effects().empty()) {
      const Node made = builder.apply(node.op(), operands, node.attrs());
      made_.insert(made);
      if (is_on_device(made)) twins_.emplace(node, made);
    }
  }

  void follow_conversion(Node node, Node source, bool is_twin) {
    const Type type = source.type();
    if (type.is_tensor() && type.rank() == 0 && type.dtype() == node.type().dtype() &&
        (is_twin || is_on_device(source)))
      twins_.emplace(node, source);
  }

  /// For a `which` or a `narrow` of a union that has a twin.
  void follow_member(Node node, Node twin) {
    const Type part = liftable_part(node.operand(0).type());
    const Type named = node.attr("type").type();
    if (!twin.type().is(Kind::Union) || named.is(Kind::Union)) return;
    Types members = node.is(ops::which) ? Types(named.children()) : Types{named};
    for (Type& member : members) member = with_tensor_for(part, member);
    node.set_operands({twin});
    node.set_attrs(node.attrs().with("type", node.is(ops::which) ? module_.tuple_type(members) : members[0]));
    if (node.is(ops::narrow) && members[0] != named) make_twin(node);
  }

  /// Turns the node into a twin. Its users get the old value, which for a union is a `narrow` until `tidy` converts it.
  void make_twin(Node node) {
    const Type old = node.type();
    const Nodes users = node.users();
    node.set_type(twin_type(old));
    const Builder builder = Builder::after(node);
    const Node scalar = old.is(Kind::Union)
                            ? builder.create(ops::narrow, {node}, module_.dict({{ops::narrow.type, old}}), old)
                            : to_scalar(builder, node, old);
    for (const Node user : users) {
      Nodes operands = user.operands();
      std::ranges::replace(operands, node, scalar);
      user.set_operands(operands);
    }
    twins_.emplace(scalar, node);
    pending_.push_back(node.function());
  }

  // Between functions

  bool has_twin(Node value, Type part) const { return twins_.contains(value) && liftable_part(value.type()) == part; }

  void try_parameters(const SignatureGroup& group, Node call) {
    for (size_t position = ops::call.arguments; position < call.operands().size() && !group.is_open; ++position) {
      const Type part = liftable_part(call.operand(position).type());
      if (!part || !twins_.contains(call.operand(position)) || loop_entries_.contains(call)) continue;
      const auto parameter_of = [&](Function function) { return function.parameter(position - ops::call.arguments); };
      const auto passes_twin = [&](Node each) {
        return loop_entries_.contains(each) || has_twin(each.operand(position), part);
      };
      const auto takes_part = [&](Function function) { return liftable_part(parameter_of(function).type()) == part; };
      if (!std::ranges::all_of(group.functions, takes_part) || !std::ranges::all_of(group.calls, passes_twin)) continue;
      for (const Function function : group.functions) make_twin(parameter_of(function));
      for (const Node each : group.calls) handovers_.push_back({each, position, part});
    }
  }

  void try_result(const SignatureGroup& group) {
    const Type part = liftable_part(group.functions[0].result_type());
    const auto gives_twin = [&](Function function) {
      return liftable_part(function.result_type()) == part && has_twin(function.result(), part) &&
             std::ranges::none_of(function.body(), [](Node node) { return node.is(ops::call); });
    };
    const auto takes_part = [&](Node call) { return liftable_part(call.type()) == part; };
    if (group.is_open || !part || !std::ranges::all_of(group.functions, gives_twin) ||
        !std::ranges::all_of(group.calls, takes_part))
      return;
    for (const Function function : group.functions) {
      function.set_result_type(twin_type(function.result_type()));
      handovers_.push_back({function.terminator(), 0, part});
    }
    for (const Node call : group.calls) make_twin(call);
  }

  void hand_over(const Handover& handover) const {
    const auto& [user, position, part] = handover;
    const Node value = user.operand(position);
    Type type = module_.never_type();
    for (const Type member : value.type().alternatives()) type = join(type, with_tensor_for(part, member));
    const auto convert = [&](const Builder& builder, Node member) {
      return same_alternative(member.type(), handover.part) ? builder.apply(ops::to_tensor, {member}) : member;
    };
    if (type != value.type())
      user.set_operand(position, has_twin(value, part) ? twins_.at(value)
                                                       : map_members(Builder::before(user), value, type, convert));
  }

  void tidy(Function function) const {
    const Nodes body = function.body();
    for (const Node node : Nodes(body.rbegin(), body.rend())) {
      if (node.use_count() == 0 && (twins_.contains(node) || made_.contains(node))) {
        node.erase();
      } else if (twins_.contains(node) && node.type().is(Kind::Union)) {
        const auto convert = [part = liftable_part(node.type())](const Builder& builder, Node member) {
          return member.type().is_tensor() ? to_scalar(builder, member, part) : member;
        };
        node.replace(map_members(Builder::before(node), node.operand(0), node.type(), convert));
      }
    }
  }

  Module module_;
  Attr backend_;
  std::vector<SignatureGroup> groups_;
  std::unordered_map<Function, const SignatureGroup*> group_of_;
  std::unordered_set<Node> loop_entries_;
  /// The `write_element` steps that are a loop's only use of their array's elements, as in `losses[i] = loss`.
  std::unordered_set<Node> lone_writes_;
  std::unordered_map<Node, Node> twins_;
  std::unordered_set<Node> made_;
  std::vector<Handover> handovers_;
  std::vector<Function> pending_;
};

}  // namespace

void lift_scalars(Module module, Attr backend) { ScalarLifter(module, backend).run(); }

}  // namespace graft::gpu
