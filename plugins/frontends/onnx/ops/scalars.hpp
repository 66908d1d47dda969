// Small tensors held as one scalar node per element.
//
// Exporters compute shapes with tensor operations: Shape, Gather, Unsqueeze, Concat, Where. A tensor type can only
// say that all or none of its elements are known, so between such operations the elements travel apart: a 0-d tensor
// as a scalar, and any other as a record such as "onnx i64[3]"(shape, elements...). Each element then keeps its known
// value or symbol, moving elements costs nothing, and what remains is scalar arithmetic.
#pragma once

#include <graft/builder.hpp>

namespace graft::onnx {

inline constexpr int64_t k_max_scalars = 64;
/// The most elements that get an operation each. Moving them is free, so more than these may travel apart.
inline constexpr int64_t k_max_computed_scalars = 16;

/// Whether it is the record.
bool is_scalars_record(Type type);
/// Whether the elements are at hand without reading a tensor: the record, a scalar, or a small constant.
bool has_scalars(Type type);
/// Whether operations on it should work element by element: it has scalars, and is not a constant of floats.
bool prefers_scalars(Type type);
/// The type of the tensor that a value stands for. Refuses None and sequences.
Type tensor_type_of(Type type);
/// The tensor that a value stands for.
Node tensor_of(const Builder& builder, Node value);
/// The one element of a value: a Python number if it is bool or i64, else a NumPy scalar.
Node scalar_of(const Builder& builder, Node value);

/// A short vector of integers as a record, and any other value as it is. Where types meet, records of two lengths
/// form a union, but tensors would lose their length, and with it the rank of what they are the shape of.
Node keeping_length(const Builder& builder, Node value);

struct Scalars {
  DType dtype = DType::Invalid;
  Dims shape;
  Nodes items;  ///< Row-major.

  /// Takes a value of fixed size apart; reads the elements if it has no scalars.
  static Scalars of(const Builder& builder, Node value);
  Node node(const Builder& builder) const;

  // Each expects arguments that fit the shape.
  Scalars transposed(const Dims& order) const;
  Scalars broadcast(const Dims& sizes) const;
  Scalars taken(size_t axis, const Dims& positions) const;
  static Scalars joined(const std::vector<Scalars>& parts, size_t axis);
};

}  // namespace graft::onnx
