// Tensors of strings, for which graft has no element type.
//
// The strings that a classifier can give are all in the model. So such a tensor travels as a record "strings"(codes,
// words): a tensor of i64 that are positions in a constant tuple of strings. Operations that only move elements move
// the codes. Where the tensor leaves the model, it becomes a list of strings.
//
// An input is such a list too. Its words are all that the model names, and one more that stands for any other string.
#pragma once

#include "../ops/operation.hpp"

namespace graft::onnx {

/// ONNX's number for the element type.
inline constexpr int64_t k_string_element = 8;

using Words = std::vector<std::string_view>;

bool is_strings(Type type);
/// A constant, with the strings in row-major order.
Type strings_constant(Module module, const Words& strings, const Dims& shape);
Node string_vector(const Builder& builder, const Words& words);
Words words_of(Type strings);

/// An untyped tensor of strings from nested lists. `sizes` are negative where they are open, and `words` are distinct.
Node encoded_strings(const Builder& outer, Node lists, const Dims& sizes, Words words);

/// The same words with other codes.
Node with_codes(const Builder& builder, Node strings, const Value& codes);
Value codes_of(const Builder& builder, Node strings);

/// The outputs of a node that has strings among its inputs, or nothing if it has none or its lowering takes them as
/// they are. Refuses an operation that cannot work on strings.
std::optional<Nodes> lower_on_strings(const Table::Row& row, const Operation& op);

}  // namespace graft::onnx
