# A pin must name one of the pipeline's backends.
# stop-after: assign-streams
# set: select-kernels.pin={add: abacus}
# error: 'add' is pinned to 'abacus', which is not a backend of the pipeline
def main():
    return 1
