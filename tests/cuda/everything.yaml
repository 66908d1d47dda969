# Sends even the smallest work to the device, so that small test programs try its kernels.
version: 1
extends: cuda
edits:
  - set: differentiate
    options: {least_array_work: 0}
backends:
  - name: cuda
    options: {least_work: 0}
  - cpu
  - reference
