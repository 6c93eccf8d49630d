title: NVIDIA RTX A4000
machine: rtx-a6000  # v100 names the sources
cores: 48  # [query], as are all these
clock: 1560 MHz
l2_size: 4 MiB
dram_clock: 1750 MHz  # 256 bits at 14 Gbit/s, so 448 GB/s
dram_channels: 16
dram_timing: {cl: 25, wl: 7, rcd: 25, rp: 25, ras: 60, rc: 84, wr: 28, wtr: 11, rtp: 7, rrd: 7, ccd: 2, ccdl: 4}
