version: 1
plugins: [tensor_ops, nn_ops, reference, cpu]
passes: []
backends: [cpu, reference]
