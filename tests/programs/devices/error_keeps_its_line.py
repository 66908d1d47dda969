"""An index that a device computed is checked before anything after it happens."""
# case: x=f32(40), rows=i64(40, hi=20)
# case: x=f32(40), rows=i64(40, lo=15, hi=30)
def main(x, rows):
    doubled = rows * 2
    print("before")
    taken = x[doubled]
    print("after")
    return taken + x
