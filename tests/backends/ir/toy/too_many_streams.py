# The number of streams has a limit.
# stop-after: assign-streams
# set: assign-streams.count=9
# error: must be from 1 to 8
def main():
    return 1
