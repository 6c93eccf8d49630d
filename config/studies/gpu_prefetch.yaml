title: What does block prefetching gain as it was published?
description: >-
  On a GTX480, the I-Machine gets each block's predicted data for free, the S-Machine also sends the
  requests, and on the R-Machine the block waits for them. The buffer is unlimited. S and R gain
  little because full cores hide latency already (see gpu_occupancy), and hotspot loses because a
  row spans the whole band around its tile. gpu_adaptive has a design that does better.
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
  prefetch: [none, I, S, R]
across: {workload: geomean}
objectives: {speedup: max}
plots:
  - {kind: bar, x: prefetch, y: speedup}
  - {kind: bar, x: workload, y: row_locality, hue: prefetch}
  - {kind: bar, x: workload, y: coverage, hue: prefetch}
