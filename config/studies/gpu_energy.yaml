title: Does block prefetching pay in energy?
description: >-
  The R-Machine with a buffer of 16 KiB and the rows that fit it, against no prefetcher, on a GTX480
  whose cores hold one block or eight. A prefetcher saves static energy by finishing sooner, and
  spends energy on its buffer and on lines that nobody reads. A ratio below 1 is a gain.
model: gpu
set: {prefetch: R, prefetch_buffer_size: 16 KiB, prefetch_rows: fit}
sweep:
  workload:
    - ../workloads/gpu/backprop.py
    - ../workloads/gpu/blackscholes.py
    - ../workloads/gpu/nearest.py
    - ../workloads/gpu/pathfinder.py
    - ../workloads/gpu/reduction.py
    - ../workloads/gpu/spmv.py
  blocks_per_core: [1, 8]
baseline: {prefetch: none}
across: {workload: geomean}
regress: []
plots:
  - {kind: bar, x: workload, y: joules_ratio, hue: blocks_per_core}
  - {kind: bar, x: workload, y: seconds_ratio, hue: blocks_per_core}
