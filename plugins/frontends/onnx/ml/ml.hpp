// What the families of the domain ai.onnx.ml share.
#pragma once

#include "../ops/nn.hpp"

namespace graft::onnx {

void add_feature_operations(Table& table);
void add_label_operations(Table& table);
void add_predictor_operations(Table& table);
void add_string_operations(Table& table);

/// The numbers of an attribute that is a list or a tensor. One with the suffix `_as_tensor` may stand in for it.
std::vector<double> real_list(const Operation& op, std::string_view name);
/// A constant vector.
Value real_vector(const Operation& op, const std::vector<double>& values, DType element = DType::F32);
Value integer_vector(const Operation& op, const Dims& values);

/// Input 0 as a matrix with a row for each sample.
Value sample_rows(const Operation& op);

/// In the order of ONNX's numbers for them.
enum class Transform : uint8_t { None, Softmax, Logistic, SoftmaxZero, Probit };

/// The attribute `post_transform`, as a name or a number.
Transform transform_of(const Operation& op);
Value transformed(const Operation& op, const Value& scores);

/// The labels of a classifier, which are in `classlabels_strings` or in the attribute `integers`.
Attr class_labels(const Operation& op, std::string_view integers);
/// The labels at these positions.
Node labels_at(const Operation& op, Attr labels, const Value& positions);
/// The position of the first greatest score in each row.
Value best_class(const Value& scores);

}  // namespace graft::onnx
