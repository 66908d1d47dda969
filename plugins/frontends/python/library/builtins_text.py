"""The methods of strings. Their kernels, in graft/ops/text.hpp, serve bytes too, and fold on constants."""

# Characters and numbers


def ord(character, /):
    return __op.string_code(_as_text(character))


def chr(code, /):
    return __op.string_of_code(code)


def bin(number, /):
    return format(_any_int(number), "#b")


def oct(number, /):
    return format(_any_int(number), "#o")


def hex(number, /):
    return format(_any_int(number), "#x")


def ascii(value, /):
    return "".join([_ascii_character(character) for character in repr(value)])


def _ascii_character(character):
    code = ord(character)
    if code < 0x100:
        return character if code < 0x80 else f"\\x{code:02x}"
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def _as_text(value):
    return bytes(value) if __op.py.is_of(value, family="bytearray") else value


# Searching


def _sought(text, part):
    return bytes((part,)) if __op.py.is_of(text, family="bytes") and _is_scalar(part) else _as_text(part)


def _str_find(text, part, start=None, end=None, /):
    return __op.string_find(text, _sought(text, part), start, end)


def _str_rfind(text, part, start=None, end=None, /):
    return __op.string_find(text, _sought(text, part), start, end, from_end=True)


def _found(text, position):
    if position < 0:
        raise ValueError("substring not found" if isinstance(text, str) else "subsection not found")
    return position


def _str_index(text, part, start=None, end=None, /):
    return _found(text, _str_find(text, part, start, end))


def _str_rindex(text, part, start=None, end=None, /):
    return _found(text, _str_rfind(text, part, start, end))


def _str_count(text, part, start=None, end=None, /):
    return __op.string_count(text, _sought(text, part), start, end)


def _are_known_strings(a, b):
    return isinstance(b, str) and __op.py.is_kind((a, b), kind="known")


def _str_startswith(text, prefix, start=None, end=None, /):
    if start is None and end is None and _are_known_strings(text, prefix):
        return text[: len(prefix)] == prefix
    if isinstance(prefix, tuple):
        return any(__op.string_begins(text, one, start, end) for one in prefix)
    return __op.string_begins(text, _as_text(prefix), start, end)


def _str_endswith(text, suffix, start=None, end=None, /):
    if start is None and end is None and _are_known_strings(text, suffix):
        return len(suffix) <= len(text) and text[len(text) - len(suffix) :] == suffix
    if isinstance(suffix, tuple):
        return any(__op.string_begins(text, one, start, end, from_end=True) for one in suffix)
    return __op.string_begins(text, _as_text(suffix), start, end, from_end=True)


# Parts


def _str_split(text, /, sep=None, maxsplit=-1):
    return __op.string_split(text, sep, maxsplit)


def _str_rsplit(text, /, sep=None, maxsplit=-1):
    return __op.string_split(text, sep, maxsplit, from_end=True)


def _str_splitlines(text, /, keepends=False):
    return __op.string_lines(text, keepends)


def _cut_at(text, separator, position):
    if len(separator) == 0:
        raise ValueError("empty separator")
    return text[:position], separator, text[position + len(separator) :]


def _str_partition(text, separator, /):
    position = __op.string_find(text, separator, None, None)
    return (text, text[:0], text[:0]) if position < 0 else _cut_at(text, separator, position)


def _str_rpartition(text, separator, /):
    position = __op.string_find(text, separator, None, None, from_end=True)
    return (text[:0], text[:0], text) if position < 0 else _cut_at(text, separator, position)


def _str_strip(text, characters=None, /):
    return __op.string_strip(text, characters)


def _str_lstrip(text, characters=None, /):
    return __op.string_strip(text, characters, side="left")


def _str_rstrip(text, characters=None, /):
    return __op.string_strip(text, characters, side="right")


def _str_removeprefix(text, prefix, /):
    return text[len(prefix) :] if __op.string_begins(text, prefix, None, None) else text


def _str_removesuffix(text, suffix, /):
    return text[: len(text) - len(suffix)] if __op.string_begins(text, suffix, None, None, from_end=True) else text


