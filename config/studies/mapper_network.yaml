title: The smallest machine that runs ResNet-18 at 30 frames a second
description: >-
  Elements and multipliers have 8 bits, at 500 MHz and 22 nm. A frame has 3.4 billion flops, so
  a machine needs at least 203 ALUs. Bandwidth costs the area of its interface. To size a machine
  for your own network, name its .onnx file as the program.
model: mapper
set:
  program: ../workloads/mapper/resnet18.onnxtxt
  defines: {batch: 1}
  element_bits: 8
  alu_type: int8
  dram_type: lpddr
  node: 22 nm
points:
  - {processors: 1, alus: 256}
  - {processors: 1, alus: 320}
  - {processors: 1, alus: 384}
  - {processors: 2, alus: 128}
sweep:
  local_memory: [16 KiB, 32 KiB, 64 KiB, 128 KiB]
  bandwidth: [0.6 GB/s, 0.8 GB/s, 1.2 GB/s]
derive: {frames_per_second: 1 / seconds}
objectives: {area_mm2: min, joules: min}
recommend: {tolerance: 0.1, cheapest: area_mm2}  # the smallest, unless it costs 10% more energy
constraints: [frames_per_second >= 30]
plots:
  - {x: frames_per_second, y: area_mm2, hue: meets_constraints}
  - {x: sram_bytes, y: joules, hue: bandwidth}
