# A sum along rows joins the group that uses it; a sum along columns would be repeated for each row, and does not.
# stop-after: fuse
# pipeline: cpu
# set: fuse.least_saving=0
# types: x=f32[4,8]
def main(x):
    return (x - (x * x).sum(axis=1, keepdims=True)) / (x + x).sum(axis=0)

# expected:
# graft 1
# module {properties = ["effects-known", "first-order", "monadic", "ordered", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f32[4,8]) -> f32[4,8] {entry = "main", parameters = ["x"]} {
#   %1 = fused(@entry.main.kernel.1, %0) : f32[8]
#   %2 = fused(@entry.main.kernel, %0, %1) : f32[4,8]
#   return %2
# }
#
# function @entry.main.kernel(%0: f32[4,8], %1: f32[8]) -> f32[4,8] {kernel = true} {
#   %2 = multiply(%0, %0) : f32[4,8]
#   %3 = reduce{keepdims = true, kind = "sum"}(%2, (int = 1)) : f32[4,1]
#   %4 = subtract(%0, %3) : f32[4,8]
#   %5 = divide(%4, %1) : f32[4,8]
#   return %5
# }
#
# function @entry.main.kernel.1(%0: f32[4,8]) -> f32[8] {kernel = true} {
#   %1 = add(%0, %0) : f32[4,8]
#   %2 = reduce{keepdims = false, kind = "sum"}(%1, (int = 0)) : f32[8]
#   return %2
# }
