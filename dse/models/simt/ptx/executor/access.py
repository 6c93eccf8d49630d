"""Loads, stores, atomics and copies."""

import numpy as np

from dse.models.jit import Record, Records, i64, inlined, lowest_bit, step
from dse.models.simt.emulator.state import PAGE_SHIFT
from dse.models.simt.instructions import Space
from dse.models.simt.ptx.encode_warp import TILE_BYTES
from dse.models.simt.ptx.executor import numbers
from dse.models.simt.ptx.executor.state import (
    ALL_LANES,
    STALE,
    WRITTEN,
    Scratch,
    State,
    Status,
    cell,
    lanes_of,
    row_of,
    scratch,
)
from dse.models.simt.ptx.executor.together import extended
from dse.models.simt.ptx.executor.vectors import every, load, store
from dse.models.simt.ptx.micro import Op, Type, Update
from dse.models.simt.ptx.operations import WARP_WIDTH

_ADDRESSES, _OFFSETS, _TRACED = Scratch.ADDRESSES.value, Scratch.OFFSETS.value, Scratch.TRACED.value
_VALUES, _LANES = Scratch.VALUES.value, Scratch.LANES.value
_MOST_ALIGNED = 16
_REFUSED = -1


@inlined
def page_of(pages: Records, address: int) -> Record:
    return pages[min(np.uint64(address) >> np.uint64(PAGE_SHIFT), np.uint64(len(pages) - 1))]


@inlined
def _locate(
    state: State, warp: Record, micro: Record, mask: int, size: int, writes: bool
) -> tuple[Status, int]:
    """Find where the lanes' ADDRESSES lie. Gives the lanes whose access has an effect."""
    machine, rows, left, done = state.machines[0], state.rows, mask, mask
    addresses = load(rows, _ADDRESSES)
    misaligned = ~((addresses & every(min(size, _MOST_ALIGNED) - 1)) == every(0))
    machine.space = Space.NONE
    while left:  # once, unless the lanes are in several buffers
        lane = lowest_bit(left)
        address = rows[scratch(_ADDRESSES, lane)]
        page = page_of(state.pages, address)
        outside = (addresses < every(page.start)) | (every(page.end - size) < addresses)
        inside = left & ~outside & ~misaligned
        if not inside >> lane & 1:
            if not machine.inexact:
                machine.fault_lane, machine.fault_address = lane, address
                return (Status.UNMAPPED if outside >> lane & 1 else Status.MISALIGNED), 0
            store(rows, _TRACED, every(_REFUSED), 1 << lane)
            left, done = left & left - 1, done & ~(1 << lane)
            continue
        offsets = addresses + every(page.storage)
        if page.thread_stride:
            threads = load(rows, _LANES) + every(warp.number * WARP_WIDTH)
            offsets = offsets + threads * every(page.thread_stride)
        store(rows, _OFFSETS, offsets, inside)
        store(rows, _TRACED, addresses + every(page.traced), inside)
        machine.space = machine.space or page.space
        if page.space == Space.GLOBAL:
            mark = np.uint64(page.start >> PAGE_SHIFT)
            if micro.steers and state.marks[mark] & STALE:
                return Status.STALE, 0
            if writes:
                state.marks[mark] |= WRITTEN
                done &= ~inside if machine.dry else -1
        left &= ~inside
    return Status.RUNNING, done


@inlined
def _read(memory: Records, offset: int, size: int) -> int:
    """The bits above its size mean nothing."""
    index = np.uint64(offset >> 2)
    if size == 8:
        return i64(memory[index]) | i64(memory[index + np.uint64(1)]) << 32
    return i64(memory[index]) >> 8 * (offset & 3)


@inlined
def _write(memory: Records, offset: int, size: int, value: int) -> None:
    index = np.uint64(offset >> 2)
    if size < 4:
        shift = 8 * (offset & 3)
        bits = (1 << 8 * size) - 1 << shift
        value = i64(memory[index]) & ~bits | value << shift & bits
    memory[index] = value
    if size == 8:
        memory[index + np.uint64(1)] = value >> 32


@inlined
def _load(state: State, warp: Record, micro: Record, mask: int, lanes: int) -> None:
    rows, memory, size = state.rows, state.memory, 1 << (i64(micro.type) >> 1)
    first = rows[scratch(_OFFSETS, lowest_bit(lanes) & WARP_WIDTH - 1)]
    is_uniform = lanes and not lanes & ~(load(rows, _OFFSETS) == every(first))
    for element in range(micro.length):
        if is_uniform:
            values = every(_read(memory, first + element * size, size))
        else:
            left = lanes
            while left:
                lane = lowest_bit(left)
                left &= left - 1
                offset = rows[scratch(_OFFSETS, lane)] + element * size
                rows[scratch(_VALUES, lane)] = _read(memory, offset, size)
            values = load(rows, _VALUES)
        row = row_of(warp, state.table[micro.first + element])
        store(rows, row, extended(values, micro.type), mask)


@inlined
def _store(state: State, warp: Record, micro: Record, lanes: int) -> None:
    rows, size = state.rows, 1 << (i64(micro.type) >> 1)
    for element in range(micro.length):
        source, left = state.table[micro.first + element], lanes
        while left:
            lane = lowest_bit(left)
            left &= left - 1
            offset = rows[scratch(_OFFSETS, lane)] + element * size
            _write(state.memory, offset, size, rows[cell(warp, source, lane)])


