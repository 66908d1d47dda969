"""Broadcasts and sums over pairs: a few dozen bodies under gravity."""
# case: position=f64(48, 3), velocity=f64(48, 3) / 10, mass=np.abs(f64(48)), steps=400
import numpy as np


def main(position, velocity, mass, steps):
    x, v = position.copy(), velocity.copy()
    for _ in range(steps):
        apart = x.reshape(1, -1, 3) - x.reshape(-1, 1, 3)
        squared = (apart * apart).sum(axis=2) + 0.5
        pull = mass / (squared * np.sqrt(squared))
        v += 0.001 * (apart * pull.reshape(x.shape[0], -1, 1)).sum(axis=1)
        x += 0.001 * v
    return x, v
