# The bias is fused, but not the activation, since the sum before it is a result too.
# stop-after: cpu-fuse
# pipeline: cpu
# types: x=f32[64,32]; w=f32[32,48]; b=f32[48]
import numpy as np


def main(x, w, b):
    y = x @ w + b
    return y, np.maximum(y, 0)

# expected:
# graft 1
# module {properties = ["effects-known", "monadic", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f32[64,32], %1: f32[32,48], %2: f32[48]) -> (f32[64,48], f32[64,48]) {entry = "main", parameters = ["x", "w", "b"]} {
#   %3 = cpu.matmul(%0, %1, %2, none) : f32[64,48]
#   %4 = maximum(%3, f32 = 0.0) : f32[64,48]
#   %5 = tuple(%3, %4) : (f32[64,48], f32[64,48])
#   return %5
# }
