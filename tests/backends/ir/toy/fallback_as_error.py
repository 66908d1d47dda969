# Without fallback, work that the first backend lacks is refused, though a view is not.
# stop-after: assign-streams
# set: select-kernels.fallback=false
# types: x=f32[6,6]
# error: 'multiply' would fall back (toy: it has no kernel for the operation)
def main(x):
    y = x.T + x
    return y * y
