title: NVIDIA GeForce RTX 2080 Ti
machine: v100  # which names the sources. Its latencies stand in for this card's.
compute_capability: 7.5
cores: 68  # [query]
# A GeForce runs far above the clock that it reports. In krrishnarraj/clpeak's results, one that
# reports 1,650 MHz does 16,910 Gflop/s with its 4,352 lanes.
clock: 1940 MHz

threads_per_core: 1024  # [sim], of an RTX 2060, as are the next four
blocks_per_core: 16
l1_size: 96 KiB
shared_size: 64 KiB
interval: {double_add: 64, double_mul: 64, double_fma: 64}
latency: {double_add: 64, double_mul: 64, double_fma: 64}
shared_least: 32 KiB  # [assumed], as are the next two: half of Volta's lanes for loads
memory_interval: 2
bank_interval: 2

l2_size: 5632 KiB  # [query]

dram_type: gddr5  # the nearest that has a price
dram_clock: 1750 MHz  # [query]: 352 bits at 14 Gbit/s, so 616 GB/s
dram_transfers: 8
dram_channels: 22
dram_width: 2  # [sim], as are the next two
dram_burst: 16
dram_banks: 16
dram_row_size: 2 KiB  # [assumed], with HBM2's times
dram_timing: {cl: 25, wl: 7, rcd: 25, rp: 25, ras: 60, rc: 84, wr: 28, wtr: 11, rtp: 7, rrd: 7, ccd: 2, ccdl: 4}
