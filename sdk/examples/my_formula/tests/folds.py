# On a constant, the operation leaves nothing to run.
# stop-after: simplify#1
from my_formula import softsign


def main():
    return softsign(3.0)


# expected:
# graft 1
# module {properties = ["effects-known", "monadic", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main() -> f64 = 0.75 {entry = "main", parameters = []} {
#   return f64 = 0.75
# }
