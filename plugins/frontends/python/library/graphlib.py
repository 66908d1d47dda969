"""The graphlib module."""


class CycleError(ValueError):
    pass


class TopologicalSorter(object):
    """`_waiting` counts the predecessors of each node that are not done. It is -1 once handed out, and -2 once done."""

    def __init__(self, graph=None):
        self._waiting, self._successors, self._ready = dict.fromkeys(()), dict.fromkeys(()), []
        self._is_prepared, self._handed_out = False, 0
        if graph is not None:
            for node, predecessors in graph.items():
                self.add(node, *predecessors)

    def _enter(self, node):
        if node not in self._waiting:
            self._waiting[node], self._successors[node] = 0, []

    def add(self, node, *predecessors):
        if self._is_prepared:
            raise ValueError("Nodes cannot be added after a call to prepare()")
        self._enter(node)
        self._waiting[node] += len(predecessors)
        for predecessor in predecessors:
            self._enter(predecessor)
            self._successors[predecessor].append(node)

    def prepare(self):
        if self._is_prepared:
            raise ValueError("cannot prepare() more than once")
        self._is_prepared = True
        self._ready.extend([node for node, count in self._waiting.items() if count == 0])
        seen = set()
        for start in self._waiting:
            if start not in seen:
                self._search_for_cycle(start, seen)

    def _search_for_cycle(self, start, seen):
        seen.add(start)
        path, turns = [start], {start: 0}
        while path:
            following = self._successors[path[-1]]
            if turns[path[-1]] == len(following):
                del turns[path.pop()]
                continue
            node = following[turns[path[-1]]]
            turns[path[-1]] += 1
            if node in turns:
                raise CycleError("nodes are in a cycle", path[path.index(node) :] + [node])
            if node not in seen:
                seen.add(node)
                path.append(node)
                turns[node] = 0

    def _require_prepared(self):
        if not self._is_prepared:
            raise ValueError("prepare() must be called first")

    def get_ready(self):
        self._require_prepared()
        nodes = tuple(self._ready)
        for node in nodes:
            self._waiting[node] = -1
        self._handed_out += len(nodes)
        self._ready.clear()
        return nodes

    def is_active(self):
        self._require_prepared()
        return self._handed_out > 0 or len(self._ready) > 0

    __bool__ = lambda self: self.is_active()

    def done(self, *nodes):
        self._require_prepared()
        for node in nodes:
            if self._waiting.get(node) != -1:
                raise ValueError(f"node {node!r} is not one that get_ready() has passed out")
            self._waiting[node] = -2
            self._handed_out -= 1
            for successor in self._successors[node]:
                self._waiting[successor] -= 1
                if self._waiting[successor] == 0:
                    self._ready.append(successor)

    def static_order(self):
        self.prepare()
        while self.is_active():
            nodes = self.get_ready()
            yield from nodes
            self.done(*nodes)
