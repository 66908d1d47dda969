"""Transcendental functions and selection on long vectors: the price of a barrier option over many paths."""
# case: shocks=f32(64, 50000), strike=1.0, barrier=0.8
import numpy as np


def main(shocks, strike, barrier):
    price = np.ones(shocks.shape[1], dtype=np.float32)
    alive = np.ones(shocks.shape[1], dtype=np.float32)
    for day in range(shocks.shape[0]):
        price = price * np.exp(np.float32(0.0001) + np.float32(0.02) * shocks[day])
        alive = np.where(price < np.float32(barrier), np.float32(0.0), alive)
    return float((alive * np.maximum(price - np.float32(strike), np.float32(0.0))).mean())
