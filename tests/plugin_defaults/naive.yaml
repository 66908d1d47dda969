version: 1
extends: cpu
plugins: [naive]
