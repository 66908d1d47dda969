"""Colours by hue, saturation, and value or lightness."""


def _hue(r, g, b, high, spread):
    red, green, blue = (high - r) / spread, (high - g) / spread, (high - b) / spread
    sixths = blue - green if r == high else 2.0 + red - blue if g == high else 4.0 + green - red
    return sixths / 6.0 % 1.0


def rgb_to_hsv(r, g, b):
    high, low = max(r, g, b), min(r, g, b)
    return (0.0, 0.0, high) if high == low else (_hue(r, g, b, high, high - low), (high - low) / high, high)


def hsv_to_rgb(h, s, v):
    if s == 0.0:
        return v, v, v
    sector = int(h * 6.0)
    part = h * 6.0 - sector
    low, falling, rising = v * (1.0 - s), v * (1.0 - s * part), v * (1.0 - s * (1.0 - part))
    levels = [v, falling, low, low, rising, v]
    return levels[sector % 6], levels[(sector - 2) % 6], levels[(sector - 4) % 6]


def rgb_to_hls(r, g, b):
    high, low = max(r, g, b), min(r, g, b)
    lightness = (high + low) / 2.0
    if high == low:
        return 0.0, lightness, 0.0
    saturation = (high - low) / (high + low if lightness <= 0.5 else 2.0 - high - low)
    return _hue(r, g, b, high, high - low), lightness, saturation


def _level(low, high, hue):
    hue = hue % 1.0
    if hue < 1.0 / 6.0:
        return low + (high - low) * hue * 6.0
    return high if hue < 0.5 else low + (high - low) * (2.0 / 3.0 - hue) * 6.0 if hue < 2.0 / 3.0 else low


def hls_to_rgb(h, l, s):
    if s == 0.0:
        return l, l, l
    high = l * (1.0 + s) if l <= 0.5 else l + s - l * s
    low = 2.0 * l - high
    return _level(low, high, h + 1.0 / 3.0), _level(low, high, h), _level(low, high, h - 1.0 / 3.0)
