// The choice of element types in NumPy's universal functions.
#pragma once

#include "emitter.hpp"

namespace graft::numpy {

/// The operands as NumPy scalars and arrays of the element type in which the function computes. `dtype` is the one that
/// the caller demands of the result, or Invalid.
Nodes convert_ufunc_inputs(const Emitter& emit, std::string_view name, Nodes inputs, DType dtype);

/// As apply_ufunc, with a demanded element type of the result.
Node apply_ufunc_in(const Emitter& emit, std::string_view name, const Nodes& inputs, DType dtype);

/// Raises NumPy's TypeError unless the rule "same_kind" allows the cast.
void require_same_kind(DType from, DType to);

/// Whether an argument `where` is the default, True.
inline bool is_everywhere(Node where) { return is_python_number(where) && where.type().integer() == 1; }

/// An argument `where` as bools. NumPy converts Python's values, but not its own.
Node as_mask(const Emitter& emit, Node where);

}  // namespace graft::numpy
