version: 1
extends: stream
plugins:
  - path: ${GRAFT_PLUGIN_DIR}/libprobe.so
edits:
  - insert: log-dependences
    after: simplify#2
