# A product of values that the loop never changes moves before it; an operation that can fail stays.
# stop-after: hoist
# pipeline: cpu
# types: a=f32[4,4]; x=f32[4]; i=int; n=int
def main(a, x, i, n):
    while n > 0:
        x = (a @ a) @ x + a[i]
        n = n // 2
    return x

# expected:
# graft 1
# module {properties = ["effects-known", "first-order", "ordered", "typed"]}
#
# function @top_level() -> none {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: f32[4,4], %1: f32[4], %2: int, %3: int) -> f32[4] !(fail) {entry = "main", parameters = ["a", "x", "i", "n"]} {
#   %4 = call(@main.join1.before, %3, %0, %1, %2) : f32[4] !(fail)
#   return %4
# }
#
# function @main.join1(%0: int, %1: f32[4,4], %2: f32[4], %3: int, %4: f32[4,4]) -> f32[4] !(fail) {block = 1} {
#   %5 = greater(%0, 0) : bool
#   %6 = switch(%5, @main.else3.after, @main.then2) : union<fn<@main.then2>, fn<@main.else3.after>>
#   %7 = call(%6, %1, %2, %3, %0, %4) : f32[4] !(fail)
#   return %7
# }
#
# function @main.else3(%0: f32[4,4], %1: f32[4], %2: int, %3: int) -> f32[4] {block = 3} {
#   return %1
# }
#
# function @main.then2(%0: f32[4,4], %1: f32[4], %2: int, %3: int, %4: f32[4,4]) -> f32[4] !(fail) {block = 2} {
#   %5 = matmul(%4, %1) : f32[4]
#   %6 = index(%0, 0, %2) : f32[4] !(fail)
#   %7 = add(%5, %6) : f32[4]
#   %8 = floor_divide(%3, 2) : int
#   %9 = call(@main.join1, %8, %0, %7, %2, %4) : f32[4] !(fail)
#   return %9
# }
#
# function @main.join1.before(%0: int, %1: f32[4,4], %2: f32[4], %3: int) -> f32[4] !(fail) {
#   %4 = matmul(%1, %1) : f32[4,4]
#   %5 = call(@main.join1, %0, %1, %2, %3, %4) : f32[4] !(fail)
#   return %5
# }
#
# function @main.else3.after(%0: f32[4,4], %1: f32[4], %2: int, %3: int, %4: f32[4,4]) -> f32[4] {
#   %5 = call(@main.else3, %0, %1, %2, %3) : f32[4]
#   return %5
# }
