title: NVIDIA GeForce RTX 3090
machine: rtx-a6000  # v100 names the sources
cores: 82  # [query]
clock: 1740 MHz  # [query]: the median of four cards, from 1,725 to 1,860. It may run above it.
dram_clock: 2438 MHz  # [query]: 384 bits at 19.5 Gbit/s, so 936 GB/s
dram_timing: {cl: 35, wl: 10, rcd: 35, rp: 35, ras: 83, rc: 118, wr: 40, wtr: 15, rtp: 10, rrd: 10, ccd: 2, ccdl: 4}
