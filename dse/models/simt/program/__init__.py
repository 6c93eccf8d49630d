"""Whole CUDA programs: the host's side runs natively, and a `Device` serves its runtime calls."""
