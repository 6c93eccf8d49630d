"""The static analyser: from a kernel's LLVM IR to the rows of the prefetch table.

`ir` parses, `indexes` writes each global address as a polynomial, and `rows` bounds those
polynomials for one launch, as ranges or as `tiles`. `table` has the rows that they become.
"""
