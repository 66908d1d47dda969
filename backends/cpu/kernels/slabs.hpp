// For kernels whose result is far smaller than their operand. A view may stand for more elements than fit in memory,
// so they copy it in slabs, parts that fit the cache, and never as a whole.
#pragma once

#include "compute/memory.hpp"
#include "kernels.hpp"

namespace graft::cpu {

inline constexpr Index k_slab_elements = Index{1} << 18;

inline bool is_dense(const TensorView& x, DType dtype) { return x.dtype == dtype && x.is_contiguous(); }

/// The elements in a given type and without gaps: where they lie, or else a copy. Use it only as a local variable.
class Slab {
 public:
  Slab(const Launch& launch, const TensorView& x, DType dtype)
      : copy_(is_dense(x, dtype) ? 0 : x.count() * static_cast<Index>(size_of(dtype))), data_(x.data) {
    if (is_dense(x, dtype)) return;
    const Extents strides = row_major_strides(x.dims);
    TensorView target = x;
    target.dtype = dtype;
    target.data = data_ = copy_.data();
    target.strides = strides;
    x.dtype == dtype ? copy_tensor(launch, x, target) : cast_tensor(launch, x, target);
  }

  const void* data() const { return data_; }

 private:
  Scratch<std::byte> copy_;
  void* data_;
};

/// Calls `body(half, start)` for both halves along an axis, where `start` is the half's first position on it.
inline void for_each_half(const TensorView& x, size_t axis, FunctionRef<void(const TensorView&, Index)> body) {
  const Index middle = x.dims[axis] / 2;
  Extents dims(x.dims);
  TensorView half = x;
  half.dims = dims;
  dims[axis] = middle;
  body(half, 0);
  dims[axis] = x.dims[axis] - middle;
  half.data = x.at(middle * x.strides[axis]);
  body(half, middle);
}

}  // namespace graft::cpu
