# The formula joins its neighbours in one loop.
# stop-after: fuse
# types: x=f32[1000000]
from my_formula import softsign


def main(x):
    return softsign(x * 2) + 1


# expected:
# graft 1
# module {properties = ["effects-known", "first-order", "monadic", "ordered", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f32[1000000]) -> f32[1000000] {entry = "main", parameters = ["x"]} {
#   %1 = fused(@entry.main.kernel, %0) : f32[1000000]
#   return %1
# }
#
# function @entry.main.kernel(%0: f32[1000000]) -> f32[1000000] {kernel = true} {
#   %1 = multiply(%0, f32 = 2.0) : f32[1000000]
#   %2 = abs(%1) : f32[1000000]
#   %3 = add(%2, f32 = 1.0) : f32[1000000]
#   %4 = divide(%1, %3) : f32[1000000]
#   %5 = add(%4, f32 = 1.0) : f32[1000000]
#   return %5
# }
