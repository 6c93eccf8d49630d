title: How much does blocking speed up sgemm on the Vortex of 2022?
description: >-
  The experiment published as "Vortex: OpenCL Compatible RISC-V Based GPGPU (Part 2)", from
  OpenCL source. At n = 128 on 4 cores that measured 1.528 FLOP a cycle for the naive kernel, and
  8.361 with 4 x 4 blocks in registers. Local memory did not work then; the tiled kernel uses it.
model: vortex
set: {workload: ../workloads/vortex/sgemm.py, machine: vortex-2022}
sweep:
  args.kernel: [naive, blocked, tiled]
  args.n: [16, 32, 64, 128]
  cores: [1, 2, 4, 8, 16]
baseline: {args.kernel: naive}
labels: {args.n: matrix size}
details: [{args.kernel: blocked, args.n: 128, cores: 4}]
plots:
  - title: FLOP per cycle by cores; the published figures are for n = 128 on 4
    x: cores
    y: flops_per_cycle
    hue: args.kernel
    col: args.n
    marks: {"published, naive": 1.528, "published, blocked": 8.361}
  - {x: args.n, y: utilisation, hue: args.kernel, col: cores}
