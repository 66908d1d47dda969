"""The itertools module."""


def product(*iterables, repeat=1):
    if repeat < 0:
        raise ValueError("repeat argument cannot be negative")
    pools = tuple(list(iterable) for iterable in iterables) * repeat if repeat else ()
    count = 1
    for pool in pools:
        # No loop gets as far as this limit.
        count = min(count, 2**62 // max(len(pool), 1)) * len(pool)
    return map(lambda number: _combination(pools, number), range(count))


def _combination(pools, number):
    chosen = ()
    for pool in pools[::-1]:
        number, chosen = number // len(pool), (pool[number % len(pool)],) + chosen
    return chosen
