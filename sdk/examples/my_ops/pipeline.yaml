version: 1
extends: cpu
plugins:
  - path: ${GRAFT_PLUGIN_DIR:-build}/libmy_ops.so  # relative to this file
