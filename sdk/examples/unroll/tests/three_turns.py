# Nothing of the loop is left.
# stop-after: simplify#2
# types: x=float
def main(x):
    for i in range(2, 8, 2):
        x = x * i + 0.5
    return x


# expected:
# graft 1
# module {properties = ["effects-known", "monadic", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: float) -> float {entry = "main", parameters = ["x"]} {
#   %1 = multiply(%0, 2.0) : float
#   %2 = add(%1, 0.5) : float
#   %3 = multiply(%2, 4.0) : float
#   %4 = add(%3, 0.5) : float
#   %5 = multiply(%4, 6.0) : float
#   %6 = add(%5, 0.5) : float
#   return %6
# }
