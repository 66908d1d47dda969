version: 1
extends: cpu
plugins:
  - path: ${GRAFT_PLUGIN_DIR:-build}/libmy_pass.so  # relative to this file
edits:
  - insert:
      name: my_pass
      options: {limit: 6}
    after: specialize
