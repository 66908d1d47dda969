"""Trains a small network on a curve: a loop, closures, objects updated in place, and matrix products.

CPython with NumPy runs this file too, with the same result.
"""

import numpy as np


class Layer:
    def __init__(self, inputs, outputs):
        self.weights = np.sin(np.arange(1.0, inputs * outputs + 1) ** 2).reshape(inputs, outputs) * inputs**-0.5
        self.bias = np.zeros(outputs)

    def __call__(self, x):
        return x @ self.weights + self.bias

    def learn(self, x, gradient, rate):
        """Takes one step, and returns the gradient of the input."""
        upstream = gradient @ self.weights.T
        self.weights -= rate * (x.T @ gradient)
        self.bias -= rate * gradient.sum(axis=0)
        return upstream


hidden, output = Layer(1, 32), Layer(32, 1)


def make_trainer(x, y, rate):
    def train():
        activity = np.tanh(hidden(x))
        error = output(activity) - y
        upstream = output.learn(activity, error / len(x), rate)
        hidden.learn(x, upstream * (1 - activity**2), rate)
        return float(np.mean(error**2))

    return train


def main(steps):
    x = np.linspace(-3.0, 3.0, 128).reshape(128, 1)
    train = make_trainer(x, np.sin(x), 0.05)
    loss = 0.0
    for step in range(steps):
        loss = train()
        if step % 400 == 0:
            print(f"step {step:4d}  loss {loss:.4f}")
    return loss
