"""Compile CUDA and OpenCL kernels, execute them in warps, and leave a trace for timing models.

`workload` declares and prepares a host file or a program, and `execution` reads back what it did.
`ptx` executes for `gpu`, and `emulator` for `vortex`. docs/models/simt.md describes the whole.
"""
