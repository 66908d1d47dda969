# Independent sums go to different streams, and the sum of both continues one of them.
# stop-after: assign-streams
# types: x=f32[6,6]; y=f32[6,6]
def main(x, y):
    return ((x + x) + x) + ((y + y) + y)

# expected:
# graft 1
# module {properties = ["effects-known", "first-order", "kernels-selected", "layouts-assigned", "monadic", "ordered", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f32[6,6], %1: f32[6,6]) -> f32[6,6] {entry = "main", parameters = ["x", "y"]} {
#   %2 = add(%0, %0) : f32[6,6] notes {backend = "toy", stream = 0}
#   %3 = add(%2, %0) : f32[6,6] notes {backend = "toy", stream = 0}
#   %4 = add(%1, %1) : f32[6,6] notes {backend = "toy", stream = 1}
#   %5 = add(%4, %1) : f32[6,6] notes {backend = "toy", stream = 1}
#   %6 = add(%3, %5) : f32[6,6] notes {backend = "toy", stream = 0}
#   return %6
# }
