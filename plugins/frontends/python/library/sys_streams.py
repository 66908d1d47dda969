"""The standard streams. The methods of those for output are in builtins.py."""

stdin = builtins._standard_input()
stdout = __op.tuple(name="stdout stream builtin")
stderr = __op.tuple(name="stderr stream builtin")
