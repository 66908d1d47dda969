// The order on types: which includes which, and the least type that includes two.
//
// A join forgets values and dimensions that differ, and otherwise makes a union. So it is also the widening: any
// ascending chain of types of bounded depth is short.
#pragma once

#include "ir.hpp"

namespace graft {

/// Whether run-time values of the two types look alike from outside. The members of a union never do.
inline bool same_alternative(Type a, Type b) {
  const GraftTypeInfo& x = a.info();
  const GraftTypeInfo& y = b.info();
  if (x.kind != y.kind || x.dtype != y.dtype) return false;
  if (x.kind == GRAFT_KIND_LIST || x.kind == GRAFT_KIND_REF) return true;
  return a.rank() == b.rank() && x.name.id == y.name.id && x.fields.id == y.fields.id &&
         x.function.id == y.function.id && x.child_count == y.child_count;
}

/// The member of `type` that looks like `pattern`, or none.
inline Type find_alternative(Type type, Type pattern) {
  if (!type.is(Kind::Union)) return same_alternative(type, pattern) ? type : Type();
  for (const Type member : type.children()) {
    if (same_alternative(member, pattern)) return member;
  }
  return {};
}

/// The union of types that differ from outside.
inline Type union_of(Module module, const Types& members) {
  if (members.size() == 1) return members[0];
  return members.empty() ? module.never_type() : module.type(Kind::Union, {}, members);
}

/// Whether every value of `inner` is one of `outer`. `any` goes with everything, in both directions.
inline bool includes(Type outer, Type inner) {
  if (outer == inner || outer.is(Kind::Any) || inner.is(Kind::Any)) return true;
  if (inner.is(Kind::Union) || inner.is(Kind::Never)) {
    const Range<Type> members = inner.children();
    return std::all_of(members.begin(), members.end(), [&](Type member) { return includes(outer, member); });
  }
  outer = find_alternative(outer, inner);
  if (!outer || (outer.value() && outer.value() != inner.value())) return false;
  if (outer.is_tensor() && outer.is_mutable() != inner.is_mutable()) return false;
  if (outer.is_scalar() && is_symbol(outer.as_dim()) && outer.as_dim() != inner.as_dim()) return false;
  for (size_t axis = 0; axis < outer.rank(); ++axis) {
    if (outer.dims()[axis] != k_unknown_dim && outer.dims()[axis] != inner.dims()[axis]) return false;
  }
  for (size_t i = 0; i < outer.children().size(); ++i) {
    if (!includes(outer.child(i), inner.child(i))) return false;
  }
  return true;
}

/// `join_containers(a, b)` joins two lists or two references.
template <class JoinContainers>
Type join(Type a, Type b, const JoinContainers& join_containers) {
  if (a == b || b.is(Kind::Never) || a.is(Kind::Any)) return a;
  if (a.is(Kind::Never) || b.is(Kind::Any)) return b;
  if (a.is(Kind::Union) || b.is(Kind::Union) || !same_alternative(a, b)) {
    Types members = a.alternatives();
    for (const Type added : b.alternatives()) {
      const auto like =
          std::find_if(members.begin(), members.end(), [&](Type t) { return same_alternative(t, added); });
      if (like == members.end()) {
        members.push_back(added);
      } else {
        *like = join(*like, added, join_containers);
      }
    }
    return union_of(a.module(), members);
  }
  if (a.is(Kind::List) || a.is(Kind::Ref)) return join_containers(a, b);
  if (a.is_tensor()) {
    Dims dims = a.shape();
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] != b.dims()[axis]) dims[axis] = k_unknown_dim;
    }
    return a.with_dims(dims);
  }
  if (a.children().empty())
    return a.value() && a.value() == b.value() ? a.with_flag(GRAFT_TYPE_PINNED, false) : a.without_value();
  Types children;
  for (size_t i = 0; i < a.children().size(); ++i) children.push_back(join(a.child(i), b.child(i), join_containers));
  return a.with_children(children);
}

inline Type join(Type a, Type b) {
  return join(a, b, [](Type x, Type y) { return x.with_children({join(x.child(), y.child())}); });
}

/// Whether `test` holds for the type or for any type inside it.
template <class Test>
bool contains(Type type, const Test& test) {
  const Range<Type> children = type.children();
  return test(type) || std::any_of(children.begin(), children.end(), [&](Type t) { return contains(t, test); });
}

/// The type with `change` applied to each of its children.
template <class Change>
Type map_children(Type type, const Change& change) {
  if (type.children().empty()) return type;
  Types children;
  for (const Type child : type.children()) children.push_back(change(child));
  return type.with_children(children);
}

/// Whether values of the type may be counted objects.
inline bool is_counted(Type type) {
  if (!type.is(Kind::Union)) return type.kind() >= Kind::Any;
  const Range<Type> members = type.children();
  return std::any_of(members.begin(), members.end(), is_counted);
}

}  // namespace graft
