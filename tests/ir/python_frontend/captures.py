# A variable that is settled before its capture goes by value, one that changes goes in a cell, and a nested function
# that calls itself needs neither.
# passes:
# types: n=int
def main(n):
    calls = 0

    def count(k):
        nonlocal calls
        calls += 1
        return count(k - 1) if k > n else k

    return count(9), calls

# expected:
# graft 1
# module {file_access = "offered", mutable_arrays = true}
#
# function @top_level() -> any {initializer = true} {
#   return none
# }
#
# function @entry.main(%0: int) -> any {entry = "main", parameters = ["n"]} {
#   %1 = call(@main, %0) : any
#   return %1
# }
#
# function @main(%0: any) -> any {signature = {name = "main", parameters = ["n"], positional = 1, positional_only = 0}} {
#   %1 = ref() : any
#   %2 = store(%1, 0) : any
#   %3 = partial(@main.count, %1, %0) : any
#   %4 = py.call{strict = true}(%3, (int = 9), record<"keywords ">()) : any
#   %5 = load(%1) : any
#   %6 = tuple(%4, %5) : any
#   return %6
# }
#
# function @main.count(%0: any, %1: any, %2: any) -> any {signature = {name = "count", nested = true, parameters = ["k"], positional = 1, positional_only = 0, qualified_name = "main.<locals>.count"}} {
#   %3 = partial(@main.count, %0, %1) : any
#   %4 = load(%0) : any
#   %5 = py.inplace{operator = "+"}(%4, 1) : any
#   %6 = store(%0, %5) : any
#   %7 = py.binary{operator = ">"}(%2, %1) : any
#   %8 = py.truth(%7) : any
#   %9 = switch(%8, @main.count.else2, @main.count.then1) : any
#   %10 = call(%9, %3, %2) : any
#   return %10
# }
#
# function @main.count.then1(%0: any, %1: any) -> any {block = 1} {
#   %2 = py.binary{operator = "-"}(%1, 1) : any
#   %3 = tuple(%2) : any
#   %4 = py.call{strict = true}(%0, %3, record<"keywords ">()) : any
#   return %4
# }
#
# function @main.count.else2(%0: any, %1: any) -> any {block = 2} {
#   return %1
# }
