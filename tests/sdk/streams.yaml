version: 1
extends: cpu
plugins:
  - path: ${GRAFT_PLUGIN_DIR}/libprobe.so
edits:
  - insert: log-dependences
    after: lower-labels
