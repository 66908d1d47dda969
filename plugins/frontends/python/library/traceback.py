"""graft keeps no frames, so only the last line of a traceback can be shown."""

import builtins
import sys


def print_exc():
    handled = builtins._handled()
    text = str(handled)
    sys.stderr.write(type(handled).__name__ + (": " + text if text else "") + "\n")
