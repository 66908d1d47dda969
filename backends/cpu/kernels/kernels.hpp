// What the kernels share. A kernel checks its operands, makes the result, and hands pointers to the compute library.
#pragma once

#include <graft/backend.hpp>
#include <graft/strides.hpp>

#include "compute/element_loops.hpp"
#include "compute/functions.hpp"
#include "compute/strided_loop.hpp"

namespace graft::cpu {

void add_array_kernels(const Backend& backend);
void add_copy_kernels(const Backend& backend);
void add_decoder_kernels(const Backend& backend);
void add_element_kernels(const Backend& backend);
void add_joined_kernels(const Backend& backend);
void add_mask_kernels(const Backend& backend);
void add_order_kernels(const Backend& backend);
void add_packed_kernels(const Backend& backend);
void add_panel_kernels(const Backend& backend);
void add_product_kernels(const Backend& backend);
void add_reduce_kernels(const Backend& backend);
void add_system_kernels(const Backend& backend);
void add_tree_kernels(const Backend& backend);
void add_window_kernels(const Backend& backend);
void add_quantization_kernels(const Backend& backend);

inline constexpr uint32_t k_floats = dtype_set(DType::F32, DType::F64);

/// Calls `body(T{})` with the C++ type of f32 or f64.
template <typename Body>
auto with_float(DType dtype, const Body& body) {
  return dtype == DType::F32 ? body(float{}) : body(double{});
}

inline int threads_of(const Launch& launch) {
  return static_cast<int>(std::min<uint32_t>(launch.threads(), INT32_MAX));
}

/// The objection of kernels that pay only for an array of some size.
inline const char* unless_worth_vectors(const Application& application) {
  constexpr int64_t k_fewest_elements = 8;
  const Type type = application.result;
  const bool few = !type.is_tensor() || type.element_count().value_or(k_fewest_elements) < k_fewest_elements;
  return few ? "the result is too small for vectors" : nullptr;
}

/// The work runs along the axes from `first` to before `last`.
inline AxisSplit split_at(Sizes dims, size_t first, size_t last) {
  return {count_of(dims.first(first)), count_of(dims.subspan(first, last - first)), count_of(dims.subspan(last))};
}

/// The strides with which the tensor reads as one of the given shape.
inline Extents strides_as(const TensorView& tensor, Sizes dims) {
  return broadcast_strides(tensor.dims, tensor.strides, dims);
}

/// Copies a tensor into another of its shape or one that it broadcasts to.
void copy_tensor(const Launch& launch, const TensorView& source, const TensorView& target);

bool can_cast(DType from, DType to);

/// Casts between tensors of one shape, whose types `can_cast` accepts.
void cast_tensor(const Launch& launch, const TensorView& source, const TensorView& target);

/// The loop that combines integers or bools in a sum, a minimum or a maximum, or bools in a product.
ElementLoop integer_reduction(std::string_view kind, DType dtype);

/// The tensor itself if it has no gaps, or a copy that lasts for this launch.
TensorView without_gaps(Launch& launch, const TensorView& tensor);

/// An input, or a copy of it if it may overlap the target of a write, which is input 0.
TensorView apart_from_target(Launch& launch, size_t index);

/// Makes the result of a fused operation: activation(core + residual), where the residual may be None.
/// `compute(target, residual, activation)` writes the core, of shape `dims`. It is given the residual and the
/// activation to fuse, unless the residual needs broadcasting, in which case they follow in a pass of their own.
void finish_fused(Launch& launch, Sizes dims, size_t residual_input, const UnaryFunction& activation,
                  FunctionRef<void(const TensorView&, const void*, const UnaryFunction&)> compute);

}  // namespace graft::cpu
