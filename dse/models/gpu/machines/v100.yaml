title: NVIDIA V100 (PCIe)
# The other current GPUs build on this one. Each figure's source is named in brackets:
#   [query]    outputs of CUDA's deviceQuery in public repositories
#   [sim]      GPGPU-Sim's and Accel-Sim's tested configurations, and the latter's microbenchmarks
#   [rrze]     RRZE-HPC/gpu-benches 1038c5d: gpu-latency, gpu-stream and gpu-small-kernels
#   [dramsim]  DRAMsim3's HBM2_8Gb_x128, in this card's clocks
#   [assumed]  not confirmed from a source
node: 12 nm
compute_capability: 7.0
cores: 80  # [sim]
clock: 1380 MHz  # [rrze]
launch_overhead: 3.6 us  # [sim]: 5,000 cycles

# The core.
assembled: true
independent_threads: true
sub_cores: true
schedulers: 4  # [sim], as are the next four
scheduler: gto
threads_per_core: 2048
blocks_per_core: 32
registers_per_core: 65536
register_granule: 8  # [assumed]
block_latency: 300  # [rrze]: a lone warp that only stores holds its core for 360 cycles
awaits_stores: false  # likewise
barrier_latency: 20  # [assumed]
pipeline_stages: 0
# [sim]: 4 cycles for integers and floats, 8 for doubles and 21 for special functions. The others
# are [assumed].
latency: {simple: 4, move: 4, int_add: 4, int_minmax: 4, int_mul: 4, int_mad: 4, float_add: 4,
  float_minmax: 4, float_mul: 4, float_fma: 4, half: 6, double_add: 8, double_mul: 8, double_fma: 8,
  special: 21, convert: 14, tensor: 16, branch: 10}
# A warp's 32 lanes over a sub-core's. [sim]: 64 lanes in a core for floats and for integers, 32 for
# doubles and 16 for special functions. Conversions take the last, and a tensor operation is 1,024
# multiply-adds at 128 a cycle [assumed].
interval: {simple: 2, int_add: 2, int_minmax: 2, int_mul: 2, int_mad: 2, float_add: 2,
  float_minmax: 2, float_mul: 2, float_fma: 2, half: 2, double_add: 4, double_mul: 4, double_fma: 4,
  special: 8, convert: 8, tensor: 8}
icache_size: 128 KiB  # [sim]
icache_prefetch: 16  # [assumed]
constant_cache_size: 64 KiB  # [sim]

l1_size: 128 KiB  # [sim], with shared memory
shared_size: 96 KiB  # [sim]
shared_granule: 256  # [assumed]
l1_unified: true
l1_sectored: true
l1_lookups: 4  # [assumed], as are the next four
l1_ways: 16
l1_index: mixed
l1_mshrs: 512
l1_mshr_merge: 64
# Each latency is set so that a chain of loads takes the measured cycles.
shared_latency: 22  # [sim]: 27
l1_latency: 24  # [rrze]: 28

interconnect_width: 80  # [assumed]: two sectors a cycle
interconnect_latency: 40
l2_latency: 100  # [rrze]: 212
l2_size: 6 MiB  # [sim], as are the next three
l2_slices_per_channel: 2
l2_width: 32
l2_ways: 16
l2_mshrs: 512  # [assumed], as are the next three
l2_mshr_merge: 64
l2_warm: true
address_hash: true

dram_type: hbm2
dram_latency: 155  # [rrze]: 434
dram_clock: 877 MHz  # [assumed]: 900 GB/s, of which [rrze] reads 867
dram_channels: 32  # [sim], as are the next two
dram_width: 16
dram_transfers: 2
dram_burst: 4  # [dramsim]
dram_packs_reads: true
dram_banks: 32  # [dramsim]: two pseudo-channels of 16, which halve rrd
dram_row_size: 1 KiB
dram_queue: 512  # [assumed]
# No refresh: these chips refresh a bank at a time, and [rrze] writes at 897 GB/s of 898.
dram_timing: {cl: 13, wl: 4, rcd: 13, rp: 13, ras: 30, rc: 43, wr: 15, wtr: 6, rtp: 4, rrd: 2, ccd: 2, ccdl: 2}
