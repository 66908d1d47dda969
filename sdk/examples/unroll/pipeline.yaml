version: 1
extends: cpu
plugins:
  - path: ${GRAFT_PLUGIN_DIR:-build}/libunroll.so  # relative to this file
edits:
  - insert: unroll
    after: simplify#1
