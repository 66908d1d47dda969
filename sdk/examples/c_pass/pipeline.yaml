version: 1
extends: cpu
plugins:
  - path: ${GRAFT_PLUGIN_DIR:-build}/libc_pass.so  # relative to this file
edits:
  - {insert: cancel-negations, after: specialize}
