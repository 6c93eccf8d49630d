title: How many of a GPU kernel's indexes can be predicted before it runs?
description: >-
  Each global array index of 14 workloads, classed by the published rules and then with scalar
  arguments as launch constants and with bounded loop variables.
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
  - {launch_constants: false, bounded_induction: false}
  - {launch_constants: true, bounded_induction: false}
  - {launch_constants: true, bounded_induction: true}
across: {workload: mean}
regress: []
plots: [{kind: bar, x: workload, y: predictable, hue: bounded_induction}]
