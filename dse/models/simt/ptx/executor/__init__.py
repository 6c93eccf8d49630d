"""Runs micro-instructions, a warp at a time, under Numba. `running.run` is the way in."""
