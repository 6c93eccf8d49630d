title: Does prefetching pay when a core holds few blocks?
description: >-
  Four workloads whose loads are all predictable. With few blocks a core cannot hide latency, so
  early requests help; the R-Machine spends most of that gain on waiting for them. The
  adaptive prefetcher fetches for the next block meanwhile.
model: gpu
set: {prefetch_buffer_size: 16 KiB}
sweep:
  workload:
    - ../workloads/gpu/backprop.py
    - ../workloads/gpu/blackscholes.py
    - ../workloads/gpu/nearest.py
    - ../workloads/gpu/reduction.py
  blocks_per_core: [1, 2, 4, 8]
  prefetch: [I, S, R, adaptive]
across: {workload: geomean, blocks_per_core: geomean}
objectives: {speedup: max}
plots: [{x: blocks_per_core, y: speedup, hue: prefetch}]
