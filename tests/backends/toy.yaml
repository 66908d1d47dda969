# The build copies this file next to the plugin.
version: 1
extends: stream
plugins:
  - device_planning
  - path: ./libtoy.so
edits:
  - remove: scalar-ops
  - insert: widen-halves
    before: select-kernels
  - insert: [assign-layouts, assign-streams]
    after: select-kernels
backends: [toy, reference]
