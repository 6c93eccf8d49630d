title: NVIDIA A100 (PCIe, 40 GB)
machine: v100  # which names the sources
node: 7 nm
compute_capability: 8.0
cores: 108  # [query]
clock: 1410 MHz  # [query]
launch_overhead: 2.2 us  # [rrze]: 2.7 for a launch that does almost nothing

latency: {special: 23}  # [sim]
interval: {half: 1, tensor: 4}  # [assumed]
l1_size: 192 KiB  # [sim]
shared_size: 164 KiB  # [sim]
shared_reserved: 1 KiB  # [assumed], as is the next
shared_granule: 128
shared_latency: 23  # [sim]: 28
l1_latency: 29  # [rrze]: 33

l2_size: 40 MiB  # [query]
l2_width: 64  # [assumed]
l2_latency: 89  # [rrze]: 206
l2_partitions: 2
l2_far_latency: 185  # [rrze]: 391 over more than one partition holds

dram_latency: 200  # [rrze]: 552
dram_clock: 1215 MHz  # [assumed]: 1,555 GB/s, of which [rrze] reads 1,500
dram_channels: 40
dram_timing: {cl: 18, wl: 5, rcd: 18, rp: 18, ras: 42, rc: 59, wr: 20, wtr: 8, rtp: 5, rrd: 3, ccd: 2, ccdl: 2}
