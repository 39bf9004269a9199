"""Arithmetic on OpenQASM 3's angle type wraps, as the specification defines it."""

import numpy as np
import pytest

import qshard as qs
from reference import assert_close

PI = np.pi
CONSTANTS = """const angle a = 3 * pi / 2; const angle third = 2 * pi / 3;
const angle[4] k = 7 * pi / 8; const angle[4] l = pi / 8; const angle[4] m = 5 * pi / 4;
const uint[4] two = 2;"""


def simulator(head, expression, inputs=()):
    """Its output is exp(i expression / 8), which tells the multiples of 2 pi apart."""
    text = f"{head} gate g(v) k {{ gphase(v / 8) ; }} qubit q; g({expression}) q;"
    c = qs.Circuit.from_qasm(text, inputs)
    c.state()
    return qs.Simulator(c, "cpu")


def value_of(head, expression, inputs=(), x=None):
    return 8 * np.angle(simulator(head, expression, inputs).run(x)[..., 0])


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(a + a) / 2", PI / 2),
        ("third - a", 7 * PI / 6),
        ("-a", PI / 2),
        ("(3 * a) / 2", PI / 4),
        ("a * -1", PI / 2),
        ("(third + third + third) / 2", 0),
        ("a / third", 2),
        ("angle(pi) / angle(pi / 3)", 3),
        ("2 * a == pi", 1),
        ("a == -pi / 2", 1),
        ("a + a != pi", 0),
        ("a + a < a", 1),
        ("a < 2 * pi", 1),
        ("5 * angle(pi / 5) >= pi && 5 * angle(pi / 5) <= pi", 1),
        ("bool(4 * a)", 0),
        ("float(a + a) * 3", 3 * PI),
        # The specification defines none of these on angles, so they are arithmetic on floats.
        ("float(a) + float(a)", 3 * PI),
        ("2.0 * a + pi", 4 * PI),
        ("a / -2", -3 * PI / 4),
        # A stated size counts in steps of 2 pi / 2^size.
        ("k + l", PI),
        ("l - k", 5 * PI / 4),
        ("k / two", 3 * PI / 8),
        ("two * m", PI / 2),
        ("m / l", 10),
        ("-l", 15 * PI / 8),
        ("k + angle[8](pi / 128)", 113 * PI / 128),
        ("angle[4](0.3)", PI / 8),
        ("angle[4](-0.1)", 0),
        ("angle[8](tau * (127.0 / 512))", PI / 2),
        ("angle[2](k)", PI),
        ('angle[4]("0110")', 3 * PI / 4),
        ("l == 0.3 && l <= 0.3 && 0.1 < l", 1),
    ],
)
def test_constants(expression, value):
    assert_close(value_of(CONSTANTS, expression), value)


@pytest.mark.parametrize("bits", [1, 5, 20, 32])
def test_sized_angles_are_unsigned_integers(bits):
    rng = np.random.default_rng(bits)
    for _ in range(20):
        i, j, n = (int(number) for number in rng.integers(1, 2**bits, 3))
        head = f"const angle[{bits}] a = {i} * tau / {2**bits};"
        head += f"const angle[{bits}] b = {j} * tau / {2**bits};"
        steps = (((i - j) * n % 2**bits) // 3 - i) % 2**bits
        assert_close(value_of(head, f"((a - b) * {n}) / 3 + -a"), steps * 2 * PI / 2**bits)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 2e-5)])
@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("a", lambda a: a),
        ("a * 0.5", lambda a: a / 2),
        ("a / 2", lambda a: a % (2 * PI) / 2),
        ("-a", lambda a: -a % (2 * PI)),
        ("(a + a) / 2", lambda a: 2 * a % (2 * PI) / 2),
        ("3 * a - angle(1)", lambda a: (3 * a - 1) % (2 * PI)),
        ("angle(2.0 * a)", lambda a: 2 * a % (2 * PI)),
        ("a / angle(pi / 2)", lambda a: a % (2 * PI) // (PI / 2)),
    ],
)
def test_parameters(expression, value, dtype, tolerance):
    a = np.array([0, 0.4, PI, 3 * PI / 2, 6, -1, 8])
    found = value_of("input angle a;", expression, ["a"], a[:, None].astype(dtype))
    assert_close(found, value(a), tolerance)


def test_a_gradient_passes_through_a_wrap():
    c = qs.Circuit.from_qasm("input angle a; qubit q; ry((a + a) / 2) q;")
    c.expval("Z0")
    y, _, gradient = qs.Simulator(c, "cpu").vjp(None, [4.0], [1.0])
    assert_close([y[0], gradient[0]], [np.cos(4 - PI), -np.sin(4 - PI)])
