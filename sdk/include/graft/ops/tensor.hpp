// The primitive operations on numbers and tensors, which the plugin tensor_ops defines. docs/operations.md has the
// conventions that they share.
#pragma once

#include "../declaration.hpp"

namespace graft::ops {

// Elementwise

GRAFT_OP(add, "a + b; `or` on bools.", (a, b));
GRAFT_OP(subtract, "a - b.", (a, b));
GRAFT_OP(multiply, "a * b; `and` on bools.", (a, b));
GRAFT_OP(divide, "a / b; truncated on integers.", (a, b));
GRAFT_OP(floor_divide, "a // b.", (a, b));
GRAFT_OP(remainder, "a % b, with the sign of b.", (a, b));
GRAFT_OP(fmod, "The remainder with the sign of a.", (a, b));
GRAFT_OP(power, "a ** b.", (a, b));
GRAFT_OP(minimum, "The smaller operand; NaN if either is.", (a, b));
GRAFT_OP(maximum, "The larger operand; NaN if either is.", (a, b));
GRAFT_OP(atan2, "The angle of the point (b, a).", (a, b));
GRAFT_OP(copy_sign, "The magnitude of a with the sign bit of b, also of a zero or a NaN.", (a, b));
GRAFT_OP(bit_and, "a & b.", (a, b));
GRAFT_OP(bit_or, "a | b.", (a, b));
GRAFT_OP(bit_xor, "a ^ b.", (a, b));
GRAFT_OP(shift_left, "a << b; 0 past the width.", (a, b));
GRAFT_OP(shift_right, "a >> b; the sign past the width.", (a, b));
GRAFT_OP(equal, "a == b.", (a, b));
GRAFT_OP(not_equal, "a != b.", (a, b));
GRAFT_OP(less, "a < b.", (a, b));
GRAFT_OP(less_equal, "a <= b.", (a, b));
GRAFT_OP(greater, "a > b.", (a, b));
GRAFT_OP(greater_equal, "a >= b.", (a, b));
GRAFT_OP(negate, "-x.", (x));
GRAFT_OP(abs, "The magnitude.", (x));
GRAFT_OP(sign, "-1, 0 or 1; NaN stays.", (x));
GRAFT_OP(bit_not, "~x; `not` on bools.", (x));
GRAFT_OP(floor, "Rounds down.", (x));
GRAFT_OP(ceil, "Rounds up.", (x));
GRAFT_OP(trunc, "Rounds toward zero.", (x));
GRAFT_OP(round, "Rounds to nearest, ties to even.", (x));
GRAFT_OP(is_nan, "Whether it is NaN.", (x));
GRAFT_OP(is_inf, "Whether it is infinite.", (x));
GRAFT_OP(exp, "e ** x.", (x));
GRAFT_OP(expm1, "e ** x - 1, exact near zero.", (x));
GRAFT_OP(log, "The natural logarithm.", (x));
GRAFT_OP(log1p, "log(1 + x), exact near zero.", (x));
GRAFT_OP(log2, "The logarithm to base 2.", (x));
GRAFT_OP(log10, "The logarithm to base 10.", (x));
GRAFT_OP(sqrt, "The square root.", (x));
GRAFT_OP(sigmoid, "1 / (1 + e ** -x).", (x));
GRAFT_OP(erf, "The error function.", (x));
GRAFT_OP(sin, "The sine.", (x));
GRAFT_OP(cos, "The cosine.", (x));
GRAFT_OP(tan, "The tangent.", (x));
GRAFT_OP(asin, "The inverse sine.", (x));
GRAFT_OP(acos, "The inverse cosine.", (x));
GRAFT_OP(atan, "The inverse tangent.", (x));
GRAFT_OP(sinh, "The hyperbolic sine.", (x));
GRAFT_OP(cosh, "The hyperbolic cosine.", (x));
GRAFT_OP(tanh, "The hyperbolic tangent.", (x));
GRAFT_OP(asinh, "The inverse hyperbolic sine.", (x));
GRAFT_OP(acosh, "The inverse hyperbolic cosine.", (x));
GRAFT_OP(atanh, "The inverse hyperbolic tangent.", (x));
GRAFT_OP(select, "a where the condition holds, else b.", (condition, a, b));
GRAFT_OP(cast, "x in another element type.", (x), (dtype, required<DType>));

// Kinds and checks

GRAFT_OP(to_tensor, "A tensor of rank 0.", (scalar));
GRAFT_OP(to_scalar, "The only element, as a NumPy scalar or a Python number.", (x), (python, or_else(false)));
GRAFT_OP(check_overflow, "a, if the exact result of the operation fits in 64 bits. OverflowError otherwise.", (a, b),
         (operation, one_of("add subtract multiply floor_divide power shift_left")));
GRAFT_OP(check_nonzero, "x, if no element is zero. ZeroDivisionError otherwise.", (x),
         (message, or_else("division by zero")));
GRAFT_OP(check, "x, if the condition holds everywhere. That error otherwise.", (x, condition),
         (error, or_else("ValueError")), (message, or_else("")));
GRAFT_OP(dim, "The size of one axis, as a Python int.", (x, axis));
GRAFT_OP(shape, "The sizes of all axes, as a tensor.", (x));

// Views

GRAFT_OP(reshape,
         "The same elements in row-major order; one size may be -1. It copies where the strides allow no view.",
         (x, shape));
GRAFT_OP(transpose, "The axes in another order.", (x, axes));
GRAFT_OP(slice, "Python's slice along one axis; any of the last three may be None.", (x, axis, start, stop, step));
GRAFT_OP(index, "One position of an axis, without the axis.", (x, axis, position));
GRAFT_OP(broadcast, "x repeated to a shape; read-only.", (x, shape));
GRAFT_OP(expand_dims, "x with new axes of size 1.", (x, axes));
GRAFT_OP(squeeze, "x without these axes of size 1.", (x, axes));
GRAFT_OP(diagonal, "A diagonal of the last two axes; read-only.", (x, offset));

// New tensors

GRAFT_OP(copy, "A row-major copy.", (x));
GRAFT_OP(full, "One value everywhere.", (shape, value));
GRAFT_OP(iota, "0, 1, 2 and so on, as i64.", (count));
GRAFT_OP(pack, "A tensor of rank 1.", (), (scalars, rest));
GRAFT_OP(concat, "The tensors of a tuple or a list, joined along an axis.", (sequence, axis));
GRAFT_OP(stack, "The tensors of a tuple or a list, joined along a new axis.", (sequence, axis));
GRAFT_OP(pad, "x inside a border; a negative width crops.", (x, before, after, value));
GRAFT_OP(random, "Uniform in [0, 1) or standard normal, from the instance's seed.", (shape),
         (distribution, one_of("uniform normal")), (dtype, required<DType>));
GRAFT_OP(read_element, "One element, as a NumPy scalar.", (x), (indices, rest));
GRAFT_OP(gather, "The positions of one axis, as numpy.take.", (x, indices, axis));
GRAFT_OP(gather_elements, "One element for each index; the indices have the rank of x.", (x, indices, axis));
GRAFT_OP(gather_nd,
         "The parts at the coordinates in the last axis of the indices. Bools are a mask over the leading axes.",
         (x, indices));
GRAFT_OP(scatter_nd, "A copy in which the parts that gather_nd would read are updated, in order.",
         (x, indices, updates), (reduction, one_of("none add multiply minimum maximum")));
GRAFT_OP(nonzero, "The coordinates of the elements that are not zero, with one row per axis.", (x));
GRAFT_OP(sort, "Ascending and stable, with NaN last.", (x, axis));
GRAFT_OP(argsort, "The positions that sort x.", (x, axis));
GRAFT_OP(
    top_positions,
    "Where the largest or smallest elements are, the most extreme first. NaN is the largest; ties keep their order.",
    (x, axis, count), (largest, or_else(true)));
GRAFT_OP(search_sorted, "Where each value would be inserted.", (sorted, values), (right, or_else(false)));
GRAFT_OP(cumulate, "The running sum or product.", (x, axis), (kind, one_of("sum product")));
GRAFT_OP(reduce, "Combines the elements along these axes, in the type of x. No axes means no reduction.", (x, axes),
         (kind, one_of("sum product minimum maximum")), (keepdims, or_else(false)));
GRAFT_OP(cast_reduce, "The reduction of a cast, without an array between the two.", (x, axes), (dtype, required<DType>),
         (kind, one_of("sum product minimum maximum")), (keepdims, or_else(false)));
GRAFT_OP(arg_reduce, "The position of the first extreme, or of the last.", (x, axis), (kind, one_of("maximum minimum")),
         (keepdims, or_else(false)), (last, or_else(false)));
GRAFT_OP(matmul, "NumPy's matrix product.", (a, b));

// Writes

GRAFT_OP(write, "Assigns every element, and broadcasts the values.", (target, values));
GRAFT_OP(write_element, "Assigns one element.", (target, value), (indices, rest));
GRAFT_OP(write_nd, "Assigns the parts that gather_nd would read.", (target, indices, values));

}  // namespace graft::ops
