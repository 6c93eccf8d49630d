"""The records that the executor writes, and the timing model replays."""

import numpy as np

# One operation of a warp. Warps that run alike share one stream of them.
STEP = np.dtype(
    [
        ("operation", np.uint8),
        ("result", np.uint8),  # this and its three operands are slots: see operations.WINDOW
        ("a", np.uint8),
        ("b", np.uint8),
        ("c", np.uint8),
        ("count", np.uint8),  # its transactions; at a barrier, the warps that meet, or 0 for all
        ("passes", np.uint8),  # through the banks; at a barrier, which one
        ("jumped", np.bool_),  # it does not follow the one before in the code
        ("code", np.uint32),  # its place among the operations of all kernels
    ]
)

TRANSACTION = np.dtype(
    [
        ("line", np.uint32),
        ("sectors", np.uint8),  # a mask of those that it moves
        ("whole", np.uint8),  # a mask of the sectors whose every byte it touches
        ("is_common", np.bool_),  # every block of a sample touches its line
        ("padding", np.uint8),
    ]
)

# Where a warp's steps and transactions begin.
START = np.dtype([("step", np.int64), ("transaction", np.int64)])

# Where an operation comes from, and which it is. An access is a LOAD, STORE or ATOMIC in any space.
SITE = np.dtype([(name, np.int32) for name in ("module", "file", "line", "operation")])
