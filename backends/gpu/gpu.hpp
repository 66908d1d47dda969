// What a GPU backend supplies, and what it gets for that: generated kernels, products, and the passes that go with
// them.
#pragma once

#include <unistd.h>

#include <graft/device.hpp>
#include <unordered_map>

#include "dialect.hpp"
#include "steps.hpp"

namespace graft::gpu {

/// All that kernels and their launches depend on.
struct Target {
  const Dialect* dialect = nullptr;
  /// The threads in a group, a power of two. The backend compiles every kernel with it as the macro GROUP_SIZE.
  int64_t group_size = 1;
  /// So many neighbouring threads should touch neighbouring elements. On a CPU it is 1: each thread walks by itself.
  int64_t neighbours = 1;
  /// About how many threads keep the device busy.
  int64_t busy_threads = 1;
  /// The multiplications in the product of two matrices from which the backend's library is used.
  int64_t least_library_product = 1;
  /// The turns from which a nest of loops is worth its launch; with 0, the device takes all that it can.
  int64_t least_nest_work = 0;
  /// The turns of a nest that the host runs in the time that one element takes to move; 0 if the host is never faster.
  double turns_per_moved_element = 0;
  bool has_f64 = true;
};

/// A kernel, whose function is called `run`.
struct KernelSource {
  uint64_t id;  // never reused, as an address may be
  std::string text;
};

/// The sets of tensors whose stride along the walk is 1, and 0, in large work with one lane for each task. A CPU needs
/// them as constants to use its vectors. For a GPU both are empty.
struct Steps {
  uint32_t unit = 0;
  uint32_t zero = 0;

  auto operator<=>(const Steps&) const = default;
};

/// The kernel takes each of the memories as a pointer, and then all the words as one struct.
struct KernelRun {
  const KernelSource& source;
  int64_t groups;
  Steps steps;
  std::vector<void*> memories;
  std::vector<int64_t> words;
};

/// `count` products of f32 or f64 matrices. The results are row-major and follow each other. No size is 0, and sizes
/// and steps fit in 32 bits.
struct MatrixProducts {
  struct Factor {
    void* memory;
    int64_t offset;
    /// Whether the elements of a row are neighbours. Otherwise those of a column are.
    bool is_by_rows;
    /// From one row or column to the next, and from one matrix to the next. Neither is negative.
    int64_t step;
    int64_t matrix_step;

    bool operator==(const Factor&) const = default;
  };

  DType dtype;
  int64_t count, rows, depth, columns;
  Factor left, right;
  void* result;
  int64_t result_offset;

  bool operator==(const MatrixProducts&) const = default;
};

class GpuDevice : public Device {
 public:
  const Target& target() const { return target_; }

  /// Why the device's arithmetic would give a primitive another result than IEEE 754 does, or null.
  virtual const char* arithmetic_objection(const Application& /*application*/) const { return nullptr; }
  virtual std::vector<Step> steps_of(const Application& application) const { return gpu::steps_of(application); }
  /// Hears of each kernel that the program may run, while the program is made.
  virtual void expect(const KernelSource& /*source*/) {}

 protected:
  Target target_;
};

class GpuQueue : public Queue {
 public:
  virtual void run(uint32_t stream, KernelRun kernel) = 0;
  virtual void multiply(Launch& launch, const MatrixProducts& products) = 0;

  /// For each nest, by the id of a kernel: for how many runs in a row its arrays have been on the host.
  std::unordered_map<uint64_t, uint64_t> round_trips;
};

/// Whether a parent of this process opened the driver, which does not survive a fork.
inline bool is_forked() {
  static const pid_t k_first_user = getpid();
  return getpid() != k_first_user;
}

/// The backend's Device must be a GpuDevice, and its Queue a GpuQueue.
void add_kernels(const DeviceBackend& backend);
void add_product(const DeviceBackend& backend);
void add_nests(const DeviceBackend& backend);
void add_derivatives(const DeviceBackend& backend);
/// For an operation whose steps the device's `steps_of` knows.
void add_computation(const DeviceBackend& backend, OpName operation);

/// The passes, for the backend of that name.
Outcome fuse(Module module, std::string_view backend);
Outcome place(Module module, std::string_view backend);
/// The second half of `place`.
void lift_scalars(Module module, Attr backend);

}  // namespace graft::gpu
