// All that differs between the languages in which kernels are written.
#pragma once

namespace graft::gpu {

struct Dialect {
  /// Gives the language what formulas use: OpenCL's names of types and limits, `schar`, `as_float` and its kin,
  /// `mul_hi`, and conversions between numbers and the bits of an f16.
  const char* prelude;
  /// What stands before the name of a kernel, a pointer to the device's memory, that pointer's name, and an array that
  /// the threads of a group share.
  const char* kernel;
  const char* global;
  const char* unaliased;
  const char* shared;
  /// The number of the group, and that of the thread in it.
  const char* group;
  const char* thread;
  const char* barrier;
  /// Stands before a loop, so that the loads of several turns are under way at once.
  const char* unroll;
  /// The elements from one turn of a thread to its next, and the stride of tensor # along the first walked axis. They
  /// may be constants, where the backend compiles a kernel for the Steps of its work.
  const char* lanes;
  const char* stride;
};

extern const Dialect k_opencl_c;
extern const Dialect k_cuda_cpp;

}  // namespace graft::gpu
