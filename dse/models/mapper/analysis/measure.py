"""Exact instance counts and footprints of tiles, at about a microsecond for each statement."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.models.jit import inlined, kernel

Longs = NDArray[np.int64]
Boxes = NDArray[np.int32]  # [..., dimension, 2]: the first and last index; empty if first > last
FAR = 2**31 - 1


class Region(IntEnum):
    READ = 0
    WRITTEN = 1
    DEFINED = 2  # written once, before anything in the group reads it


class Polytopes(NamedTuple):
    """The convex pieces of a group's statements; `polytopes.pack` makes them."""

    bounds: Longs  # [piece, variable, 2]
    stage: Longs
    flops: Longs
    first_constraint: Longs
    weights: Longs  # [constraint, variable]; weights . x + constant >= 0
    constant: Longs
    side: Longs  # which of the tile's bounds joins the constant, or -1
    first_use: Longs
    operand: Longs
    region: Longs
    elements: Longs  # that one instance touches
    subscripts: Longs  # [use, dimension, variable]
    offsets: Longs  # [use, dimension, 2]


class Measures(NamedTuple):
    """For the tiles that are not empty."""

    tile: Longs  # its index among those given
    instances: Longs  # [tile, stage]
    flops: Longs  # [tile, stage]
    regions: Boxes  # [tile, operand, Region, dimension, 2]: bounding boxes
    defined: Longs  # [tile, operand]: how many elements


@inlined
def _tighten(weights: Longs, row: int, constant: int, box: Longs) -> bool:
    """Shrink `box` to the points that one constraint allows. False if none is left."""
    slack = constant
    for v in range(len(box)):
        slack += weights[row, v] * box[v, 1 if weights[row, v] > 0 else 0]
    if slack < 0:
        return False
    for v in range(len(box)):
        weight = weights[row, v]
        if weight > 0 and slack < weight * (box[v, 1] - box[v, 0]):
            box[v, 0] = box[v, 1] - slack // weight
        elif weight < 0 and slack < -weight * (box[v, 1] - box[v, 0]):
            box[v, 1] = box[v, 0] + slack // -weight
    return True


@inlined
def _cuts(weights: Longs, row: int, constant: int, box: Longs, scanned: Longs) -> bool:
    """Whether a constraint cuts into `box`. If so, all its variables but the widest are scanned."""
    least = constant
    for v in range(len(box)):
        least += weights[row, v] * box[v, 0 if weights[row, v] > 0 else 1]
    if least >= 0:
        return False
    free = -1
    for v in range(len(box)):
        if weights[row, v] != 0 and box[v, 0] < box[v, 1] and not scanned[v]:
            if free < 0:
                free = v
            elif box[v, 1] - box[v, 0] < box[free, 1] - box[free, 0]:
                scanned[v] = 1
            else:
                scanned[free], free = 1, v
    return True


class _Scratch(NamedTuple):
    box: Longs  # [variable, 2]: around a piece's points in the tile
    part: Longs  # of that box, at one point of the scanned variables
    scanned: Longs  # by variable: 1 if it is taken one value at a time
    point: Longs
    constants: Longs  # by constraint, with the tile's bounds
    cutting: Longs  # the constraints that cut into the box


def _scratch(shape: Polytopes) -> _Scratch:
    variables, constraints = shape.bounds.shape[1], len(shape.weights)
    sizes = ((variables, 2), (variables, 2), variables, variables, constraints, constraints)
    return _Scratch(*(np.empty(size, np.int64) for size in sizes))


@inlined
def _enclose(shape: Polytopes, piece: int, tile: Longs, box: Longs, constants: Longs) -> bool:
    """Fit `box` around the piece's points in a tile. False if there are surely none."""
    for v in range(len(box)):
        box[v, 0], box[v, 1] = shape.bounds[piece, v, 0], shape.bounds[piece, v, 1]
    for row in range(shape.first_constraint[piece], shape.first_constraint[piece + 1]):
        side, constants[row] = shape.side[row], shape.constant[row]
        if side >= 0:
            constants[row] += tile[side >> 1, side & 1] * (1 if side & 1 else -1)
        if not _tighten(shape.weights, row, constants[row], box):
            return False
    return True


