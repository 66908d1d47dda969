// Type rules of the structural operations. They accept operands that are not typed yet, and unions, by giving `any`.
#include "core/ir/structural_ops.hpp"

#include <graft/lattice.hpp>
#include <graft/plugin.hpp>

#include "core/ir/registry.hpp"

namespace graft::host {
namespace {

constexpr size_t k_many = SIZE_MAX;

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
    raise_error("IndexError", text(tuple.name() == "list" ? "list" : "tuple", " index out of range"));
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

Type infer_global(Application& application) {
  application.attr("name").string();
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
  // Until the specializer has seen every store, `never` only means that none is known so far.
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
  application.attr("error").string();
  expect(application, 0, application.operand(0).is(Kind::String), "a string");
  return infer_never(application);
}

Type infer_call_host(Application& application) {
  application.attr("name").string();
  return application.attr("result").type();
}

struct StructuralOp {
  const char* name;
  size_t least;
  size_t most;
  Effects effects;
  Type (*infer)(Application&);
  const char* help;
};

constexpr Effects k_change = effect::read | effect::write;

constexpr StructuralOp k_ops[] = {
    {"call", 1, k_many, effect::all, infer_call, "Calls a function value."},
    {"switch", 2, k_many, {}, infer_switch, "The value at an index."},
    {"partial", 1, k_many, {}, infer_partial, "Binds the leading arguments of a function."},
    {"tuple", 0, k_many, {}, infer_tuple, "A tuple or a record."},
    {"item", 2, 2, {}, infer_item, "An item of a tuple."},
    {"which", 1, 1, {}, infer_which, "The position of the member of a union that a value belongs to."},
    {"narrow", 1, 1, {}, infer_narrow, "A value as one member of its union."},
    {"ref", 0, 1, effect::allocate, infer_cell, "A new cell."},
    {"global", 0, 0, {}, infer_global, "The instance's cell of a name."},
    {"load", 1, 1, effect::read, infer_load, "The content of a cell or of a mutable tensor."},
    {"store", 2, 2, effect::write, infer_store, "Fills a cell."},
    {"is_set", 1, 1, effect::read, infer_is_set, "Whether a cell is filled."},
    {"array", 1, 1, effect::allocate, infer_array, "A new mutable tensor."},
    {"list", 0, k_many, effect::allocate, infer_list, "A new list."},
    {"list_length", 1, 1, {}, infer_list_length, "The length of a list."},
    {"list_get", 2, 2, {}, infer_list_get, "An element of a list."},
    {"list_set", 3, 3, k_change | effect::fail, infer_list_change, "Replaces an element of a list."},
    {"list_append", 2, 2, k_change, infer_list_change, "Adds an element to the end of a list."},
    {"list_insert", 3, 3, k_change, infer_list_change, "Adds an element before an index."},
    {"list_pop", 2, 2, k_change | effect::fail, infer_list_element, "Removes and returns an element of a list."},
    {"list_clear", 1, 1, effect::write, infer_list_change, "Empties a list."},
    {"raise", 1, 1, effect::fail, infer_raise, "Fails with one of Python's errors."},
    {"call_host", 0, k_many, effect::read | effect::io | effect::fail, infer_call_host, "Calls into the application."},
    {"update_state", 1, k_many, {}, infer_first, "The next token."},
    {"depend", 1, k_many, {}, infer_first, "A value, once tokens are ready."},
    {"share", 1, 1, effect::keep, infer_first, "One more reference to a value."},
    {"release", 1, k_many, effect::keep, infer_none, "Gives up values."},
    {"slot", 0, 0, effect::keep, infer_any, "A variable of the stream."},
    {"assign", 2, 2, effect::keep, infer_none, "Moves a value into a slot."},
    {"label_set", 0, 0, effect::keep, infer_none, "A place to jump to."},
    {"label_goto", 0, 0, effect::keep, infer_never, "Jumps."},
    {"label_switch", 1, 1, effect::keep, infer_never, "Jumps to one of several labels."},
    {"push", 0, k_many, effect::keep, infer_none, "Saves values on the recursion stack."},
    {"pop", 0, k_many, effect::keep, infer_none, "Restores values from the recursion stack."},
    {"return", 1, 1, effect::keep, infer_never, "Leaves the function."},
};

void define(const Plugin& plugin) {
  for (const StructuralOp& op : k_ops) {
    const auto infer = [&op](Application& application) {
      const size_t count = application.operands.size();
      if (count < op.least || count > op.most) refuse(text("'", op.name, "' cannot take ", count, " operands"));
      return op.infer(application);
    };
    plugin.add_op({.name = op.name, .help = op.help, .effects = op.effects, .infer = infer});
  }
}

}  // namespace

GraftStatus define_structural_ops(GraftRegistry* registry) {
  return Plugin::load(registry, k_host, GRAFT_VERSION, define);
}

}  // namespace graft::host
