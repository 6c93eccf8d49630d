title: Does block prefetching pay, for which kernels, and with how large a buffer?
description: >-
  The adaptive block prefetcher on a GTX480, with a buffer of 4 to 32 KiB.
  Its rivals are the published R-Machine, next-line and stride prefetchers with 16 KiB each,
  and the same 16 KiB spent on L1. Ratios are to the plain GTX480, so below 1 is a gain.
model: gpu
sweep:
  workload:
    - ../workloads/gpu/backprop.py
    - ../workloads/gpu/bfs.py
    - ../workloads/gpu/blackscholes.py
    - ../workloads/gpu/histogram.py
    - ../workloads/gpu/hotspot.py
    - ../workloads/gpu/kmeans.py
    - ../workloads/gpu/laplace.py
    - ../workloads/gpu/matmul.py
    - ../workloads/gpu/nearest.py
    - ../workloads/gpu/pathfinder.py
    - ../workloads/gpu/reduction.py
    - ../workloads/gpu/spmv.py
    - ../workloads/gpu/srad.py
    - ../workloads/gpu/walsh.py
points:
  - {prefetch: none, prefetch_buffer_size: 0, l1_size: 16 KiB}
  - {prefetch: none, prefetch_buffer_size: 0, l1_size: 32 KiB}
  - {prefetch: adaptive, prefetch_buffer_size: 4 KiB, l1_size: 16 KiB}
  - {prefetch: adaptive, prefetch_buffer_size: 8 KiB, l1_size: 16 KiB}
  - {prefetch: adaptive, prefetch_buffer_size: 16 KiB, l1_size: 16 KiB}
  - {prefetch: adaptive, prefetch_buffer_size: 32 KiB, l1_size: 16 KiB}
  - {prefetch: R, prefetch_buffer_size: 16 KiB, l1_size: 16 KiB}
  - {prefetch: next_line, prefetch_buffer_size: 16 KiB, l1_size: 16 KiB}
  - {prefetch: stride, prefetch_buffer_size: 16 KiB, l1_size: 16 KiB}
compute: {l1_ways: l1_size // 4 KiB}
baseline: {prefetch: none, prefetch_buffer_size: 0, l1_size: 16 KiB}
across: {workload: geomean}
objectives: {seconds_ratio: min, joules_ratio: min, area_mm2_ratio: min}
regress: []
