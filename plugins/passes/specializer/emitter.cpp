#include "emitter.hpp"

#include <graft/ops.hpp>

#include <unordered_set>

namespace graft::specializer {
namespace {

constexpr size_t k_max_callers = 16;

/// Without the number that made it unique.
std::string stem_of(std::string_view name) {
  const size_t dot = name.find_last_not_of("0123456789");
  return std::string(dot != std::string_view::npos && dot > 0 && name[dot] == '.' ? name.substr(0, dot) : name);
}

Error with_callers(Error error, const Activation* activation) {
  for (; activation->parent != nullptr && error.callers.size() < k_max_callers; activation = activation->parent) {
    if (!activation->is_inline && activation->call_location) error.callers.push_back(activation->call_location);
  }
  return error;
}

/// Whether a union has been split on the way from the program's own code. Library code that recurses has shared copies.
bool is_one_case(const Activation* activation) {
  for (; activation != nullptr; activation = activation->parent) {
    if (activation->cases > 1) return true;
    if (!activation->is_inline && !activation->entry->body->function.attr("library")) break;
  }
  return false;
}

/// Whether it serves one member of a union, for another member of which the same operation gives a result.
bool has_working_sibling(const Activation* activation) {
  for (; activation->is_inline; activation = activation->parent) {
    if (activation->cases > activation->parent->cases && !activation->result.is(Kind::Never)) return true;
  }
  return false;
}

class Emitter {
 public:
  Emitter(Module module, Analysis& analysis) : module_(module), analysis_(analysis), heap_(analysis.heap()) {}

  void run(const std::vector<Context*>& roots, const std::unordered_set<Function>& kept) {
    std::vector<Function> originals = module_.functions();
    for (const Context* root : roots) function_for(*root).set_attrs(root->body->function.attrs());
    for (size_t i = 0; i < order_.size(); ++i) {
      const Function function = function_for(*order_[i]);
      // In a model, what is certain to fail whenever it runs is a fault of the model.
      refuses_failures_ = i < roots.size() && module_.attr("unordered_failures").boolean(false);
      function.set_result(emit_body(Builder(function), *order_[i], function.parameters()));
    }
    if (certain_failure_) throw std::move(*certain_failure_);
    std::vector<std::string> stems;
    for (const Context* context : order_) stems.push_back(stem_of(context->body->function.name()));
    if (!kept.empty()) take_over_calls(roots);
    std::erase_if(originals, [&](Function function) { return kept.contains(function); });
    module_.erase(originals);
    std::unordered_map<std::string, size_t> counts;
    for (size_t i = 0; i < order_.size(); ++i) {
      const size_t count = counts[stems[i]]++;
      function_for(*order_[i]).set_name(count == 0 ? stems[i] : text(stems[i], '.', count));
    }
    if (kept.empty()) drop_unread_globals();
  }

 private:
  void take_over_calls(const std::vector<Context*>& roots) {
    for (const Context* context : order_) {
      for (const Node node : function_for(*context).body()) {
        if (node.is(ops::global))
          refuse("a function that uses a global gets its types only with the whole module", {}, node.location());
      }
    }
    for (const Context* root : roots) root->body->function.value().replace_uses(function_for(*root).value());
  }

  Function function_for(const Context& context) {
    if (context.number >= functions_.size()) functions_.resize(context.number + 1);
    Function& function = functions_[context.number];
    if (function) return function;
    function = module_.create_function("copy");
    const Function original = context.body->function;
    const auto lower = [&](Type type) { return original.is_root() ? heap_.spelled_out(type) : heap_.lowered(type); };
    for (uint32_t i = 0; i < context.body->parameter_count; ++i) {
      const Node parameter = function.add_parameter(lower(context.types[i]));
      if (original.is_root()) parameter.set_location(original.parameter(i).location());
    }
    function.set_result_type(lower(context.activation->result));
    function.set_effects(effect::all);
    if (&context != context.activation->entry) function.set_attr("block", original.attr("block"));
    order_.push_back(&context);
    return function;
  }

  /// The node, or a constant if the analysis knows its value.
  Node value_of(Node node, Type type) {
    const Type lowered = heap_.lowered(type);
    return lowered.is_known() ? module_.constant(lowered) : node;
  }

