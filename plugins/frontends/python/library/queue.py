"""The queue module, for a single thread. A call that would wait for another one raises NotImplementedError."""

import collections
import heapq


class Empty(Exception):
    pass


class Full(Exception):
    pass


def _give_up(error, block, timeout):
    if block and timeout is None:
        raise NotImplementedError("this call of a queue would wait for ever, since graft has no threads")
    raise error


class Queue(object):
    def __init__(self, maxsize=0):
        self.maxsize, self.queue, self.unfinished_tasks = maxsize, self._new_items(), 0

    __class_getitem__ = lambda self, parameters: self
    _new_items = lambda self: collections.deque()
    _put = lambda self, item: self.queue.append(item)
    _get = lambda self: self.queue.popleft()
    qsize = lambda self: len(self.queue)
    empty = lambda self: len(self.queue) == 0
    full = lambda self: 0 < self.maxsize <= len(self.queue)
    put_nowait = lambda self, item: self.put(item, False)
    get_nowait = lambda self: self.get(False)

    def put(self, item, block=True, timeout=None):
        if self.full():
            _give_up(Full, block, timeout)
        self._put(item)
        self.unfinished_tasks += 1

    def get(self, block=True, timeout=None):
        if self.empty():
            _give_up(Empty, block, timeout)
        return self._get()

    def task_done(self):
        if self.unfinished_tasks <= 0:
            raise ValueError("task_done() called too many times")
        self.unfinished_tasks -= 1

    def join(self):
        if self.unfinished_tasks > 0:
            _give_up(Full, True, None)


class LifoQueue(Queue):
    _new_items = lambda self: []
    _get = lambda self: self.queue.pop()


class PriorityQueue(Queue):
    _new_items = lambda self: []
    _put = lambda self, item: heapq.heappush(self.queue, item)
    _get = lambda self: heapq.heappop(self.queue)


class SimpleQueue(Queue):
    def __init__(self):
        super().__init__()
