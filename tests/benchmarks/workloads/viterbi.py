"""Maxima over a small table in a long loop, then a walk back: the likeliest path of a hidden Markov model."""
# case: transition=f64(24, 24), emission=f64(12, 24), seen=i64(4000, hi=12)
import numpy as np


def main(transition, emission, seen):
    count, states = seen.shape[0], transition.shape[0]
    back = np.zeros((count, states), dtype=np.int64)
    score = np.zeros(states)
    for t in range(count):
        options = transition + score
        best = np.argmax(options, axis=1)
        back[t] = best
        for state in range(states):
            score[state] = options[state, best[state]] + emission[seen[t], state]
    path = np.zeros(count, dtype=np.int64)
    last = int(np.argmax(score))
    for t in range(count - 1, -1, -1):
        path[t] = last
        last = int(back[t, last])
    return path, score
