version: 1
plugins: [tensor_ops, reference]
passes: []
backends: [reference]
