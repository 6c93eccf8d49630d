"""Runs PTX, and records what each warp would issue.

`syntax` reads the text. `assembly` turns a kernel into `executor`'s code, with the operations that
each instruction costs: one each (`literal`), or those of a current GPU (`ptxas`). `engine` runs
launches, whole or by `sampling`, and `streams` keeps their records for the timing model.
"""
