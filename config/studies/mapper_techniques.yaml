title: What array expansion, skewing and joint decisions gain
description: >-
  One run of each program, with frames kept apart. The stencil has no parallel loop until it is
  skewed, and the filter bank's one scratch row blocks its bands until it is expanded.
model: mapper
set: {machine: example, overlap_frames: false, joint_effort: 0.1}
sweep:
  program: [../workloads/mapper/stencil.c, ../workloads/mapper/fir_bank.c]
  techniques: ["2.0", "3.0"]
  processors: [1, 2, 4, 8, 16]
baseline: {techniques: "2.0", processors: 1}
derive: {speed_up: 1 / cycles_ratio}
objectives: {speed_up: max}
across: {program: geomean}
plots:
  - {x: processors, y: speed_up, hue: techniques, col: program}
