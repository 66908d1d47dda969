# Little work that runs once is not worth compiling.
# stop-after: fuse
# pipeline: cpu
# types: x=f32[8]
def main(x):
    return x * x + x

# expected:
# graft 1
# module {properties = ["effects-known", "first-order", "monadic", "ordered", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f32[8]) -> f32[8] {entry = "main", parameters = ["x"]} {
#   %1 = multiply(%0, %0) : f32[8]
#   %2 = add(%1, %0) : f32[8]
#   return %2
# }
