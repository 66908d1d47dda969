// Kernels that evaluate a formula over strided tensors, and store or reduce the values.
#pragma once

#include "gpu.hpp"
#include "kernel_source.hpp"

namespace graft::gpu {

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

struct Division;

/// Gives a kernel its id, and tells the device to expect it.
std::shared_ptr<const KernelSource> announce(GpuDevice& device, std::string source);

/// The kernel for one formula. The backend builds it when it first runs.
class Generator {
 public:
  /// With `combine`, an elementwise operation, it reduces.
  Generator(Device& device, const Formula& formula, DType output, std::string_view combine = {});

  /// For elementwise work.
  void run(const Launch& launch, const Work& work) const;
  void run(const Launch& launch, const Work& work, const Division& division) const;

  const Target& target() const { return target_; }

 private:
  const Target& target_;
  std::shared_ptr<const KernelSource> source_;
};

/// Reduces in stages, so that a long reduction has parallel work and its rounding errors stay small.
class Reduction {
 public:
  Reduction(Device& device, const Formula& formula, std::string_view combine, DType result);

  /// The output of the work is ignored: `result` is row-major.
  void run(Launch& launch, Work work, const DeviceTensor& result) const;

 private:
  struct Stage {
    Generator to_result;
    Generator to_partials;
  };

  Stage stage_for(Device& device, const Formula& formula, std::string_view combine) const;

  DType result_;
  DType partial_;
  Stage first_;
  Stage later_;
};

/// Copies elements of one size, whatever their type.
class Mover {
 public:
  Mover(Device& device, DType dtype);

  /// Broadcasts a tensor or a scalar.
  void assign(const Launch& launch, const GraftValue& from, const DeviceTensor& to) const;
  /// A row-major copy on the device, which lasts for the launch.
  GraftValue temporary_copy(Launch& launch, const GraftValue& tensor) const;

 private:
  Generator copy_;
  Generator fill_;
};

/// The work of a product, in elements of elementwise work that take a CPU as long.
inline int64_t product_work(int64_t results, int64_t depth) {
  constexpr int64_t k_multiplications_per_element = 16;
  return count_of(std::array{results, depth}) / k_multiplications_per_element;
}

/// Why an application's tensors do not suit the device, or null.
const char* tensor_objection(const Device& device, const Application& application);

}  // namespace graft::gpu
