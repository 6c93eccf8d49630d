title: The GTX 480 of GPGPU-Sim 3, on which block prefetching was published
# From configs/GTX480 and the source in github.com/lashgar/ctatracker. It was not run against them.
machine: gtx480
l1_latency: 1  # a hit is answered in the cycle of its look-up
shared_latency: 3  # the depth of the load-store unit
l1_index: linear
l1_mshrs: 32
interconnect_width: 32
l2_mshrs: 128  # 32 lines of four sectors
dram_packs_reads: true  # L2 has no sectors, so a line is two bursts
dram_queue: 32  # 16 requests of two bursts
