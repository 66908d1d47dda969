# A keyword that the declaration lacks is refused.
# stop-after: specialize
# types: x=f32[3]
# error: 'my_formula.softsign' has no attribute 'scael'
from my_formula import softsign


def main(x):
    return softsign(x, scael=2.0)
