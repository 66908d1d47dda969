version: 1
plugins: [tensor_ops, opencl, reference]
passes: []
backends: [opencl, reference]
