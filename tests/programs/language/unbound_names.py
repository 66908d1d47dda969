"""A name that the path taken did not bind raises, and one that it did bind is read."""

# case: which=0, bind=True
# case: which=0, bind=False
# case: which=1, bind=False
# case: which=2, bind=False
# case: which=3, bind=False
# case: which=3, bind=True
# types: which=int; bind=bool
sum = sum([1, 2])


def set_late():
    global late
    late = 5


def main(which, bind):
    if bind:
        local = captured = sum
        set_late()
    for turn in range(bind):
        pass
    print("before")
    if which == 0:
        return local + max(1, 2)
    if which == 1:
        return (lambda: captured)()
    if which == 2:
        return turn
    return late


if __name__ == "__main__":
    import sys

    max = {1, 2}
    with open(sys.argv[1]) as file:
        print(main(0, True))
