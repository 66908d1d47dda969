"""The hashes of the hashlib module that work on words of 32 bits."""

import math

_WORD = 0xFFFFFFFF
_PRIMES = [n for n in range(2, 312) if all(n % d != 0 for d in range(2, n))]


def _turned(word, count):
    """Rotated to the left."""
    return ((word & _WORD >> count) << count | word >> 32 - count) & _WORD


_fraction_bits = lambda number: int(number % 1 * 4294967296)


def _md5_rounds(state, words, constants):
    a, b, c, d = state
    shifts = [7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21]
    for step in range(64):
        if step < 32:
            mixed, place = (b & c | ~b & d, step) if step < 16 else (d & b | ~d & c, 5 * step + 1)
        else:
            mixed, place = (b ^ c ^ d, 3 * step + 5) if step < 48 else (c ^ (b | ~d), 7 * step)
        total = a + mixed + constants[step] + words[place % 16] & _WORD
        a, d, c, b = d, c, b, b + _turned(total, shifts[step // 16 * 4 + step % 4]) & _WORD
    return [a, b, c, d]


def _sha1_rounds(state, words, constants):
    a, b, c, d, e = state
    for step in range(80):
        if step >= 16:
            words.append(_turned(words[-3] ^ words[-8] ^ words[-14] ^ words[-16], 1))
        mixed = b & c | ~b & d if step < 20 else b & c | b & d | c & d if 40 <= step < 60 else b ^ c ^ d
        a, b, c, d, e = _turned(a, 5) + mixed + e + constants[step // 20] + words[step] & _WORD, a, _turned(b, 30), c, d
    return [a, b, c, d, e]


def _sha256_rounds(state, words, constants):
    a, b, c, d, e, f, g, h = state
    for step in range(64):
        if step >= 16:
            old, new = words[-15], words[-2]
            spread = (_turned(old, 25) ^ _turned(old, 14) ^ old >> 3) + (
                _turned(new, 15) ^ _turned(new, 13) ^ new >> 10
            )
            words.append(words[-16] + words[-7] + spread & _WORD)
        first = h + (_turned(e, 26) ^ _turned(e, 21) ^ _turned(e, 7)) + (e & f ^ ~e & g) + constants[step] + words[step]
        second = (_turned(a, 30) ^ _turned(a, 19) ^ _turned(a, 10)) + (a & b ^ a & c ^ b & c)
        a, b, c, d, e, f, g, h = first + second & _WORD, a, b, c, d + first & _WORD, e, f, g
    return [a, b, c, d, e, f, g, h]


def _tables(name):
    """The rounds, the first state and the constants. Those are computed once."""
    cell = __op.py.global_cell(name="constants of " + name)
    if not __op.is_set(cell):
        start = [0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476]
        if name == "md5":
            __op.store(cell, (_md5_rounds, start, [int(abs(math.sin(k + 1)) * 4294967296) for k in range(64)]))
        elif name == "sha1":
            __op.store(cell, (_sha1_rounds, start + [0xC3D2E1F0], [int(math.sqrt(k) * 2**30) for k in (2, 3, 5, 10)]))
        else:
            start = [_fraction_bits(math.sqrt(prime)) for prime in _PRIMES[:8]]
            __op.store(cell, (_sha256_rounds, start, [_fraction_bits(math.cbrt(prime)) for prime in _PRIMES]))
    return __op.load(cell)


class _Hash(object):
    block_size = 64

    def __init__(self, string=b"", *, usedforsecurity=True):
        self._state, self._rest, self._length = __op.py.open_list(tuple(_tables(self.name)[1])), b"", 0
        self.update(string)

    digest_size = property(lambda self: 4 * len(self._state))
    hexdigest = lambda self: self.digest().hex()

    def update(self, data, /):
        if isinstance(data, str):
            raise TypeError("Strings must be encoded before hashing")
        (rounds, _, constants), whole = _tables(self.name), self._rest + bytes(data)
        shifts = (0, 8, 16, 24) if self._order == "little" else (24, 16, 8, 0)
        word = lambda at: (
            whole[at] << shifts[0]
            | whole[at + 1] << shifts[1]
            | whole[at + 2] << shifts[2]
            | whole[at + 3] << shifts[3]
        )
        for start in range(0, len(whole) - 63, 64):
            changes = rounds(self._state, [word(at) for at in range(start, start + 64, 4)], constants)
            self._state = [old + change & _WORD for old, change in zip(self._state, changes)]
        self._rest, self._length = whole[len(whole) // 64 * 64 :], self._length + len(whole) - len(self._rest)

    def copy(self):
        made = type(self)()
        made._state, made._rest, made._length = self._state, self._rest, self._length
        return made

    def digest(self):
        last = self.copy()
        last.update(b"\x80" + bytes((55 - self._length) % 64) + (8 * self._length).to_bytes(8, self._order))
        return b"".join([word.to_bytes(4, self._order) for word in last._state])


class md5(_Hash):
    name = "md5"
    _order = "little"


class sha1(_Hash):
    name = "sha1"
    _order = "big"


class sha256(_Hash):
    name = "sha256"
    _order = "big"
