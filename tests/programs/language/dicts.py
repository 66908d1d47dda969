"""Dicts with a fixed set of keys: views, copies, comprehensions and keyword arguments."""

# case: x=f32(2), pick=True
# case: x=f32(3), pick=False
# types: x=f32[?]; pick=bool


def scale(value, gain=1, shift=0, **unused):
    return value * gain + shift + len(unused)


def main(x, pick):
    params = {"w": x, "b": 0.5, "steps": 3}
    alias = params
    alias["steps"] += 1
    doubled = {key: value * 2 for key, value in params.items()}
    for key in params:
        params[key] = params[key] - doubled[key]
    options = dict(gain=2, shift=1)
    merged = {**options, "shift": 5, "other": None}
    options.update(gain=3)
    print(list(merged), list(merged.values()), len(params), "b" in params, "c" not in params.keys(), options)
    print(options.get("gain"), options.get("none", 7), dict(zip(("a", "b"), (1, 2))), sorted(merged))
    print(options == {"shift": 1, "gain": 3}, sum(options.values()), max(options, key=options.get))
    value = options["gain" if pick else "missing"]
    return params, doubled, scale(x, **merged), scale(value, **options)
