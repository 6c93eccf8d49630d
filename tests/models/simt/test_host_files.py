"""Host files, as a model's `workload`."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dse.errors import InputError
from dse.models.simt.host.host_file import run_host_file
from dse.models.simt.ptx.engine import OutputsNeeded
from dse.models.simt.signature import complete_arguments

HOST = """import numpy as np
from sizes import BLOCK

def run(gpu, n=2 * 32, scale=2.0):
    x = np.loadtxt("data.txt", np.float32).repeat(n // 2)
    values = gpu.array(x)
    module = gpu.compile("scale.cl", defines={"EXTRA": 0}, include="headers")
    module.launch("scale", grid=n // BLOCK, block=BLOCK, args=(values, scale))
    np.testing.assert_allclose(values.get(), 2 * x)
"""
FILES = {
    "host.py": HOST,
    "sizes.py": "BLOCK = 8",
    "data.txt": "1 2",
    "headers/times.h": "#define TIMES(a, b) ((a) * (b) + EXTRA)",
    "scale.cl": '\ufeff#include "times.h"\r\n'
    "kernel void scale(global float *x, float by) { x += get_global_id(0); *x = TIMES(*x, by); }",
}


@pytest.fixture
def host(tmp_path):
    for name, text in FILES.items():
        (path := tmp_path / "my files é" / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
    return tmp_path / "my files é/host.py"


def test_every_file_that_shapes_the_result_is_listed(gpu, host):
    read = run_host_file(host, {}, gpu._device)
    own = [path for path in read if host.parent in path.parents]
    names = {str(path.relative_to(host.parent)) for path in own if path.exists()}
    assert names == set(FILES) - {"host.py"}
    assert [path.parent.name[:6] for path in read if path not in own] == ["numpy-"]
    assert host.parent / "times.h" in read  # it would be found first if it were made


@pytest.mark.parametrize(
    "path",
    [
        '"tables/x64.parquet"',
        'f"tables/x{n}.parquet"',
        'Path(__file__).parent / "tables" / "x64.parquet"',
        'gpu.depends_on("".join(reversed("teuqrap.46x/selbat")))',
    ],
)
def test_a_file_that_native_code_reads_is_listed_but_not_one_that_it_writes(gpu, host, path):
    (host.parent / "tables").mkdir()
    pq.write_table(pa.table({"x": [1, 2]}), table := host.parent / "tables/x64.parquet")
    (host.parent / "tables/other.parquet").write_text("")
    reading = f'np.float32(pq.read_table({path})["x"])'
    text = HOST.replace('np.loadtxt("data.txt", np.float32)', reading)
    text += '    pq.write_table(pa.table({"y": values.get()}), "out.parquet")'
    host.write_text(
        f"import pyarrow as pa, pyarrow.parquet as pq; from pathlib import Path\n{text}"
    )
    read = run_host_file(host, {}, gpu._device)
    assert [path for path in read if path.suffix == ".parquet"] == [table]


def test_wrong_result_fails_with_the_hosts_line(gpu, host):
    with pytest.raises(InputError, match=r"host.py:9: the result is wrong: Not equal"):
        run_host_file(host, {"scale": 3}, gpu._device)


SAMPLED = """import numpy as np
def run(gpu):
    x, module = gpu.zeros(256), gpu.compile("long.cu")
    module.launch("k", 20000, 256, (x, 2000))
    assert (x.get() < 0).all()
"""


def test_a_check_of_sampled_outputs_ends_the_run_only_if_no_launch_is_lost(make_gpu, host):
    (host.parent / "long.cu").write_text(
        "__global__ void k(float *x, int n) { float s = x[threadIdx.x];"
        " for (int i = 0; i < n; i++) s = s * s + 1; x[threadIdx.x] = s; }"
    )
    host.write_text(SAMPLED)
    run_host_file(host, {}, (gpu := make_gpu("clang", sample="auto"))._device)
    assert "ended at a check" in gpu.output
    host.write_text(SAMPLED + '    module.launch("k", 1, 1, (x, 1))')
    with pytest.raises(OutputsNeeded):
        run_host_file(host, {}, make_gpu("clang", sample="auto")._device)


def test_host_that_launches_nothing_is_refused(gpu, host):
    host.write_text("def run(gpu): pass")
    with pytest.raises(InputError, match="launches no kernel"):
        run_host_file(host, {}, gpu._device)


def test_arguments_take_their_defaults_and_types(host):
    assert complete_arguments(host, {}) == {"n": 64, "scale": 2.0}
    assert repr(complete_arguments(host, {"n": "4K", "scale": 3})) == "{'n': 4096, 'scale': 3.0}"
    with pytest.raises(ValueError, match=r"args.scal is not an argument .* did you mean scale"):
        complete_arguments(host, {"scal": 1})
    with pytest.raises(ValueError, match="is a kernel file"):
        complete_arguments(host.with_name("scale.cl"), {})
