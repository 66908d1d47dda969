# A pin for a source line takes only that line's work off the device.
# stop-after: select-kernels
# set: select-kernels.pin={'pin_by_line.py:7': reference}
# types: x=f32[6,6]
def main(x):
    y = x + x
    return y + x

# expected:
# graft 1
# module {properties = ["effects-known", "first-order", "kernels-selected", "monadic", "ordered", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f32[6,6]) -> f32[6,6] {entry = "main", parameters = ["x"]} {
#   %1 = add(%0, %0) : f32[6,6] notes {backend = "toy"}
#   %2 = add(%1, %0) : f32[6,6] notes {backend = "reference", pinned = true}
#   return %2
# }
