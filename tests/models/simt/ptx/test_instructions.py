"""PTX's instructions, against Python's integers and fractions."""

import math
import operator
import struct
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dse.errors import InputError

HEAD = ".version 8.0\n.target sm_80\n.address_size 64\n"
# Each thread has operands a, b, c and e and a result d, as %a16, %a32 and %a64 and so on.
KERNEL = """
.visible .entry k{number}(.param .u64 data) {{
  .reg .b16 %a16, %b16, %c16, %d16; .reg .b32 %a32, %b32, %c32, %e32, %d32, %t<3>;
  .reg .b64 %a64, %b64, %c64, %d64, %own, %base; .reg .pred %p, %q;
  ld.param.u64 %base, [data]; mov.u32 %t0, %tid.x; mad.wide.u32 %own, %t0, 32, %base;
  ld.global.v2.u64 {{%a64, %b64}}, [%own]; ld.global.u64 %c64, [%own+16];
  mov.b64 {{%a32, _}}, %a64; cvt.u32.u64 %b32, %b64; mov.b64 {{%c32, %e32}}, %c64;
  cvt.u16.u64 %a16, %a64; cvt.u16.u64 %b16, %b64; cvt.u16.u64 %c16, %c64;
  {body};
  st.global.b{bits} [%own+24], %d{bits};
  ret;
}}"""
THREADS = 512
EDGES = [0, 1, 2, 31, 32, 63, 64, 2**15, 2**31 - 1, 2**31, 2**32 - 1, 2**63, 2**64 - 1]


@pytest.fixture(scope="module")
def run(make_gpu):
    """Runs each of some bodies on rows of operands."""

    def run_(bodies, operands):
        gpu, results = make_gpu("clang"), []
        widths = [max(b for b in (16, 32, 64) if f"%d{b}" in body) for body in bodies]
        kernels = (
            KERNEL.format(number=n, body=body, bits=bits)
            for n, (body, bits) in enumerate(zip(bodies, widths, strict=True))
        )
        module = gpu.source(HEAD + "".join(kernels), "k.ptx")
        for number in range(len(bodies)):
            data = gpu.array([[*row, 0] for row in operands], np.uint64)
            module.launch(f"k{number}", 1, len(operands), (data,))
            results.append(data.get()[:, 3].tolist())
        return zip(bodies, widths, results, strict=True)

    return run_


def u(x, bits=32):
    return x % 2**bits


def s(x, bits=32):
    return u(x + 2 ** (bits - 1), bits) - 2 ** (bits - 1)


def quotient(x, y):
    return int(Fraction(x, y)) if y else -1


def permuted(a, b, c):
    source = (u(a) | u(b) << 32).to_bytes(8, "little")
    picks = [(source[c >> 4 * n & 7], c >> 4 * n & 8) for n in range(4)]
    return int.from_bytes(bytes(255 * (x >> 7) if sign else x for x, sign in picks), "little")


def signed_field(a, start, length):
    bits = [s(a) >> min(start + n, 31) & 1 for n in range(length)]
    return sum(bit << n for n, bit in enumerate(bits)) - (bits[-1] << length if bits else 0)


def inserted(a, b, start, length):
    field = (1 << length) - 1 << start
    return b & ~field | a << start & field


