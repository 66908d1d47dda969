// Kernels that evaluate a formula over strided tensors, and store or reduce the values.
#pragma once

#include "device.hpp"
#include "formula.hpp"

namespace graft::opencl {

// With these limits a kernel's arguments stay within the 1024 bytes that every device takes.
inline constexpr size_t k_most_axes = 8;
inline constexpr size_t k_most_tensors = 7;
inline constexpr size_t k_most_scalars = 12;

/// A tensor on the device, seen in the shape that a kernel runs over.
struct Operand {
  void* memory = nullptr;
  int64_t offset = 0;
  Extents strides;

  /// Broadcasts.
  static Operand of(const DeviceTensor& tensor, Sizes dims) {
    return {tensor.memory, tensor.offset, broadcast_strides(tensor.dims, tensor.strides, dims)};
  }
};

/// One run of a formula.
struct Work {
  Extents dims;
  std::vector<Operand> tensors;  // in the formula's order
  std::vector<int64_t> scalars;
  Operand output;
  uint32_t reduced = 0;  // a set of axes
};

/// The kernels for one formula. Each is written and built when the shape of some work first needs it.
class Generator {
 public:
  /// With `combine`, an elementwise operation, it reduces.
  Generator(Formula formula, DType output, std::string_view combine = {});

  /// A reduction may be cut into `parts`, whose results lie `part_stride` apart.
  void run(const Launch& launch, const Work& work, int64_t parts = 1, int64_t part_stride = 0) const;

 private:
  struct Variant;

  std::string source(const Variant& variant) const;
  std::string signature(const Variant& variant) const;
  std::string reduction_loop(const Variant& variant) const;

  uint64_t id_;  // never reused, as an address may be
  Formula formula_;
  DType output_;
  std::string combine_;
};

/// Reduces in stages, so that a long reduction has parallel work and its rounding errors stay small.
class Reduction {
 public:
  Reduction(const Formula& formula, std::string_view combine, DType result);

  /// The output of the work is ignored: `result` is row-major.
  void run(Launch& launch, Work work, const DeviceTensor& result) const;

 private:
  struct Stage {
    Generator to_result;
    Generator to_partials;
  };

  Stage stage_for(const Formula& formula, std::string_view combine) const;

  DType result_;
  DType partial_;
  Stage first_;
  Stage later_;
};

/// Copies elements of one size, whatever their type.
class Mover {
 public:
  explicit Mover(DType dtype);

  /// Broadcasts a tensor or a scalar.
  void assign(const Launch& launch, const GraftValue& from, const DeviceTensor& to) const;
  /// A row-major copy on the device, which lasts for the launch.
  GraftValue temporary_copy(Launch& launch, const GraftValue& tensor) const;

 private:
  Generator copy_;
  Generator fill_;
};

/// Why an application's tensors do not suit the device, or null.
const char* tensor_objection(const Device& device, const Application& application);

}  // namespace graft::opencl
