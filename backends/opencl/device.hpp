// An OpenCL device and its command queues. Nothing here goes beyond OpenCL 1.2.
#pragma once

#include <CL/cl.h>

#include <graft/device.hpp>
#include <map>
#include <mutex>

#include "program_cache.hpp"

namespace graft::opencl {

/// Throws unless the call succeeded. Exhausted memory is a MemoryError.
void check(cl_int status, const char* call);

/// Whether a parent of this process opened the driver. Its threads are then missing, and a call would wait for ever.
bool is_forked();

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const {
    if (!is_forked()) Release(handle);
  }
};

template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

class ClDevice : public Device {
 public:
  explicit ClDevice(Attr options);
  ~ClDevice() override;

  std::unique_ptr<Queue> create_queue() override;

  cl_device_id id() const { return id_; }
  cl_context context() const { return context_.get(); }
  bool has_f64() const { return has_f64_; }
  /// Why the device's arithmetic would give a primitive another result than IEEE 754 does, or null.
  const char* arithmetic_objection(const Application& application) const;
  /// The work items in a group. Every kernel is compiled for it, as GROUP_SIZE.
  size_t group_size() const { return group_size_; }
  /// Whether it has room for a block of `size` bytes, beside `held` bytes.
  bool has_room(size_t size, size_t held) const { return size <= largest_block_ && held + size <= memory_; }

  /// Built once, or loaded from the cache on disk.
  cl_program program(const std::string& source);

 private:
  using Program = Owned<cl_program, clReleaseProgram>;

  Program load(const std::string& binary) const;
  Program compile(const std::string& source) const;

  cl_device_id id_;
  Owned<cl_context, clReleaseContext> context_;
  bool has_f64_;
  cl_device_fp_config f32_abilities_;
  bool allows_inexact_;
  size_t group_size_;
  size_t largest_block_;
  size_t memory_;
  std::string build_options_;
  std::string identity_;  // all that a binary depends on beside its source
  ProgramCache cache_;
  std::mutex mutex_;
  std::map<std::string, Program> programs_;
};

class ClQueue : public Queue {
 public:
  explicit ClQueue(ClDevice& device) : device_(device) {}

  void* allocate(size_t size) override;
  void free(void* memory) noexcept override;
  void upload(uint32_t stream, void* memory, const void* from, size_t size) override;
  void download(uint32_t stream, void* to, void* memory, size_t size) override;
  void copy(uint32_t stream, void* to, void* from, size_t size) override;
  void wait(uint32_t stream, uint32_t other) override;
  void finish() override;

  const ClDevice& device() const { return device_; }

  /// The stream's command queue, to add one command to.
  cl_command_queue commands(uint32_t stream);

  /// A kernel's arguments are part of its state, so each instance has its own. `owner` and `variant` name it.
  cl_kernel kernel(uint64_t owner, uint64_t variant, const std::function<std::string()>& source);

 private:
  using Commands = Owned<cl_command_queue, clReleaseCommandQueue>;

  Commands create_commands() const;
  bool claim_memory(cl_mem buffer, size_t size);

  ClDevice& device_;
  std::array<Commands, GRAFT_MAX_STREAMS> streams_;
  Commands claims_;
  std::map<std::pair<uint64_t, uint64_t>, Owned<cl_kernel, clReleaseKernel>> kernels_;
  size_t held_ = 0;
  size_t backlog_ = 0;
};

void add_kernels(const DeviceBackend& backend);
void add_product(const DeviceBackend& backend);
void add_fusion(const Plugin& plugin);

}  // namespace graft::opencl