# New strings


def _str_join(separator, iterable, /):
    if __op.py.has_operation(name="string_join"):
        return __op.string_join(separator, iterable if __op.py.is_kind(iterable, kind="list") else list(iterable))
    joined, before = "", ""
    for part in iterable:
        joined, before = __op.py.join(joined, before, part), separator
    return joined


def _repeat_string(string, count):
    repeated, count = "", __op.np.index(count)
    while count > 0:
        if count & 1:
            repeated += string
        count >>= 1
        if count > 0:
            string += string
    return repeated


def _str_replace(text, old, new, count=-1, /):
    return __op.string_replace(text, old, new, count)


def _filling(text, fill):
    return b" " if fill is ... and __op.py.is_of(text, family="bytes") else " " if fill is ... else fill


def _str_ljust(text, width, fill=..., /):
    return __op.string_pad(text, width, _filling(text, fill))


def _str_rjust(text, width, fill=..., /):
    return __op.string_pad(text, width, _filling(text, fill), align="right")


def _str_center(text, width, fill=..., /):
    return __op.string_pad(text, width, _filling(text, fill), align="center")


def _str_zfill(text, width, /):
    sign = text[:1] if text.startswith(("+", "-")) else ""
    return sign + text[len(sign) :].rjust(width - len(sign), "0")


def _str_expandtabs(text, /, tabsize=8):
    return __op.string_expand_tabs(text, tabsize)


def _str_static_maketrans(sources, targets=..., removed="", /):
    table = _new_table()
    if targets is ...:
        for key, value in _pairs_of(sources):
            table[__op.py.by_type(_code_of_key, key)] = value
        return table
    if len(sources) != len(targets):
        raise ValueError("the first two maketrans arguments must have equal length")
    for source, target in zip(sources, targets):
        table[ord(source)] = ord(target)
    for source in removed:
        table[ord(source)] = None
    return table


_str_maketrans = lambda _, *arguments: _str_static_maketrans(*arguments)


def _code_of_key(key):
    if isinstance(key, str) and len(key) != 1:
        raise ValueError("string keys in translate table must be of length 1")
    return ord(key) if isinstance(key, str) else key


def _translated(target):
    return "" if target is None else target if isinstance(target, str) else chr(target)


def _str_translate(text, table, /):
    if not _is_exact_dict(table):
        __op.py.refuse("translate takes only a dict", "make one with str.maketrans")
    return "".join([__op.py.by_type(_translated, table.get(ord(character), character)) for character in text])


_str_lower = _bytes_lower = lambda text: __op.string_case(text, method="lower")
_str_upper = _bytes_upper = lambda text: __op.string_case(text, method="upper")
_str_swapcase = _bytes_swapcase = lambda text: __op.string_case(text, method="swapcase")
_str_capitalize = _bytes_capitalize = lambda text: __op.string_case(text, method="capitalize")
_str_title = _bytes_title = lambda text: __op.string_case(text, method="title")
_str_casefold = lambda text: __op.string_case(text, method="casefold")
_str_isalpha = _bytes_isalpha = lambda text: __op.string_test(text, method="isalpha")
_str_isalnum = _bytes_isalnum = lambda text: __op.string_test(text, method="isalnum")
_str_isascii = _bytes_isascii = lambda text: __op.string_test(text, method="isascii")
_str_isdigit = _bytes_isdigit = lambda text: __op.string_test(text, method="isdigit")
_str_isspace = _bytes_isspace = lambda text: __op.string_test(text, method="isspace")
_str_islower = _bytes_islower = lambda text: __op.string_test(text, method="islower")
_str_isupper = _bytes_isupper = lambda text: __op.string_test(text, method="isupper")
_str_istitle = _bytes_istitle = lambda text: __op.string_test(text, method="istitle")
_str_isdecimal = lambda text: __op.string_test(text, method="isdecimal")
_str_isnumeric = lambda text: __op.string_test(text, method="isnumeric")
_str_isprintable = lambda text: __op.string_test(text, method="isprintable")
_str_isidentifier = lambda text: __op.string_test(text, method="isidentifier")
