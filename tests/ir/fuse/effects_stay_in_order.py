# An index that can fail does not move past a print, nor a load past a write.
# stop-after: fuse
# pipeline: cpu
# set: fuse.least_saving=0
# types: x=f32[4,8]; i=int
def main(x, i):
    row = x[i] * 2
    print("between")
    x[0, 0] = 1
    return row + row * x[1]

# expected:
# graft 1
# module {properties = ["effects-known", "first-order", "ordered", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: &f32[4,8], %1: int) -> f32[8] !(read, write, io, fail) {entry = "main", parameters = ["x", "i"]} {
#   %2 = fused(@entry.main.kernel.1, %0, %1) : f32[8] !(read, fail)
#   %3 = print("between", "\n") : none !(io)
#   %4 = write_element(%0, f32 = 1.0, 0, 0) : none !(write)
#   %5 = fused(@entry.main.kernel, %0, %2) : f32[8] !(read)
#   return %5
# }
#
# function @entry.main.kernel(%0: &f32[4,8], %1: f32[8]) -> f32[8] !(read) {kernel = true} {
#   %2 = index(%0, 0, 1) : &f32[8]
#   %3 = load(%2) : f32[8] !(read)
#   %4 = multiply(%1, %3) : f32[8]
#   %5 = add(%1, %4) : f32[8]
#   return %5
# }
#
# function @entry.main.kernel.1(%0: &f32[4,8], %1: int) -> f32[8] !(read, fail) {kernel = true} {
#   %2 = index(%0, 0, %1) : &f32[8] !(fail)
#   %3 = load(%2) : f32[8] !(read)
#   %4 = multiply(%3, f32 = 2.0) : f32[8]
#   return %4
# }
