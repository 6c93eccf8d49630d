title: The radar pipeline on each preset machine
description: >-
  One C program, mapped on every preset. Each mapping is executed and compared with the program.
model: mapper
set: {program: ../workloads/mapper/gmti.c, verify: true}
sweep:
  machine: [example, example-1.6, trips, smart-memories, raw, m-chip, imagine]
derive: {over_bound: cycles / bound_cycles}
objectives: {frame_seconds: min}
plots:
  - {x: machine, y: frame_seconds}
  - {x: machine, y: occupancy}
  - {x: machine, y: over_bound}
details: [{machine: example}]
