"""Tuples that grow in loops and recursions, and what NumPy and zip make of them."""
# case: n=0, distances=f64(4,4)
# case: n=1, distances=f64(4,4)
# case: n=4, distances=f64(4,4)
import numpy as np


def bit_strings(n):
    found = []

    def extend(bits):
        if len(bits) == n:
            found.append(bits)
            return
        for bit in range(2):
            extend(bits + (bit,))

    extend(())
    return found


def best_tour(distances, path):
    if len(path) == len(distances):
        return sum(distances[a, b] for a, b in zip(path, path[1:])), path
    return min(best_tour(distances, path + (city,)) for city in range(len(distances)) if city not in path)


def zeros(n, done):
    return done if len(done) == n else zeros(n, done + (0,))


def beam(n):
    hypotheses = [(0.0, (0,))]
    for _ in range(n):
        extended = [(score + token, tokens + (token,)) for score, tokens in hypotheses for token in range(2)]
        hypotheses = sorted(extended, reverse=True)[:3]
    return hypotheses


def padded(shape):
    return np.ones(shape) if len(shape) == 4 else padded(shape + (2,))


def main(n, distances):
    strings = bit_strings(n)
    print(len(strings), strings[-1], zeros(n, ()), best_tour(distances, (0,))[1])
    scores, tokens = zip(*beam(n))
    print(scores, tokens, list(zip(*[(i, i / 2) for i in range(n)])), list(zip(*strings)))
    rows = (distances[0],)
    for i in range(n):
        rows += (distances[i] * 2,)
    return np.array(strings), np.array(tokens), np.stack(rows), np.array(rows), padded((1,))
