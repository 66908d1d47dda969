"""What is outside the subset is refused where it stands, and only if it is reached."""

# case:
import time

import numpy as np


def main():
    if isinstance(1, str):
        return {1, 2}
    return 1


def with_inheritance():
    class Word(str):  # refused: inheriting from 'str'
        pass


def with_other_import():
    import no_such_module

    return no_such_module.value  # refused: cannot be imported


def with_unknown_function():
    return time.tzset()  # refused: 'time.tzset' is not supported


def with_unknown_name():
    return eval("1")  # refused: 'eval'


def with_missing_argument():
    return (lambda a, b: a)(1)  # refused: missing the argument 'b'


def with_wrong_operands():
    return (1, 2) + [3]  # refused: 'tuple' and 'list'


def with_attribute_of_a_number():
    return (1.5).shape  # refused: no attribute 'shape'


def with_identity_of_tuples():
    x = (np.zeros(2), 1)
    return x is x  # refused: identity


def with_array_of_none():
    return np.asarray(None)  # refused: no arrays that hold None


def dtype_called():
    return np.ones(2).dtype(3)  # refused: not callable


def dtype_as_class():
    return isinstance(np.float64(1), (int, np.ones(2).dtype))  # refused: needs a type