SMALL = "and.b32 %t1, %b32, 63; and.b32 %t2, %c32, 63; "
INTEGER = {
    "add.sat.s32 %d32, %a32, %b32": lambda a, b, c: min(max(s(a) + s(b), -(2**31)), 2**31 - 1),
    "add.cc.u64 %d64, %a64, %b64; addc.u64 %d64, %c64, 0": lambda a, b, c: c + (a + b >> 64),
    "sub.cc.u32 %d32, %a32, %b32; subc.u32 %d32, %c32, 0": lambda a, b, c: c - (u(a) < u(b)),
    "mad.lo.cc.u32 %t1, %a32, %b32, %c32; madc.hi.u32 %d32, %a32, %b32, %e32": (
        lambda a, b, c: u(a) * u(b) + c >> 32
    ),
    "mul.hi.u64 %d64, %a64, %b64": lambda a, b, c: a * b >> 64,
    "mul.hi.s64 %d64, %a64, %b64": lambda a, b, c: s(a, 64) * s(b, 64) >> 64,
    "mad.hi.s32 %d32, %a32, %b32, %c32": lambda a, b, c: (s(a) * s(b) >> 32) + c,
    "mul.wide.s16 %d32, %a16, %b16": lambda a, b, c: s(a, 16) * s(b, 16),
    "mul24.hi.s32 %d32, %a32, %b32": lambda a, b, c: s(a, 24) * s(b, 24) >> 16,
    "mad24.lo.u32 %d32, %a32, %b32, %c32": lambda a, b, c: u(a, 24) * u(b, 24) + c,
    "div.s32 %d32, %a32, %b32": lambda a, b, c: quotient(s(a), s(b)),
    "div.u64 %d64, %a64, %b64": lambda a, b, c: quotient(a, b),
    "rem.s64 %d64, %a64, %b64": lambda a, b, c: a - b * quotient(s(a, 64), s(b, 64)),
    "min.u64 %d64, %a64, %b64": lambda a, b, c: min(a, b),
    "max.s16 %d16, %a16, %b16": lambda a, b, c: max(s(a, 16), s(b, 16)),
    "abs.s32 %d32, %a32": lambda a, b, c: abs(s(a)),
    "sad.s32 %d32, %a32, %b32, %c32": lambda a, b, c: abs(s(a) - s(b)) + c,
    "shl.b32 %d32, %a32, %b32": lambda a, b, c: a << min(u(b), 32),
    "shr.s32 %d32, %a32, %b32": lambda a, b, c: s(a) >> min(u(b), 32),
    "shr.u64 %d64, %a64, %b32": lambda a, b, c: a >> min(u(b), 64),
    "shf.l.wrap.b32 %d32, %a32, %b32, %c32": lambda a, b, c: (u(a) | b << 32) << c % 32 >> 32,
    "shf.r.clamp.b32 %d32, %a32, %b32, %c32": lambda a, b, c: (u(a) | b << 32) >> min(u(c), 32),
    "popc.b64 %d32, %a64": lambda a, b, c: a.bit_count(),
    "clz.b32 %d32, %a32": lambda a, b, c: 32 - u(a).bit_length(),
    "bfind.s32 %d32, %a32": lambda a, b, c: max(s(a), ~s(a)).bit_length() - 1,
    "brev.b32 %d32, %a32": lambda a, b, c: int(f"{u(a):032b}"[::-1], 2),
    SMALL + "bfe.u32 %d32, %a32, %t1, %t2": lambda a, b, c: u(u(a) >> b % 64, c % 64),
    SMALL + "bfe.s32 %d32, %a32, %t1, %t2": lambda a, b, c: signed_field(a, b % 64, c % 64),
    SMALL + "bfi.b64 %d64, %a64, %c64, %t1, %t2": lambda a, b, c: inserted(a, c, b % 64, c % 64),
    "prmt.b32 %d32, %a32, %b32, %c32": permuted,
    "prmt.b32.f4e %d32, %a32, %b32, %c32": lambda a, b, c: (u(a) | b << 32) >> 8 * (c % 4),
    "lop3.b32 %d32, %a32, %b32, %c32, 0xCA": lambda a, b, c: a & b | ~a & c,
    "dp4a.u32.s32 %d32, %a32, %b32, %c32": (
        lambda a, b, c: c + sum(u(a >> n, 8) * s(b >> n, 8) for n in (0, 8, 16, 24))
    ),
    "cvt.sat.s8.s32 %d32, %a32": lambda a, b, c: min(max(s(a), -128), 127),
    "cvt.sat.u32.s64 %d32, %a64": lambda a, b, c: min(max(s(a, 64), 0), 2**32 - 1),
    "cvt.s64.s16 %d64, %a16": lambda a, b, c: s(a, 16),
    "set.lo.u32.u64 %d32, %a64, %b64": lambda a, b, c: -(a < b),
    "setp.ne.u32 %q, %c32, 0; setp.ge.and.s32 %p|%q, %a32, %b32, !%q; selp.b32 %d32, 5, 9, %q": (
        lambda a, b, c: 5 if s(a) < s(b) and not u(c) else 9
    ),
    "slct.b32.s32 %d32, %a32, %b32, %c32": lambda a, b, c: a if s(c) >= 0 else b,
}


def test_integer_instructions(run):
    rng = np.random.default_rng(0)
    operands = rng.integers(0, 2**64, (THREADS, 3), np.uint64)
    edges = rng.choice(np.array(EDGES, np.uint64), operands.shape)
    operands = np.where(rng.random(operands.shape) < 0.5, edges, operands).tolist()
    for body, bits, results in run(list(INTEGER), operands):
        assert results == [u(INTEGER[body](*row), bits) for row in operands], body


FORMATS = {"f16": (11, 5), "bf16": (8, 8), "f32": (24, 8), "f64": (53, 11)}
ROUNDINGS = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}


def exact(bits, kind):
    digits, width = FORMATS[kind]
    exponent, fraction = u(bits >> digits - 1, width), u(bits, digits - 1)
    size = (fraction + (exponent > 0) * 2 ** (digits - 1)) * Fraction(2) ** max(exponent, 1)
    return (-1) ** (bits >> digits + width - 1 & 1) * size / 2 ** (2 ** (width - 1) + digits - 2)


