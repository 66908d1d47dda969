version: 1
extends: stream
plugins:
  - path: ${GRAFT_PLUGIN_DIR:-build}/libmy_backend.so  # relative to this file
backends: [my_backend, reference]  # by preference
