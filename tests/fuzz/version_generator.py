"""Random runs of the nests that `raise-loops` and `fuse-loops` look for, and of some that they must leave alone.

Each is a function `run(a, b, c, v, w, n, m, t)` on three matrices and two vectors with at least `n` and `m` elements
along each axis. `loss` runs it on copies, and gives one number.
"""

import random

INDICES = ["{x}"] * 9 + ["{x} + 1", "n - {x}", "0"]
STRAY_INDICES = ["{x} - 1", "2 * {x}", "{x} + 2"]
RANGES = ["{s}"] * 8 + ["1, {s}", "0, {s}, 2", "{s} - 1, -1, -1"]
TERMS = [
    "({f} + {f})", "({f} - {f})", "({f} * {f})", "({f} * t)", "np.tanh({f})", "math.sin({f})", "({f} + {i} / 8)",
    "math.sqrt(abs({f}) + 1)", "({f} / ({i} + 1))", "({f} if {i} % 2 else {f})",
]  # fmt: skip
RISKY_TERMS = ["math.sqrt({f} + 0.999)", "(1.0 / ({i} - 11))"]
ENDING = """\
    return a, b, v, total
def loss(a, b, c, v, w, n, m, t):
    a, b, v, total = run(a.copy(), b.copy(), c, v.copy(), w, n, m, t)
    return np.sum(np.sin(a)) + np.sum(b * c) + np.sum(v * w) + total
"""


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.stray = self.random.choice([0, 0, 0, 0.15])
        walks = ["rows", "rows", "vector"]
        self.kinds = self.random.choice([walks, [*walks, "row sums", "total", "total", "product", "product"]])
        # Loops are fused only if they cannot fail, and take the same rows of what they write.
        self.is_plain = self.kinds == walks
        self.rows = self.random.choice(RANGES).format(s="n")

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def index(self, counter: str) -> str:
        return self.random.choice(STRAY_INDICES if self.chance(self.stray) else INDICES).format(x=counter)

    def element(self, counters: str, target: str) -> str:
        """An array that the nest writes is mostly read where it is written."""
        array = self.random.choice("abccvww")
        if array == target[0] and not self.chance(self.stray):
            return target
        if self.is_plain and not self.chance(self.stray):
            return f"{array}[i]" if array in "vw" else f"{array}[i, {self.index('j') if counters[1:] else 1}]"
        if array in "abv" and not self.chance(0.3):
            return (
                f"v[{counters[0]}]"
                if array == "v"
                else f"{array}[{counters[0]}, {self.index(counters[-1]) if counters[1:] else 1}]"
            )
        first, second = self.random.sample([*map(self.index, counters), "1"], 2)
        return f"{array}[{first}]" if array in "vw" else f"{array}[{first}, {second}]"

    def term(self, counters: str, target: str, depth: int = 2) -> str:
        if depth == 0 or self.chance(0.3):
            return self.element(counters, target)
        text = self.random.choice(RISKY_TERMS if self.chance(self.stray) else TERMS)
        text = "abs({f})" if self.is_plain and text in TERMS and "math" in text else text
        while "{f}" in text:
            text = text.replace("{f}", self.term(counters, target, depth - 1), 1)
        return text.replace("{i}", self.random.choice(counters))

    def heads(self, counters: str) -> list[str]:
        ranges = {name: self.rows if name == "i" else self.random.choice(RANGES).format(s="m") for name in counters}
        return [f"{'    ' * depth}for {name} in range({ranges[name]}):" for depth, name in enumerate(counters)]

    def body(self, counters: str, target: str, operator: str) -> list[str]:
        lines = [f"{target} {operator} {self.term(counters, target if operator == '=' else '-')}"]
        if self.chance(0.3):
            lines = [
                f"if {self.random.choice(['c[i, 0] > 0', f'i != {counters[-1]} - 1', 'w[i] < t'])}:",
                "    " + lines[0],
            ]
            lines += ["else:", f"    {target} -= {self.term(counters, '-')}"] if self.chance(0.4) else []
        return ["    " * len(counters) + line for line in lines]

    def product(self) -> list[str]:
        left, right = (
            self.random.choice(["c[i, k]", "c[k, i]", "t * c[i, k]"]),
            self.random.choice(["b[k, j]", "c[j, k] * w[k]"]),
        )
        if self.chance(0.5):
            operator = self.random.choice(["+=", "-="])
            return [
                *self.heads("".join(self.random.sample("ijk", 3))),
                f"            a[i, j] {operator} {left} * {right}",
            ]
        heads = self.heads("ijk")
        start, last = self.random.choice(["0.0", "0", "a[i, j] * t"]), self.random.choice(["s", "s * t + v[j]"])
        return [
            *heads[:2],
            f"        s = {start}",
            heads[2],
            f"            s += {left} * {right}",
            f"        a[i, j] = {last}",
        ]

    def nest(self) -> list[str]:
        kind = self.random.choice(self.kinds)
        if kind == "product":
            return self.product()
        counters, target, operators = {
            "rows": ("ij", self.random.choice("ab") + "[i, j]", ["=", "+="]),
            "vector": ("i", "v[i]", ["=", "-="]),
            "row sums": ("ij", self.random.choice(["v[i]", "v[j]"]), ["+="]),
            "total": (self.random.choice(["i", "ij"]), "total", ["+=", "-="]),
        }[kind]
        return self.heads(counters) + self.body(counters, target, self.random.choice(operators))

    def program(self) -> str:
        lines = [line for _ in range(self.random.choice([1, 2, 2, 3])) for line in self.nest()]
        start = "import math\nimport numpy as np\ndef run(a, b, c, v, w, n, m, t):\n    total = 0.0\n"
        return start + "".join(f"    {line}\n" for line in lines) + ENDING
