# A pin to a backend that lacks the operation is refused at the operation.
# stop-after: assign-streams
# set: select-kernels.pin={multiply: toy}
# types: x=f32[6,6]
# error: pin_without_kernel.py:8
# error: 'multiply' is pinned to 'toy', but it has no kernel
def main(x):
    return x * x
