# A product's result stays in the backend's layout for the next product, and x is converted once for two users.
# stop-after: assign-layouts
# types: x=f32[6,6]; w=f32[6,6]
def main(x, w):
    return (x @ w) @ w + x @ x

# expected:
# graft 1
# module {properties = ["effects-known", "first-order", "kernels-selected", "layouts-assigned", "monadic", "ordered", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f32[6,6], %1: f32[6,6]) -> f32[6,6] {entry = "main", parameters = ["x", "w"]} {
#   %2 = relayout{from = "plain", to = "panels"}(%0) : f32[6,6] !(allocate) notes {backend = "toy"}
#   %3 = matmul(%2, %1) : f32[6,6] notes {backend = "toy"}
#   %4 = matmul(%3, %1) : f32[6,6] notes {backend = "toy"}
#   %5 = relayout{from = "panels", to = "plain"}(%4) : f32[6,6] !(allocate) notes {backend = "toy"}
#   %6 = matmul(%2, %0) : f32[6,6] notes {backend = "toy"}
#   %7 = relayout{from = "panels", to = "plain"}(%6) : f32[6,6] !(allocate) notes {backend = "toy"}
#   %8 = add(%5, %7) : f32[6,6] notes {backend = "toy"}
#   return %8
# }
