# The backend adds only f32, so f16 is widened, and the casts between two sums cancel.
# stop-after: select-kernels
# types: x=f16[6,6]
def main(x):
    return x + x + x

# expected:
# graft 1
# module {properties = ["effects-known", "first-order", "kernels-selected", "monadic", "ordered", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f16[6,6]) -> f16[6,6] {entry = "main", parameters = ["x"]} {
#   %1 = cast{dtype = "f32"}(%0) : f32[6,6] notes {backend = "reference", fallback = "toy: it has no kernel for the operation"}
#   %2 = add(%1, %1) : f32[6,6] notes {backend = "toy"}
#   %3 = add(%2, %1) : f32[6,6] notes {backend = "toy"}
#   %4 = cast{dtype = "f16"}(%3) : f16[6,6] notes {backend = "reference", fallback = "toy: it has no kernel for the operation"}
#   return %4
# }
