# Tensor work on an OpenCL device. Scalars, control flow and what the device has no kernel for stay on the CPU.
version: 1
extends: stream
plugins:
  - device_planning
  - loop_optimization
  - opencl
edits:
  - remove: scalar-ops
  - set: differentiate
    options: {least_array_work: 16384}
  - insert: [opencl-fuse, assign-streams]
    after: select-kernels
  - insert: [find-independent-loops, offload-loops]
    after: lower-labels
backends: [opencl, reference]
