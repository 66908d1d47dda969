# Slices, loads, arithmetic and the write of one statement become one node.
# stop-after: fuse
# pipeline: cpu
# set: fuse.least_saving=0
# types: u=f64[9]
def main(u):
    u[1:-1] = 0.5 * (u[:-2] + u[2:])

# expected:
# graft 1
# module {properties = ["effects-known", "first-order", "ordered", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: &f64[9]) -> none !(read, write) {entry = "main", parameters = ["u"]} {
#   %1 = fused(@entry.main.kernel, %0) : none !(read, write)
#   return none
# }
#
# function @entry.main.kernel(%0: &f64[9]) -> none !(read, write) {kernel = true} {
#   %1 = slice(%0, 0, none, -2, 1) : &f64[7]
#   %2 = slice(%0, 0, 2, none, 1) : &f64[7]
#   %3 = load(%1) : f64[7] !(read)
#   %4 = load(%2) : f64[7] !(read)
#   %5 = add(%3, %4) : f64[7]
#   %6 = multiply(0.5, %5) : f64[7]
#   %7 = slice(%0, 0, 1, -1, 1) : &f64[7]
#   %8 = write(%7, %6) : none !(write)
#   return %8
# }
