version: 1
extends: cpu
plugins:
  - path: ${GRAFT_PLUGIN_DIR:-build}/libnan_check.so  # relative to this file
edits:
  - {insert: nan-check, after: specialize}