@kernel
def _may_hold(shape: Polytopes, tiles: Longs, scratch: _Scratch, out: NDArray[np.bool_]) -> None:
    for tile in range(len(tiles)):
        for piece in range(len(shape.bounds)):
            if _enclose(shape, piece, tiles[tile], scratch.box, scratch.constants):
                out[tile] = True
                break


def may_hold(shape: Polytopes, tiles: Longs) -> NDArray[np.bool_]:
    """A quick test that is False only for empty tiles."""
    out = np.zeros(len(tiles), bool)
    _may_hold(shape, tiles, _scratch(shape), out)
    return out


@kernel
def _measure(shape: Polytopes, tiles: Longs, scratch: _Scratch, out: Measures) -> int:
    weights, subscripts, offsets, regions = (
        shape.weights,
        shape.subscripts,
        shape.offsets,
        out.regions,
    )
    variables = shape.bounds.shape[1]
    box, part, scanned, point, constants, cutting = scratch
    filled = 0
    for tile in range(len(tiles)):
        occupied = False
        for piece in range(len(shape.bounds)):
            first, end = shape.first_constraint[piece], shape.first_constraint[piece + 1]
            if not _enclose(shape, piece, tiles[tile], box, constants):
                continue
            for v in range(variables):
                scanned[v] = 0
            cuts = 0
            for row in range(first, end):
                if _cuts(weights, row, constants[row], box, scanned):
                    cutting[cuts] = row
                    cuts += 1
            for v in range(variables):
                point[v] = box[v, 0]
            # At each point of the scanned variables the others form a box, which is measured whole.
            more = True
            while more:
                for v in range(variables):
                    part[v, 0] = point[v] if scanned[v] else box[v, 0]
                    part[v, 1] = point[v] if scanned[v] else box[v, 1]
                count = 1
                for at in range(cuts):
                    if count and not _tighten(weights, cutting[at], constants[cutting[at]], part):
                        count = 0
                for v in range(variables):
                    count *= part[v, 1] - part[v, 0] + 1
                if count and not occupied:
                    occupied = True
                    out.tile[filled] = tile
                    for operand in range(regions.shape[1]):
                        for region in range(regions.shape[2]):
                            for d in range(regions.shape[3]):
                                regions[filled, operand, region, d, 0] = FAR
                                regions[filled, operand, region, d, 1] = -1
                if count:
                    out.instances[filled, shape.stage[piece]] += count
                    out.flops[filled, shape.stage[piece]] += count * shape.flops[piece]
                    for use in range(shape.first_use[piece], shape.first_use[piece + 1]):
                        operand, region = shape.operand[use], shape.region[use]
                        if region == Region.DEFINED:
                            out.defined[filled, operand] += count * shape.elements[use]
                        for d in range(subscripts.shape[1]):
                            low, high = offsets[use, d, 0], offsets[use, d, 1]
                            for v in range(variables):
                                weight = subscripts[use, d, v]
                                low += weight * part[v, 0 if weight > 0 else 1]
                                high += weight * part[v, 1 if weight > 0 else 0]
                            if low < regions[filled, operand, region, d, 0]:
                                regions[filled, operand, region, d, 0] = low
                            if high > regions[filled, operand, region, d, 1]:
                                regions[filled, operand, region, d, 1] = high
                more = False
                for v in range(variables):
                    if scanned[v] and not more:
                        more = point[v] < box[v, 1]
                        point[v] = point[v] + 1 if more else box[v, 0]
        filled += occupied
    return filled


def measure(shape: Polytopes, tiles: Longs, stages: int, operands: int) -> Measures:
    """Measure `tiles`, given as [tile, dimension, 2] inclusive bounds."""
    count, rank = len(tiles), shape.subscripts.shape[1]
    out = Measures(
        np.empty(count, np.int64),
        np.zeros((count, stages), np.int64),
        np.zeros((count, stages), np.int64),
        np.empty((count, operands, len(Region), rank, 2), np.int32),
        np.zeros((count, operands), np.int64),
    )
    filled = _measure(shape, np.ascontiguousarray(tiles, np.int64), _scratch(shape), out)
    return Measures(*(column[:filled] for column in out))  # type: ignore[arg-type]
