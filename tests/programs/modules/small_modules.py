"""Queues, topological sorts, hashes, encodings and colours."""
# case: n=3
# case: n=70

import base64
import colorsys
import graphlib
import hashlib
import io
import queue


def main(n):
    waiting = queue.PriorityQueue()
    for i in range(3):
        waiting.put((n * i % 4, str(i)))
    print(waiting.get(), waiting.qsize(), list(graphlib.TopologicalSorter({1: [2, n], 2: [n]}).static_order()))
    data = bytes(range(n))
    print(hashlib.md5(data).hexdigest(), hashlib.sha1(data).hexdigest(), hashlib.sha256(data).hexdigest())
    print(base64.b64encode(data[:5]), base64.b32decode(base64.b32encode(data)) == data, io.BytesIO(data).read(2))
    print(
        colorsys.hsv_to_rgb(n / 100, 0.5, 1.0), colorsys.rgb_to_hls(0.2, n / 100, 0.4), min({n, 5}), max({n, -n, 2.5})
    )
