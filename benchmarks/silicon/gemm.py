"""Launches a row of Kernel Tuner's table for CLBlast's GEMM, at 4096 x 4096 x 4096."""

SIDE = 4096


def run(gpu, source, **row):
    matrices = [gpu.zeros((SIDE, SIDE)) for _ in "ABC"]
    grid, block = (SIDE // row["MWG"], SIDE // row["NWG"]), (row["MDIMC"], row["NDIMC"])
    module = gpu.compile(source, defines=row)
    module.launch("Xgemm", grid, block, (SIDE, SIDE, SIDE, 1.0, 1.0, *matrices))
