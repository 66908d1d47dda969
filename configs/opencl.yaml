# Tensor work on an OpenCL device. Scalars, control flow and what the device has no kernel for stay on the CPU.
version: 1
extends: stream
plugins:
  - device_planning
  - opencl
edits:
  - remove: scalar-ops
  - insert: [opencl-fuse, assign-streams]
    after: select-kernels
backends: [opencl, reference]
