# A normalization that is spelled out becomes layer_norm, unless its means run along another axis.
# stop-after: cpu-fuse
# pipeline: cpu
# types: x=f32[64,64]; gain=f32[64]; bias=f32[64]
import numpy as np


def normalize(x, gain, bias, axis):
    centred = x - x.sum(axis=axis, keepdims=True) / 64
    variance = (centred * centred).sum(axis=axis, keepdims=True) / 64
    return centred / np.sqrt(variance + 0.5) * gain + bias


def main(x, gain, bias):
    return normalize(x, gain, bias, 1), normalize(x, gain, bias, 0)

# expected:
# graft 1
# module {properties = ["effects-known", "monadic", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f32[64,64], %1: f32[64], %2: f32[64]) -> (f32[64,64], f32[64,64]) {entry = "main", parameters = ["x", "gain", "bias"]} {
#   %3 = layer_norm{epsilon = 0.5}(%0, %1, %2, -1) : f32[64,64]
#   %4 = reduce{keepdims = true, kind = "sum"}(%0, (int = 0)) : f32[1,64]
#   %5 = divide(%4, f32 = 64.0) : f32[1,64]
#   %6 = subtract(%0, %5) : f32[64,64]
#   %7 = multiply(%6, %6) : f32[64,64]
#   %8 = reduce{keepdims = true, kind = "sum"}(%7, (int = 0)) : f32[1,64]
#   %9 = divide(%8, f32 = 64.0) : f32[1,64]
#   %10 = add(%9, f32 = 0.5) : f32[1,64]
#   %11 = sqrt(%10) : f32[1,64]
#   %12 = divide(%6, %11) : f32[64,64]
#   %13 = multiply(%12, %1) : f32[64,64]
#   %14 = add(%13, %2) : f32[64,64]
#   %15 = tuple(%3, %14) : (f32[64,64], f32[64,64])
#   return %15
# }
