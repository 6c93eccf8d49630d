"""A model of ptxas, NVIDIA's assembler, which does much of the optimising for a current GPU.

`unrolling` and `shaping` remove branches and join accesses, `selection` gives each statement its
machine operations, `spilling` adds the traffic of registers that do not fit, and `scheduling` moves
loads ahead of their uses. The result still computes what the PTX does, and it is what runs.
"""
