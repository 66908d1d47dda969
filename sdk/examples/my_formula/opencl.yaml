version: 1
extends: opencl
plugins:
  - path: ${GRAFT_PLUGIN_DIR:-build}/libmy_formula.so  # relative to this file
