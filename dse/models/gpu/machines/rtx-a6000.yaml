title: NVIDIA RTX A6000
machine: rtx-2080ti  # v100 names the sources. Those of [rrze] are of an A40, which has this chip.
node: 8 nm
compute_capability: 8.6
cores: 84  # [query]
clock: 1800 MHz  # [query]
launch_overhead: 1.6 us  # [rrze]: 2.05 for a launch that does almost nothing

threads_per_core: 1536  # [query], as are the next two
interval: {float_add: 1, float_mul: 1, float_fma: 1}
shared_size: 100 KiB
l1_size: 128 KiB  # [sim], of an RTX 3070
shared_least: 0  # [assumed], as are the next three
shared_reserved: 1 KiB
shared_granule: 128
bank_interval: 1
shared_latency: 23  # [sim]: 29
l1_latency: 29  # [rrze]: 33

l2_size: 6 MiB  # [query]
l2_latency: 133  # [rrze]: 250

dram_latency: 229  # [rrze]: 556
dram_clock: 2000 MHz  # [query]: 384 bits at 16 Gbit/s, so 768 GB/s
dram_channels: 24
dram_timing: {cl: 28, wl: 8, rcd: 28, rp: 28, ras: 68, rc: 96, wr: 32, wtr: 12, rtp: 8, rrd: 8, ccd: 2, ccdl: 4}
