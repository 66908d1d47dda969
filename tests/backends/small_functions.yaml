# Splits nearly every program, so that the test programs pass between native code and its interpreter in all ways.
version: 1
extends: cpu
edits:
  - set: cpu
    options: {function_size: 24}
