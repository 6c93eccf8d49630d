"""The trace gives back exactly the addresses that a kernel used, in few words."""

import numpy as np
import pytest

from dse.models.simt import trace
from dse.models.simt.host import runner
from dse.models.simt.instructions import Kind, Space

GATHER = """kernel void gather(global int *index, global int *data, global int *out, int rounds) {
    int t = get_global_id(0);
    for (int i = 0; i < rounds; i++) {
        if (index[t] >= 0) out[t] += data[index[t] + i];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}"""
T = np.arange(64)
PATTERNS = {
    "uniform": T * 0 + 9,
    "dense": T,
    "backwards": 700 - 11 * T,
    "tiled": T % 8 + T // 8 * 100,
    "scattered": np.random.default_rng(0).integers(0, 900, 64),
    "with gaps": np.where(T % 3, 2 * T, -1),
}


@pytest.fixture(scope="module")
def gather(tmp_path_factory):
    path = tmp_path_factory.mktemp("gather") / "gather.cl"
    path.write_text(GATHER)
    return path


def elements_read(run, launch):
    """Of `data`, by each warp in order."""
    data, table = launch.arguments[1].buffer, run.instructions[launch.module]
    return [
        (address - data.address) // 4
        for warp in range(launch.warps_per_block)
        for index, _, addresses in run.steps(launch, 0, warp)
        for address in addresses
        if table[index]["kind"] == Kind.LOAD and 0 <= address - data.address < data.size
    ]


@pytest.mark.parametrize("width", [5, 32])
def test_addresses_survive_every_encoding(make_gpu, gather, width):
    gpu = make_gpu(warp_width=width)
    for index in PATTERNS.values():
        arrays = gpu.array(index, "i4"), gpu.zeros(1000, "i4"), gpu.zeros(64, "i4")
        gpu.compile(gather).launch("gather", 1, 64, (*arrays, 1))
    run = gpu.finished()
    for launch, index in zip(run.launches, PATTERNS.values(), strict=True):
        assert elements_read(run, launch) == index[index >= 0].tolist()
        steps = [s for w in range(launch.warps_per_block) for s in run.steps(launch, 0, w)]
        assert len(steps) == launch.warp_instructions
        assert sum(mask.bit_count() for _, mask, _ in steps) == launch.thread_instructions
    assert set(run.instructions[0]["space"]) == {Space.NONE, Space.PARAMETER, Space.GLOBAL}


def test_warps_are_followed_across_flushes_of_the_buffer(make_gpu, gather, monkeypatch):
    monkeypatch.setattr(runner, "BUFFER_WORDS", (1 << 14) + 300)
    gpu, index = make_gpu(warp_width=32), PATTERNS["scattered"]
    arrays = gpu.array(index, "i4"), gpu.zeros(1000, "i4"), gpu.zeros(64, "i4")
    gpu.compile(gather).launch("gather", 1, 64, (*arrays, 40))
    run = gpu.finished()
    wanted = index.reshape(2, 1, 32) + np.arange(40).reshape(40, 1)
    assert len(run.words) > 3000
    assert elements_read(run, run.launches[0]) == wanted.ravel().tolist()


def test_regular_accesses_take_few_bytes(gpu, gather):
    arrays = gpu.array(T, "i4"), gpu.zeros(1000, "i4"), gpu.zeros(64, "i4")
    gpu.compile(gather).launch("gather", 1, 64, (*arrays, 100))
    run = gpu.finished()
    assert run.words.nbytes < 8 * run.launches[0].warp_instructions


def test_counting_lanes():
    masks = [0, 1, 0xFFFF_FFFF, 0x8000_0001, 0x1234_5678]
    assert [trace.count_lanes(mask) for mask in masks] == [mask.bit_count() for mask in masks]
