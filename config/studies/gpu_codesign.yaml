title: Which tiles, L2 and bandwidth multiply matrices quickest, within 105 mm²?
description: >-
  A product of 4096 x 4096 matrices on a GPU with an A100's cores. The kernel's tile and block are
  tuned together with the machine's L2 and memory channels, since larger tiles need less bandwidth.
  Launches are sampled. The area is that of the modelled structures, of which the A100 has 194 mm².
model: gpu
set: {workload: ../workloads/sgemm/sgemm.py, machine: a100, sample: auto}
points:
  - {args.side: 8, args.tile: 4}
  - {args.side: 16, args.tile: 4}
  - {args.side: 16, args.tile: 8}
sweep:
  l2_size: [1 MiB, 4 MiB, 32 MiB]
  dram_channels: [1, 2, 4, 16]
objectives: {seconds: min}
constraints: [area_mm2 <= 105 mm2]
