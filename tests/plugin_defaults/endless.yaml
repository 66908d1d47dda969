version: 1
extends: naive.yaml
edits:
  - {insert: spin, after: specialize}
