// Elementwise functions of strided, broadcast arrays of float or double.
//
// The output may be an input with the same strides, but may not overlap one otherwise.
#pragma once

#include "functions.hpp"
#include "strided_loop.hpp"

namespace graft::cpu {

template <typename T>
void map_unary(const UnaryFunction& function, Dimensions dimensions, Strided<const T> input, Strided<T> output,
               int threads);

/// output = activation(left `kind` right)
template <typename T>
void map_binary(BinaryKind kind, const UnaryFunction& activation, Dimensions dimensions, Strided<const T> left,
                Strided<const T> right, Strided<T> output, int threads);

}  // namespace graft::cpu
