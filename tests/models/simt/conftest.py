from dataclasses import replace
from pathlib import Path

import pytest

from dse.models.simt import execution
from dse.models.simt.compiler import nvidia
from dse.models.simt.host.api import Gpu
from dse.models.simt.host.device import Device
from dse.models.simt.target import Target

KERNELS = Path(__file__).parent / "kernels"
AMPERE = Target(architecture=80, assembled=True, independent_threads=True, sectored=True)
TARGETS = {
    "rv32": Target(warp_width=4),
    "nvidia": replace(AMPERE, compiler="nvidia"),
    "clang": replace(AMPERE, compiler="clang"),
}


class Bench(Gpu):
    """The object that a host file is given, with ways to write a kernel and to read the trace."""

    def source(self, text, name="kernel.cl", **options):
        path = self._device.folder.parent / f"source{hash(text):x}" / name  # compiled only once
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return self.compile(path, **options)

    def finished(self):
        self._device.finish()
        return execution.load(self._device.folder)

    @property
    def output(self):
        return self._device.output

    @property
    def is_ptx(self):
        return self._device.target.architecture > 0


@pytest.fixture(scope="session")
def make_gpu(tmp_path_factory):
    built = {}

    def cached(recipe, build):
        key = repr(recipe)
        if key not in built:
            build(folder := tmp_path_factory.mktemp("built"))
            built[key] = folder
        return built[key]

    def make(target="rv32", limit=10**7, **changes):
        target = replace(TARGETS[target], **changes)
        if target.compiler == "nvidia" and not nvidia.home():
            pytest.skip("NVIDIA's wheels are not installed")
        folder = tmp_path_factory.mktemp("device")
        return Bench(Device(target, folder, cached, limit=limit), KERNELS)

    return make


@pytest.fixture
def gpu(make_gpu):
    return make_gpu(warp_width=32)


@pytest.fixture(params=TARGETS)
def either(make_gpu, request):
    """A device for each instruction set and compiler."""
    return make_gpu(request.param)


@pytest.fixture(params=["nvidia", "clang"])
def ptx(make_gpu, request):
    return make_gpu(request.param)
