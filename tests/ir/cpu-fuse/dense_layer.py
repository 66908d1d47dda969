# A product takes in its bias, its residual and a GELU that is spelled out.
# stop-after: cpu-fuse
# pipeline: cpu
# types: x=f32[64,32]; w=f32[32,48]; b=f32[48]; skip=f32[64,48]
import numpy as np


def main(x, w, b, skip):
    y = x @ w + b + skip
    return 0.5 * y * (1 + np.tanh(0.7978845608 * (y + 0.044715 * y * y * y)))

# expected:
# graft 1
# module {properties = ["effects-known", "monadic", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f32[64,32], %1: f32[32,48], %2: f32[48], %3: f32[64,48]) -> f32[64,48] {entry = "main", parameters = ["x", "w", "b", "skip"]} {
#   %4 = cpu.matmul{activation = {kind = "gelu_tanh"}}(%0, %1, %2, %3) : f32[64,48]
#   return %4
# }
