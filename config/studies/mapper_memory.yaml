title: Radar occupancy against local memory
description: >-
  A radar pipeline, GMTI, on the machine that R-Stream's authors give as their example. More memory
  lets more stages fuse, so that their data stays on the chip. Their own sweep starts at 8K words
  (32 KiB), where all five large stages already fit together.
model: mapper
set: {program: ../workloads/mapper/gmti.c, machine: example}
sweep:
  local_memory: {from: 2K words, to: 128K words, times: 2}
  words_per_flop: [0.005, 0.01, 0.025, 0.1]
objectives: {occupancy: max}
plots:
  - {x: local_memory, y: occupancy, hue: words_per_flop}
  - {x: local_memory, y: global_bytes, hue: words_per_flop}
details: [{local_memory: 32K words, words_per_flop: 0.025}]
