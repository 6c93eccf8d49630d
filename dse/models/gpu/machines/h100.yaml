title: NVIDIA H100 (SXM, 80 GB)
machine: a100  # v100 names the sources
# Its process is finer than the cost package's last. No measured times check this preset.
compute_capability: 9.0
cores: 132  # [query]
clock: 1980 MHz  # [query]
launch_overhead: 2.1 us  # [rrze], of an H200

# [query]: 128 lanes for floats. 64 for doubles, and the tensor cores' rate, are [assumed].
interval: {float_add: 1, float_mul: 1, float_fma: 1, double_add: 2, double_mul: 2, double_fma: 2,
  tensor: 2}
l1_size: 256 KiB  # of a GH200, in markdewing/AI_kernels
shared_size: 228 KiB  # [query]
l1_latency: 28  # [rrze], of a GH200: 32

l2_size: 50 MiB  # [query]
l2_latency: 164  # [rrze]: 280

dram_latency: 240  # [rrze]: 689
dram_clock: 2619 MHz  # [query]: 5,120 bits, so 3,352 GB/s
dram_channels: 40
# HBM2's times are [assumed].
dram_timing: {cl: 37, wl: 11, rcd: 37, rp: 37, ras: 90, rc: 126, wr: 42, wtr: 16, rtp: 11, rrd: 3, ccd: 2, ccdl: 3}
