"""Archives, raw arrays, folders and the environment."""

import os

import numpy as np


def main():
    np.savez("plain", np.arange(3), weights=np.eye(2, dtype=np.float32).T)
    np.savez_compressed("small.npz", zeros=np.zeros((300, 300)))
    with np.load("plain.npz") as plain:
        print(plain.files, plain["weights"], {name: value.shape for name, value in plain.items()})
    print(np.load("small.npz")["zeros"].shape, np.load("given.npz")["wide"].sum(), sorted(os.listdir()))
    np.arange(4.0).tofile("raw")
    os.environ["GRAFT_TEST"] = "set"
    print(np.fromfile("raw", count=2, offset=8), os.getenv("GRAFT_TEST"), os.getenv("NO_SUCH_VARIABLE"), input("> "))