def rounded(x, kind, rounding):
    """As a fraction, or an infinity."""
    digits, width = FORMATS[kind]
    exponent = abs(x.numerator).bit_length() - x.denominator.bit_length()
    exponent -= abs(x) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, 2 - 2 ** (width - 1)) - digits + 1)
    result, largest = ROUNDINGS[rounding](x / unit) * unit, exact(infinity(kind) - 1, kind)
    if abs(result) <= largest:
        return result
    stays = rounding in ("rz", "rm" if x > 0 else "rp")
    return (largest if stays else math.inf) * (1 if x > 0 else -1)


def infinity(kind):
    digits, width = FORMATS[kind]
    return 2**width - 1 << digits - 1


def value(bits, kind):
    is_infinite = bits & infinity(kind) == infinity(kind)
    return math.inf * (1 if exact(bits, kind) > 0 else -1) if is_infinite else exact(bits, kind)


def finite_operands(kind, spread):
    """With few bits set in some, so that there are ties and exact results."""
    rng, (digits, width) = np.random.default_rng(1), FORMATS[kind]
    middle, shape = 2 ** (width - 1) - 1, (THREADS, 3)
    exponents = rng.integers(max(middle - spread, 0), min(middle + spread, 2 * middle) + 1, shape)
    fractions = rng.integers(1, 2 ** (digits - 1), shape) >> rng.integers(0, digits, shape) | 1
    signs = rng.integers(0, 2, shape).astype(object) << digits + width - 1
    return (signs | exponents.astype(object) << digits - 1 | fractions.astype(object)).tolist()


@pytest.mark.parametrize("kind", FORMATS)
def test_arithmetic_is_rounded_once_in_each_direction(run, kind):
    bits = sum(FORMATS[kind])
    functions = {"add": operator.add, "mul": operator.mul, "fma": lambda a, b, c: a * b + c}
    functions |= {"div": operator.truediv} if bits > 16 else {}
    cases = {
        f"{name}.{rounding}.{kind} %d{bits}, %a{bits}, %b{bits}{f', %c{bits}' * (name == 'fma')}": (
            function,
            2 + (name == "fma"),
            rounding,
        )
        for name, function in functions.items()
        for rounding in (ROUNDINGS if bits > 16 else ["rn"])
    }
    operands = finite_operands(kind, 4)[:256] + finite_operands(kind, 140)[256:]
    for body, _, results in run(list(cases), operands):
        function, count, rounding = cases[body]
        answers = (function(*(exact(x, kind) for x in row[:count])) for row in operands)
        assert [value(x, kind) for x in results] == [rounded(x, kind, rounding) for x in answers], (
            body
        )


@pytest.mark.parametrize(("to", "source"), [("f16", "f32"), ("bf16", "f32"), ("f32", "f64")])
def test_conversions_round_in_each_direction(run, to, source):
    operands = finite_operands(source, 30)[:256] + finite_operands(source, 160)[256:]
    names = f"%d{sum(FORMATS[to])}, %a{sum(FORMATS[source])}"
    bodies = [f"cvt.{rounding}.{to}.{source} {names}" for rounding in ROUNDINGS]
    for rounding, (body, _, results) in zip(ROUNDINGS, run(bodies, operands), strict=True):
        expected = [rounded(exact(a, source), to, rounding) for a, _, _ in operands]
        assert [value(x, to) for x in results] == expected, body


def test_conversions_between_floats_and_integers(run):
    operands = finite_operands("f32", 70)
    for rounding, function in ROUNDINGS.items():
        bodies = [f"cvt.{rounding}i.s32.f32 %d32, %a32", f"cvt.{rounding}i.u64.f32 %d64, %a32"]
        signed, unsigned = (results for *_, results in run(bodies, operands))
        whole = [function(exact(a, "f32")) for a, _, _ in operands]
        assert list(map(s, signed)) == [min(max(x, -(2**31)), 2**31 - 1) for x in whole]
        assert unsigned == [min(max(x, 0), 2**64 - 1) for x in whole]
        large = [[a * b, 0, 0] for a, b, _ in operands]
        ((*_, results),) = run([f"cvt.{rounding}.f64.u64 %d64, %a64"], large)
        expected = [rounded(Fraction(a), "f64", rounding) for a, _, _ in large]
        assert [exact(x, "f64") for x in results] == expected


