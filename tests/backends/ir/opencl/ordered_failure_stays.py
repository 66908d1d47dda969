# A sum that may fail keeps its place before the print, so it does not join its user.
# pipeline: opencl
# stop-after: opencl-fuse
# types: x=f32[?]; y=f32[?]
def main(x, y):
    total = x + y
    print("added")
    return total * 2

# expected:
# graft 1
# module {properties = ["effects-known", "first-order", "kernels-selected", "ordered", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f32[x.shape.0], %1: f32[y.shape.0]) -> f32[?] !(io, fail) {entry = "main", parameters = ["x", "y"]} {
#   %2 = add(%0, %1) : f32[?] !(fail) notes {backend = "opencl"}
#   %3 = print("added", "\n") : none !(io) notes {backend = "reference"}
#   %4 = multiply(%2, f32 = 2.0) : f32[?] notes {backend = "opencl"}
#   return %4
# }