  /// Returns the result.
  Node emit_body(const Builder& outer, const Context& context, const Nodes& arguments) {
    const Body& body = *context.body;
    Nodes values;
    values.reserve(body.users.size());
    for (const Node argument : arguments) values.push_back(value_of(argument, context.types[values.size()]));
    for (uint32_t index = 0;; ++index) {
      const Site site{const_cast<Context*>(&context), index};
      const Builder builder = outer.at(location_of(site));
      const Body::Step& step = body.steps[index];
      const StepState& state = context.steps[index];
      if (state.details && state.details->error) return emit_error(builder, *state.details->error, *context.activation);
      Nodes operands;
      operands.reserve(step.operands.size());
      for (const uint32_t slot : std::span(step.operands).first(step.form == Form::Branch ? 1 : step.operands.size())) {
        operands.push_back(slot < values.size() ? values[slot] : value_of({}, context.type_in(slot)));
      }
      if (step.form == Form::Return) return operands[0];
      const Node node = emit_step(builder, site, std::move(operands));
      if (node.type().is(Kind::Never) || index == context.reached) {
        // Ending here would make it a tail call, and endless recursion an endless loop.
        const bool must_nest = node.is(ops::call) && !body.is_tail(index);
        return must_nest ? builder.raise("SystemError", "a call that cannot return has returned") : node;
      }
      // A tail call stays one, even where its result is known.
      if (body.is_tail(index) && node.is(ops::call) && node.next() == builder.position()) {
        const auto& ending = context.steps.back().details;
        return ending && ending->error ? emit_error(builder, *ending->error, *context.activation) : node;
      }
      values.push_back(step.form == Form::Branch ? node : value_of(node, context.types[values.size()]));
    }
  }

  bool depends_on_union(const Activation* activation) {
    for (; activation->is_inline; activation = activation->parent) {
      const auto parameters = std::span(activation->entry->types).first(activation->entry->body->parameter_count);
      if (std::ranges::any_of(parameters, [&](Type type) { return heap_.traits(type).has_unions; })) return true;
    }
    return false;
  }

  Node emit_error(const Builder& builder, const Error& error, const Activation& activation) {
    const bool raises =
        error.kind == ErrorKind::Raised
            ? !refuses_failures_
            : error.kind == ErrorKind::Type && (is_one_case(&activation) || module_.attr("raises_type_errors"));
    if (raises) return builder.raise(error.name, error.message);
    // Unrelated values share the type of their container or box, so this member of a union may well never get here.
    if (error.kind == ErrorKind::Refused &&
        (has_working_sibling(&activation) || (heap_.has_boxes() && depends_on_union(&activation))))
      return builder.raise("NotImplementedError", error.message);
    Error refusal = with_callers(error, &activation);
    if (refusal.kind != ErrorKind::Raised) throw std::move(refusal);
    // It may only follow from a refusal in a function that was called before, and that is emitted later.
    refusal.kind = ErrorKind::Refused;
    if (!certain_failure_) certain_failure_ = std::move(refusal);
    return builder.raise(error.name, error.message);
  }

  Node emit_step(const Builder& builder, Site site, Nodes operands) {
    const Context& context = *site.context;
    const Body::Step& step = context.body->steps[site.step];
    const StepState& state = context.steps[site.step];
    if (state.leaf.id != 0) return emit_leaf(builder, {module_.raw(), state.leaf}, operands);
    if (state.details && !state.details->targets.empty()) return emit_call(builder, site, std::move(operands));
    const Type type = heap_.lowered(context.types[context.body->slot_of(site.step)]);
    Op op = step.node.op();
    Attr attrs = step.node.attrs();
    switch (step.form) {
      case Form::Branch: return operands[0];
      case Form::Other: return create(builder, op, operands, attrs, type, state.effects | marks_of(step.node));
      case Form::Switch:
        if (const auto index = operands[0].type().integer()) return operands[static_cast<size_t>(*index) + 1];
        break;
      case Form::Partial: operands = unpacked_closure(builder, site, operands); [[fallthrough]];
      case Form::NewList:
        if (type.is(Kind::Tuple)) {
          op = module_.op(ops::tuple);
          attrs = module_.dict({{"name", type.name()}});
        } else {
          attrs = module_.dict({{"element", type.child()}});
        }
        break;
      case Form::Item:
        op = operands[0].type().is(Kind::List) ? module_.op(ops::list_get) : module_.op(ops::item);
        break;
      case Form::Which: attrs = module_.dict({{"type", lowered_members(step, context)}}); break;
      case Form::Narrow:
        if (!operands[0].type().is(Kind::Union)) return operands[0];
        attrs = module_.dict({{"type", type}});
        break;
      case Form::Load:
        if (!context.activation->in_initializer && operands[0].is(ops::global) &&
            operands[0].attr("definite").boolean(false))
          attrs = {};
        break;
      default: break;
    }
    return create(builder, op, operands, attrs, type, structural_effects(op, operands, attrs));
  }

  static Effects marks_of(Node node) { return node.effects() & (effect::keep | effect::unordered); }

  Effects structural_effects(Op op, const Nodes& operands, Attr attrs) const {
    Application application{op, attrs};
    for (const Node operand : operands) application.operands.push_back(operand.type());
    module_.infer(application);
    return application.effects;
  }

