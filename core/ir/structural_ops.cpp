// Type rules of the structural operations. They accept operands that are not typed yet, and unions, by giving `any`.
#include "core/ir/structural_ops.hpp"

#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <graft/plugin.hpp>
#include <graft/records.hpp>

#include "core/ir/registry.hpp"

namespace graft::host {
namespace {

bool is_open(Type type) { return type.is(Kind::Any) || type.is(Kind::Union); }

bool has_untyped(const Application& application) {
  return std::any_of(application.operands.begin(), application.operands.end(), [](Type t) { return t.is(Kind::Any); });
}

void expect(const Application& application, size_t index, bool holds, const char* what) {
  if (holds || is_open(application.operand(index))) return;
  type_error(text("operand ", index, " of '", application.op.name(), "' must be ", what, ", not ",
                  application.operand(index)));
}

void expect_index(const Application& application, size_t index) {
  const Type type = application.operand(index);
  expect(application, index, type.is_scalar() && !is_float(type.dtype()), "an integer");
}

Type join_all(Module module, const Types& types) {
  Type joined = module.never_type();
  for (const Type type : types) joined = join(joined, type);
  return joined;
}

Type infer_any(Application& application) { return application.module().any_type(); }
Type infer_none(Application& application) { return application.module().none_type(); }
Type infer_never(Application& application) { return application.module().never_type(); }
Type infer_first(Application& application) { return application.operand(0); }

Type infer_call(Application& application) {
  Types results;
  for (const Type callee : application.operand(0).alternatives()) {
    expect(application, 0, callee.is(Kind::Function), "a function");
    results.push_back(callee.is(Kind::Function) ? callee.function().result_type() : application.module().any_type());
  }
  return join_all(application.module(), results);
}

Type infer_switch(Application& application) {
  expect_index(application, 0);
  const Types choices(application.operands.begin() + 1, application.operands.end());
  const Type index = application.operand(0);
  if (const auto known = index.integer()) {
    if (static_cast<uint64_t>(*known) >= choices.size()) raise_error("IndexError", "switch index out of range");
    return choices[static_cast<size_t>(*known)];
  }
  if (is_open(index)) return infer_any(application);
  application.may_fail(index.dtype() != DType::Bool || choices.size() < 2);
  return join_all(application.module(), choices);
}

Type infer_partial(Application& application) {
  if (has_untyped(application)) return infer_any(application);
  Types results;
  for (const Type callee : application.operand(0).alternatives()) {
    if (!callee.is(Kind::Function)) type_error(text("cannot bind arguments to ", callee));
    Types bound = callee.children();
    bound.insert(bound.end(), application.operands.begin() + 1, application.operands.end());
    results.push_back(callee.with_children(bound));
  }
  return join_all(application.module(), results);
}

Type infer_tuple(Application& application) {
  if (has_untyped(application)) return infer_any(application);
  const Attr name = application.attr("name");
  return name ? application.module().record_type(name.string(), application.attr("fields"), application.operands)
              : application.module().tuple_type(application.operands);
}

Type infer_item(Application& application) {
  const Type tuple = application.operand(0);
  expect(application, 0, tuple.is(Kind::Tuple) || tuple.is(Kind::Function), "a tuple");
  expect_index(application, 1);
  const auto count = static_cast<int64_t>(tuple.children().size());
  const auto index = application.operand(1).integer();
  if (is_open(tuple) || is_open(application.operand(1))) return infer_any(application);
  if (count == 0 || (index && (*index < -count || *index >= count))) {
    raise_error("IndexError", text(is_record(tuple, records::fixed_list) ? "list" : "tuple", " index out of range"));
  }
  if (index) return tuple.child(static_cast<size_t>(*index < 0 ? *index + count : *index));
  application.may_fail();
  return join_all(application.module(), tuple.children());
}

Type infer_which(Application& application) {
  const Range<Type> members = application.attr("type").type().children();
  for (size_t i = 0; i < members.size(); ++i) {
    if (same_alternative(members[i], application.operand(0)))
      return application.module().dim_type(static_cast<int64_t>(i));
  }
  return application.module().int_type();
}

Type infer_narrow(Application& application) {
  const Type pattern = application.attr("type").type();
  if (has_untyped(application)) return infer_any(application);
  const Type member = find_alternative(application.operand(0), pattern);
  return member ? member : pattern;
}

Type infer_cell(Application& application) { return application.module().ref_type(application.module().any_type()); }

Type infer_ref(Application& application) {
  if (application.operands.size() > 1) refuse("'ref' takes at most one operand");
  return infer_cell(application);
}

Type infer_load(Application& application) {
  const Type source = application.operand(0);
  if (source.is_tensor()) return source.with_flag(GRAFT_TYPE_MUTABLE, false);
  expect(application, 0, source.is(Kind::Ref), "a reference");
  application.may_fail(static_cast<bool>(application.attr("error")));
  return source.is(Kind::Ref) ? source.child() : infer_any(application);
}

Type infer_store(Application& application) {
  expect(application, 0, application.operand(0).is(Kind::Ref), "a reference");
  return infer_none(application);
}

Type infer_is_set(Application& application) {
  expect(application, 0, application.operand(0).is(Kind::Ref), "a reference");
  return application.module().bool_type();
}

Type infer_array(Application& application) {
  const Type source = application.operand(0);
  if (source.is(Kind::Any)) return source;
  Types arrays;
  for (const Type member : source.alternatives()) {
    if (!member.is_tensor()) type_error(text("'array' needs a tensor, not ", source));
    arrays.push_back(member.without_value().with_flag(GRAFT_TYPE_MUTABLE));
  }
  return union_of(application.module(), arrays);
}

Type infer_list(Application& application) {
  const Attr element = application.attr("element");
  if (!element || has_untyped(application)) return infer_any(application);
  return application.module().list_type(join(element.type(), join_all(application.module(), application.operands)));
}

/// A list, or the record that stands for one while it is unchanged.
Type list_operand(const Application& application) {
  const Type list = application.operand(0);
  expect(application, 0, list.is(Kind::List) || list.is(Kind::Tuple), "a list");
  return list;
}

Type infer_list_length(Application& application) {
  const Type list = list_operand(application);
  if (list.is(Kind::Tuple)) return application.module().dim_type(static_cast<int64_t>(list.children().size()));
  application.effects |= effect::read;
  return application.module().int_type();
}

Type infer_list_element(Application& application) {
  expect_index(application, 1);
  const Type list = list_operand(application);
  // Until the module is typed, `never` only means that none is known so far.
  return list.is(Kind::List) && !list.child().is(Kind::Never) ? list.child() : infer_any(application);
}

Type infer_list_get(Application& application) {
  if (list_operand(application).is(Kind::Tuple)) return infer_item(application);
  application.effects |= effect::read | effect::fail;
  return infer_list_element(application);
}

Type infer_list_change(Application& application) {
  list_operand(application);
  if (application.operands.size() == 3) expect_index(application, 1);
  return infer_none(application);
}

Type infer_raise(Application& application) {
  expect(application, 0, application.operand(0).is(Kind::String), "a string");
  return infer_never(application);
}

Type infer_call_host(Application& application) { return ops::call_host.result(application); }

struct StructuralOp {
  const OpDeclaration& declaration;
  Effects effects;
  Type (*infer)(Application&);
};

constexpr Effects k_change = effect::read | effect::write;

constexpr StructuralOp k_ops[] = {
    {ops::call, effect::all, infer_call},
    {ops::switch_, {}, infer_switch},
    {ops::partial, {}, infer_partial},
    {ops::tuple, {}, infer_tuple},
    {ops::item, {}, infer_item},
    {ops::which, {}, infer_which},
    {ops::narrow, {}, infer_narrow},
    {ops::ref, effect::allocate, infer_ref},
    {ops::global, {}, infer_cell},
    {ops::load, effect::read, infer_load},
    {ops::store, effect::write, infer_store},
    {ops::is_set, effect::read, infer_is_set},
    {ops::array, effect::allocate, infer_array},
    {ops::list, effect::allocate, infer_list},
    {ops::list_length, {}, infer_list_length},
    {ops::list_get, {}, infer_list_get},
    {ops::list_set, k_change | effect::fail, infer_list_change},
    {ops::list_append, k_change, infer_list_change},
    {ops::list_insert, k_change, infer_list_change},
    {ops::list_pop, k_change | effect::fail, infer_list_element},
    {ops::list_clear, effect::write, infer_list_change},
    {ops::raise, effect::fail, infer_raise},
    {ops::call_host, effect::read | effect::io | effect::fail, infer_call_host},
    {ops::update_state, {}, infer_first},
    {ops::depend, {}, infer_first},
    {ops::share, effect::keep, infer_first},
    {ops::release, effect::keep, infer_none},
    {ops::slot, effect::keep, infer_any},
    {ops::assign, effect::keep, infer_none},
    {ops::label_set, effect::keep, infer_none},
    {ops::label_goto, effect::keep, infer_never},
    {ops::label_switch, effect::keep, infer_never},
    {ops::push, effect::keep, infer_none},
    {ops::pop, effect::keep, infer_none},
    {ops::return_, effect::keep, infer_never},
};

void define(const Plugin& plugin) {
  for (const StructuralOp& op : k_ops) plugin.add_op(op.declaration, {.effects = op.effects, .infer = op.infer});
}

}  // namespace

GraftStatus define_structural_ops(GraftRegistry* registry) {
  return Plugin::load(registry, k_host, GRAFT_VERSION, define);
}

}  // namespace graft::host
