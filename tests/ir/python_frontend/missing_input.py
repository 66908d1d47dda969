# An entry's parameter needs a type, a value or a default.
# passes:
# types: a=int
def main(a, b, c=1):
    return a + b + c


# error: the parameter 'b' of 'main' has no value and no type