  Node create(const Builder& builder, Op op, const Nodes& operands, Attr attrs, Type type, Effects effects) const {
    if (effects.empty() && op.has(GRAFT_OP_CHECK)) return operands[0];
    if ((effects - effect::read).empty() && type.is_known()) return module_.constant(type);
    return builder.create(op, operands, attrs, type, effects);
  }

  /// The operands of a `partial` with the callee replaced by its bound arguments.
  Nodes unpacked_closure(const Builder& builder, Site site, const Nodes& operands) {
    const Type closure = heap_.opened(site.context->type_in(site.context->body->steps[site.step].operands[0]), {});
    Nodes all;
    for (size_t i = 0; i < operands[0].type().children().size(); ++i) {
      const auto position = static_cast<int64_t>(i);
      all.push_back(operands[0].type().child(i).is(Kind::Any)
                        ? create(builder, module_.op(ops::item), {operands[0], builder.integer(position)}, {},
                                 heap_.lowered(closure.child(i)), {})
                        : builder.item(operands[0], position));
    }
    all.insert(all.end(), operands.begin() + 1, operands.end());
    return all;
  }

  Type lowered_members(const Body::Step& which, const Context& context) {
    Types members;
    for (const Type pattern : which.node.attr("type").type().children()) {
      const Type member = analysis_.member_like(context.type_in(which.operands[0]), pattern);
      members.push_back(member ? heap_.lowered(member) : module_.never_type());
    }
    return module_.tuple_type(members);
  }

  Node emit_leaf(const Builder& builder, Function leaf, const Nodes& arguments) {
    const auto copy_of = [&](Node node) { return value_of(Node(module_.raw(), copies_[node]), node.type()); };
    for (size_t i = 0; i < arguments.size(); ++i) copies_[leaf.parameter(i)] = arguments[i].raw();
    for (Node node = leaf.first(); node != leaf.terminator(); node = node.next()) {
      Nodes operands = node.operands();
      for (Node& operand : operands) operand = copy_of(operand);
      const Node copy = create(builder, node.op(), operands, node.attrs(), heap_.lowered(node.type()), node.effects());
      copies_[node] = copy.raw();
    }
    return copy_of(leaf.result());
  }

  Node emit_call(const Builder& builder, Site site, Nodes operands) {
    const Body& body = *site.context->body;
    const Body::Step& step = body.steps[site.step];
    const std::vector<Context*>& targets = site.context->steps[site.step].details->targets;
    const Node index = operands.empty() ? Node() : operands[0];
    if (step.form == Form::Call && !site.context->type_in(step.operands[0]).is(Kind::Union)) {
      operands = unpacked_closure(builder, site, operands);
    }
    const Context& first = *targets[0];
    if (targets.size() == 1 && first.activation->is_inline && &first == first.activation->entry) {
      return emit_body(builder, first, operands);
    }
    Nodes choices;
    Type callee = module_.never_type();
    Type result = module_.never_type();
    for (const Context* target : targets) {
      choices.push_back(function_for(*target).value());
      callee = join(callee, choices.back().type());
      result = heap_.join(result, target->activation->result);
    }
    if (targets.size() > 1) {
      const bool in_range = index.type().dtype() == DType::Bool || index.is(ops::which);
      choices.insert(choices.begin(), index);
      choices = {builder.create(ops::switch_, choices, {}, callee, in_range ? Effects() : effect::fail)};
    }
    operands.insert(operands.begin(), choices[0]);
    return builder.create(ops::call, operands, {}, heap_.lowered(result), effect::all | marks_of(step.node));
  }

  /// Most globals hold functions and constants, whose loads have all been replaced.
  void drop_unread_globals() const {
    std::unordered_set<Attr> read;
    Nodes cells;
    for (const Function function : module_.functions()) {
      for (Node node = function.first(); node; node = node.next()) {
        if (node.is(ops::global)) cells.push_back(node);
      }
    }
    for (const Node cell : cells) {
      for (const Node user : cell.users()) {
        if (!user.is(ops::store) || user.operand(1) == cell) read.insert(cell.attr("name"));
      }
    }
    for (const Node cell : cells) {
      if (read.contains(cell.attr("name")) && cell.use_count() != 0) continue;
      for (const Node store : cell.users()) store.replace(module_.constant(module_.none_type()));
      cell.erase();
    }
  }

  Module module_;
  Analysis& analysis_;
  Heap& heap_;
  std::vector<Function> functions_;  // by context
  std::vector<const Context*> order_;
  SideTable<Node, GraftNode> copies_;
  bool refuses_failures_ = false;
  std::optional<Error> certain_failure_;
};

}  // namespace

void emit(Module module, Analysis& analysis, const std::vector<Context*>& roots,
          const std::unordered_set<Function>& kept) {
  Emitter(module, analysis).run(roots, kept);
}

}  // namespace graft::specializer
