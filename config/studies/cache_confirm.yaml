title: Which hierarchy is quickest for its area, under a core that overlaps misses?
description: >-
  The quick model runs the start of a trace on a core that waits for each miss. The second runs
  all of it on a core that overlaps them, but only for the 20 designs that promise most.
model: cache
set: {trace: ../workloads/gzip.din.gz, references: all, limit: 200000, l1i_size: 4 KiB}
sweep:
  l1_size: {from: 1 KiB, to: 32 KiB, times: 2}
  l1_ways: [1, 2, 4]
  l1_line: [32, 64]
  l1_prefetch: [none, tagged]
  l2_size: [32 KiB, 128 KiB]
objectives: {cpi: min, area_mm2: min}
regress: []
details: []
confirm:
  set: {core: overlapping, limit: null}
  budget: 20