@step
def updated(update: int, kind: int, old: int, x: int, y: int) -> int:
    if kind > Type.S64:
        total = numbers.value_of(old, kind) + numbers.value_of(x, kind)
        return numbers.bits_for(total, 0.0, kind, 0)
    old, x = numbers.extend(old, kind), numbers.extend(x, kind)
    if update <= Update.XOR:
        if update <= Update.AND:
            return old + x if update == Update.ADD else old & x
        return old | x if update == Update.OR else old ^ x
    if update <= Update.MAX:
        is_less = np.uint64(old) < np.uint64(x) if kind == Type.U64 else old < x
        return old if is_less == (update == Update.MIN) else x
    if update == Update.INC:
        return 0 if old >= x else old + 1
    if update == Update.DEC:
        return x if old == 0 or old > x else old - 1
    return x if update == Update.EXCH else y if old == x else old


@step
def _atomic(
    rows: Records, memory: Records, warp: Record, micro: Record, mask: int, lanes: int
) -> None:
    size, kind, update = i64(micro.size), i64(micro.type), i64(micro.mode)
    while mask:
        lane = lowest_bit(mask)
        mask &= mask - 1
        if rows[scratch(_TRACED, lane)] == _REFUSED:
            continue
        offset, x = rows[scratch(_OFFSETS, lane)], rows[cell(warp, micro.b, lane)]
        old, y = _read(memory, offset, size), rows[cell(warp, micro.c, lane)]
        new = updated(update, kind, old, x, y)
        if micro.length == 2:
            new = new & 0xFFFF | updated(update, kind, old >> 16, x >> 16, y) << 16
        if lanes >> lane & 1:
            _write(memory, offset, size, new)
        rows[cell(warp, micro.d, lane)] = old


@step
def _move_tile(
    rows: Records, memory: Records, table: Records, warp: Record, micro: Record, lanes: int
) -> None:
    """`lanes` gave addresses. The table says where in their bytes each element lies."""
    size = 1 << (i64(micro.type) >> 1)
    packed, place = max(4 // size, 1), micro.first + micro.length
    for lane in range(WARP_WIDTH):
        for register in range(micro.length):
            own, value = cell(warp, table[micro.first + register], lane), 0
            for element in range(packed):
                giver, shift = table[place] // TILE_BYTES, 8 * size * element
                offset = rows[scratch(_OFFSETS, giver)] + table[place] % TILE_BYTES
                place += 1
                if lanes >> giver & 1 and micro.op == Op.STORE_TILE:
                    _write(memory, offset, size, rows[own] >> shift)
                elif lanes >> giver & 1:
                    value |= numbers.extend(_read(memory, offset, size), micro.type) << shift
            if micro.op == Op.LOAD_TILE:
                rows[own] = value


@step
def _copy(state: State, warp: Record, micro: Record, mask: int) -> tuple[Status, int]:
    """Zeros make up for the bytes that a lane does not read. Gives the lanes that read any."""
    rows, size = state.rows, i64(micro.size)
    sources = load(rows, _ADDRESSES)
    store(rows, _ADDRESSES, extended(lanes_of(rows, warp, micro.b), Type.U32.value), mask)
    reading, lanes = 0, mask
    for side in range(2):
        status, lanes = _locate(state, warp, micro, lanes, 1 if side else size, False)
        if status != Status.RUNNING:
            return status, 0
        if side:
            reading = lanes
        else:
            mask = lanes
            store(rows, _VALUES, load(rows, _OFFSETS), mask)
            store(rows, _ADDRESSES, sources, mask)
            lanes &= every(0) < extended(lanes_of(rows, warp, micro.c), Type.U32.value)
    while mask:
        lane = lowest_bit(mask)
        mask &= mask - 1
        length = rows[cell(warp, micro.c, lane)] & ALL_LANES if reading >> lane & 1 else 0
        source, to = rows[scratch(_OFFSETS, lane)], rows[scratch(_VALUES, lane)]
        for byte in range(size):
            value = _read(state.memory, source + byte, 1) if byte < length else 0
            _write(state.memory, to + byte, 1, value)
    return Status.RUNNING, reading


@inlined
def execute(state: State, warp: Record, micro: Record, mask: int) -> tuple[Status, int]:
    """Gives the lanes whose TRACED addresses the access had."""
    op, rows = micro.op, state.rows
    addresses = lanes_of(rows, warp, micro.a) + every(micro.offset)
    store(rows, _ADDRESSES, extended(addresses, micro.source), ALL_LANES)
    if op == Op.COPY:
        return _copy(state, warp, micro, mask)
    if op >= Op.LOAD_TILE:
        mask &= (1 << i64(micro.target)) - 1
    writes = op != Op.LOAD and op != Op.LOAD_TILE
    status, lanes = _locate(state, warp, micro, mask, i64(micro.size), writes)
    if status != Status.RUNNING:
        return status, 0
    if op == Op.LOAD:
        _load(state, warp, micro, mask, lanes)
    elif op == Op.STORE:
        _store(state, warp, micro, lanes)
    elif op == Op.ATOMIC:
        _atomic(rows, state.memory, warp, micro, mask, lanes)
    else:
        _move_tile(rows, state.memory, state.table, warp, micro, lanes)
    state.machines[0].inexact |= lanes != mask
    return status, mask
