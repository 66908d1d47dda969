"""What CPython imports. graft does not read this file: the plugin claims the name."""


def softsign(x, scale=1.0):
    return x / (scale + abs(x))
