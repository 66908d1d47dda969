// How a type shows in a value at run time.
#pragma once

#include "c/runtime.h"
#include "element.hpp"
#include "type.hpp"

namespace graft {

/// The first word of a GraftValue of this type: its kind and its element type.
inline int64_t tag_of(Type type) {
  const bool has_dtype = type.is_numeric() || type.is(Kind::DType);
  return static_cast<int64_t>(type.kind()) | (has_dtype ? static_cast<int64_t>(type.dtype()) << 32 : 0);
}

/// For a type that has only one value, which is no object: a known scalar, None or a dtype.
inline GraftValue plain_constant(Type known) {
  GraftValue value{known.info().kind, known.info().dtype, {0}};
  if (!known.is_scalar()) return value;
  is_float(known.dtype()) ? write_real(known.dtype(), &value.as, known.value().real())
                          : write_integer(known.dtype(), &value.as, known.value().integer());
  return value;
}

}  // namespace graft
