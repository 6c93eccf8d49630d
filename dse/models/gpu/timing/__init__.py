"""The cycle-level model. `simulate.simulate` is the way in, and `machine` builds what Numba runs.

A cycle steps each core (`fetch`, `issue`, `load_store`, `prefetcher`), the `crossbar`, and each
slice of L2 (`partition`) and of the DRAM `channels`. `records` holds all their state.
`extrapolation` and `sharing` make a sample stand for its whole launch. `fitting` sets up one of the
`prefetchers`.
"""
