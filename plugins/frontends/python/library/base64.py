"""The common encodings of the base64 module."""

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
_BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
_BASE16 = "0123456789ABCDEF"


def _encoded(data, alphabet, width, group):
    """Each letter stands for `width` bits, and padding fills up the last `group` of letters."""
    letters, held, count = [], 0, 0
    for byte in bytes(data):
        held, count = (held << 8 | byte) & 0xFFFF, count + 8
        while count >= width:
            count -= width
            letters.append(alphabet[held >> count & len(alphabet) - 1])
    if count > 0:
        letters.append(alphabet[held * (len(alphabet) >> count) & len(alphabet) - 1])
    return ("".join(letters) + "=" * (-len(letters) % group)).encode()


def _decoded(data, alphabet, width, group):
    text = data if isinstance(data, str) else data.decode("latin-1")
    text = text.replace("\n", "") if width == 6 else text
    letters, found, held, count = text.rstrip("="), bytearray(), 0, 0
    is_padded = len(text) - len(letters) == -len(letters) % group and len(letters) * width % 8 < width
    if not is_padded or not all(letter in alphabet for letter in letters):
        raise NotImplementedError("graft's base64 decodes only well-formed text")
    for letter in letters:
        held, count = (held * len(alphabet) | alphabet.index(letter)) & 0xFFFF, count + width
        if count >= 8:
            count -= 8
            found.append(held >> count & 0xFF)
    return bytes(found)


b64encode = standard_b64encode = lambda s: _encoded(s, _LETTERS + "+/", 6, 4)
b64decode = standard_b64decode = lambda s: _decoded(s, _LETTERS + "+/", 6, 4)
urlsafe_b64encode = lambda s: _encoded(s, _LETTERS + "-_", 6, 4)
urlsafe_b64decode = lambda s: _decoded(s, _LETTERS + "-_", 6, 4)
b32encode = lambda s: _encoded(s, _BASE32, 5, 8)
b32decode = lambda s: _decoded(s, _BASE32, 5, 8)
b16encode = lambda s: _encoded(s, _BASE16, 4, 2)
b16decode = lambda s: _decoded(s, _BASE16, 4, 2)
