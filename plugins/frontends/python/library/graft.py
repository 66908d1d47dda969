"""What a program finds under `import graft`. The names with an underscore serve the source that the Python package writes."""

import numpy
import random


def jit(function=None, /, **options):
    return (lambda decorated: decorated) if function is None else function


def _refuse(cause, way_out):
    return __op.py.refuse(cause, way_out)


def _blank(cls):
    return __op.py.blank(cls)


def _arranged(members, layout):
    __op.table_arrange(__op.item(members, 0), layout)
    return members


def _keep_attribute_order(cls):
    __op.py.attribute_order(__op.py.blank(cls, is_hidden=True))


def _noted(exceptions, exception):
    exceptions.clear()
    exceptions.append(exception)
    return exception


def _use_standard_error(write):
    __op.store(__op.py.global_cell(name="writer of standard error"), write)


def _use_numpy_state(state):
    __op.store(__op.np.random.shared(of="numpy"), state)


def _use_python_state(state):
    __op.store(__op.np.random.shared(of="python"), state)


def _numpy_generator(state):
    generator = numpy.random.default_rng(0)
    generator._state = generator.bit_generator._state = state
    generator.bit_generator.seed_seq = None  # The seed is not carried along, so `spawn` must fail.
    return generator


def _legacy_generator(state):
    generator = numpy.random.RandomState(0)
    generator._state = state
    return generator


def _python_generator(state):
    generator = random.Random(0)
    generator._state = state
    return generator


def _complex(real, imag):
    return __op.np.complex(real, imag, is_argument=True)


class _Variable:
    """A variable of the interpreter that the program assigns, as `variable[0]`. The list has its value, if any."""

    def __init__(self, values, name):
        self.values, self.name = values, name

    def __getitem__(self, _):
        if len(self.values) == 0:
            raise NameError("name '" + self.name + "' is not defined")
        return self.values[0]

    def __setitem__(self, _, value):
        if len(self.values) == 0:
            self.values.append(value)
        else:
            self.values[0] = value

    def __delitem__(self, _):
        self[0]
        self.values.clear()


class _Namespace(object):
    """Stands for argparse's."""

    def __repr__(self):
        return "Namespace(" + ", ".join([f"{key}={value!r}" for key, value in vars(self).items()]) + ")"
