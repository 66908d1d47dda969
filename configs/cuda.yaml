# Large tensor work on an NVIDIA GPU. Control flow, scalars and small work stay on the CPU, as native code.
version: 1
extends: cpu
plugins:
  - cuda_backend
edits:
  - remove: cpu-fuse
  - set: differentiate
    options: {least_array_work: 16384}
  - set: decompose
    options: {ignore: [cpu]}
  - insert: cuda-place
    after: order-steps
  - insert: cuda-fuse
    after: select-kernels
  - insert: offload-loops
    after: keep-in-registers
backends: [cuda, cpu, reference]
