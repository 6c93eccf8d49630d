title: Radar occupancy against global bandwidth
description: >-
  A radar pipeline, GMTI, on the machine that R-Stream's authors give as their example. Their own
  sweep runs from 0.025 to 0.150 words a peak flop. This one goes lower, since a fully fused
  pipeline needs only 0.005.
model: mapper
set: {program: ../workloads/mapper/gmti.c, machine: example}
sweep:
  words_per_flop: [0.002, 0.004, 0.008, 0.0125, 0.025, 0.05, 0.075, 0.1, 0.125, 0.15]
  local_memory: [2K words, 4K words, 32K words]
objectives: {occupancy: max}
plots:
  - {x: words_per_flop, y: occupancy, hue: local_memory}