def test_nan_zero_and_subnormal_numbers(run):
    def bits(x):
        return struct.unpack("I", struct.pack("f", x))[0]

    cases = {
        "min.f32 %d32, %a32, %b32": [(math.nan, 2, 2), (0.0, -0.0, -0.0)],
        "max.f32 %d32, %a32, %b32": [(2, math.nan, 2), (-0.0, 0.0, 0.0)],
        "mul.ftz.f32 %d32, %a32, %b32": [(1e-40, 1e10, 0.0), (-1e-30, 1e-10, -0.0)],
        "add.sat.f32 %d32, %a32, %b32": [(math.nan, 0, 0.0), (0.75, 0.5, 1.0)],
        "set.ltu.f32.f32 %d32, %a32, %b32": [(math.nan, 0, 1.0), (1, 0, 0.0)],
        "set.ne.f32.f32 %d32, %a32, %b32": [(math.nan, 0, 0.0), (1, 0, 1.0)],
    }
    rows = [row for pair in cases.values() for row in pair]
    operands = [[bits(a), bits(b), 0] for a, b, _ in rows]
    for number, (body, _, results) in enumerate(run(list(cases), operands)):
        assert results[2 * number :][:2] == [bits(row[2]) for row in cases[body]], body


def test_what_lanes_work_out_together(run):
    a = np.random.default_rng(0).integers(0, 4, 32)
    lane, bit = np.arange(32), 1 << np.arange(32)
    odd = "and.b32 %t1, %a32, 1; setp.ne.u32 %p, %t1, 0; "
    expected = {
        "shfl.sync.up.b32 %d32|%p, %a32, 3, 0x1800, -1": a[np.where(lane % 8 < 3, lane, lane - 3)],
        "shfl.sync.down.b32 %d32, %a32, 5, 31, -1": a[np.where(lane > 26, lane, lane + 5)],
        "shfl.sync.bfly.b32 %d32, %a32, 6, 31, -1": a[lane ^ 6],
        "shfl.sync.idx.b32 %d32, %a32, 2, 0x101f, -1": a[lane & 16 | 2],
        odd + "vote.sync.ballot.b32 %d32, !%p, -1": bit[a % 2 == 0].sum(),
        odd + "mov.b32 %d32, 7; @%p activemask.b32 %d32": np.where(a % 2, bit[a % 2 > 0].sum(), 7),
        odd + "bar.red.popc.u32 %d32, 0, %p": (a % 2).sum(),
        "match.any.sync.b32 %d32, %a32, -1": (a[:, None] == a) @ bit,
        "redux.sync.add.u32 %d32, %a32, -1": a.sum(),
    }
    for body, _, results in run(list(expected), [[int(x), 0, 0] for x in a]):
        assert_array_equal(results, expected[body], body)


PRODUCT = """
__global__ void product(const unsigned short *a, const unsigned short *b, float *d) {
  __shared__ __align__(16) unsigned short left[16][16], right[16][8];
  int lane = threadIdx.x;
  for (int i = lane; i < 256; i += 32) left[i / 16][i % 16] = a[i];
  for (int i = lane; i < 128; i += 32) right[i / 8][i % 8] = b[i];
  __syncwarp();
  unsigned x[4], y[2];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.b16 {%0, %1, %2, %3}, [%4];"
      : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "l"(&left[lane % 16][lane / 16 * 8]));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {%0, %1}, [%2];"
      : "=r"(y[0]), "=r"(y[1]) : "l"(right[lane % 16]));
  float *own = d + lane / 4 * 8 + lane % 4 * 2;
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(own[0]), "+f"(own[1]), "+f"(own[64]), "+f"(own[65])
      : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
}"""


def test_mma_and_ldmatrix_have_the_layouts_that_kernels_rely_on(ptx):
    rng = np.random.default_rng(0)
    a, b, c = (rng.integers(-9, 9, shape) for shape in ((16, 16), (16, 8), (16, 8)))
    halves = (ptx.array(each.astype("f2").view("u2")) for each in (a, b))
    ptx.source(PRODUCT, "k.cu").launch("product", 1, 32, (*halves, d := ptx.array(c, "f4")))
    assert_array_equal(d.get(), a @ b + c)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("wgmma.fence.sync.aligned", r"k.ptx:12: the instruction wgmma.fence.* is not modelled"),
        ("tex.1d.v4.f32.s32 {%a32, %b32, %c32, %d32}, [t, {%t0}]", "k.ptx:12: texture"),
        ("add.s32 %d32, %a32, 0x", r"k.ptx:12: cannot read the PTX `add.s32"),
        ("bra nowhere", "k.ptx:12: there is no label nowhere"),
        ("mov.u32 %d32, %clusterid.x", "%clusterid.x is used but not defined, or is not modelled"),
        ("{" * 100 + "}" * 100 + "ret", "cannot read"),
    ],
)
def test_what_cannot_run_is_named(make_gpu, body, message):
    gpu, text = make_gpu("clang"), HEAD + KERNEL.format(number=0, body=body, bits=32)
    with pytest.raises(InputError, match=message):
        gpu.source(text, "k.ptx").launch("k0", 1, 1, (gpu.zeros(4, "u8"),))
