"""Where clang finds headers: ours for CUDA's toolkit, and ziglang's for C and C++."""

import re
from pathlib import Path

from dse.models.toolchain import home

INCLUDE = Path(__file__).parent / "include"
GLIBC = 28  # a whole program needs glibc 2.28, as NumPy does
_LIBCXX = [
    "ABI_VERSION=1", "ABI_NAMESPACE=__1", "HAS_LOCALIZATION=1", "HAS_WIDE_CHARACTERS=1",
    "HAS_FILESYSTEM=1", "HAS_THREADS=1", "HAS_THREAD_API_PTHREAD=1", "HAS_MONOTONIC_CLOCK=1",
    "HAS_RANDOM_DEVICE=1", "PSTL_BACKEND_SERIAL", "HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
    "ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
]  # fmt: skip
_C_FOLDERS = {
    "riscv32": ("riscv32-linux-musl", "generic-musl", "riscv-linux-any"),
    "x86_64": ("x86-linux-gnu", "generic-glibc", "x86-linux-any"),
    "aarch64": ("aarch64-linux-gnu", "generic-glibc", "aarch64-linux-any"),
}
# The toolkit's headers, by the one of ours that stands for them.
_STAND_INS = {
    "cuda_host.h": [
        "cuda", "cuda_runtime", "cuda_runtime_api", "cuda_profiler_api", "builtin_types",
        "device_launch_parameters", "device_functions", "device_atomic_functions", "driver_types",
        "driver_functions", "math_functions", "vector_types", "vector_functions", "host_defines",
        "texture_types", "texture_fetch_functions", "channel_descriptor",
        "sm_11_atomic_functions", "sm_12_atomic_functions",
    ],
    "cuda_samples.h": ["helper_cuda", "helper_functions", "helper_string", "helper_timer"],
}  # fmt: skip
# Libraries for the host alone. Their headers are empty here, and code that uses them is set aside.
_HOST_HEADER = re.compile(
    r"fatal error: '((?:(?:GL|GLUT|GLFW|OpenGL|thrust|opencv2?|boost|nvtx3)/(?:\w+/)*|cublas|cufft"
    r"|cusparse|cusolver|cudnn|curand\.|nvml|nvToolsExt|cuda_gl|cutil(?!_math)|shr[UQ]|helper_(?!math)"
    r"|rendercheck|windows\.|conio\.|mpi\.|error\.)[\w.]*)' file not found",
    re.IGNORECASE,
)


def triple(processor: str) -> str:
    return f"{processor}-linux-{'musl' if processor == 'riscv32' else 'gnu'}"


def system_flags(processor: str, scratch: Path, *, cplusplus: bool = True) -> list[str]:
    """For code whose host is a Linux machine with this processor."""
    stubs = scratch / "toolkit"
    stubs.mkdir(exist_ok=True)
    for ours, names in _STAND_INS.items():
        for name in names:
            (stubs / f"{name}.h").write_text(f'#include "{ours}"\n')
    folders = [
        *["libcxx/include", "libcxxabi/include"] * cplusplus,
        "include",
        *(f"libc/include/{name}" for name in (*_C_FOLDERS[processor], "any-linux-any")),
    ]
    musl = processor == "riscv32"
    return [
        *(f"--target={triple(processor)}", "-nostdinc", "-fsigned-char"),
        *(f"-D_LIBCPP_{setting}" for setting in (*_LIBCXX, f"HAS_MUSL_LIBC={musl:d}")),
        *[f"-D__GLIBC_MINOR__={GLIBC}"] * (not musl),
        *(f"-isystem{folder}" for folder in (stubs, *(home() / "lib" / f for f in folders))),
    ]


def stand_in(complaint: str, scratch: Path) -> bool:
    """Whether clang lacked the header of a library for the host, which is now there, empty."""
    missing = _HOST_HEADER.search(complaint)
    stub = scratch / "toolkit" / missing[1] if missing else None
    if stub is None or stub.exists():
        return False
    stub.parent.mkdir(parents=True, exist_ok=True)
    stub.write_text("")
    return True
