"""The circuits that `qshard bench` times are the ones that their names promise.

A peer's figures compare with ours only if so. The spy records a batch, and the definitions here
compute its outputs again on a list of amplitudes.
"""

import cmath
import itertools
import math

from support import BUILD, ProgramTest

ROWS = 3
X = ((0, 1), (1, 0))
Z = ((1, 0), (0, -1))
H = ((0.5**0.5, 0.5**0.5), (0.5**0.5, -(0.5**0.5)))


def rx(angle):
    c, s = math.cos(angle / 2), math.sin(angle / 2)
    return (c, -1j * s), (-1j * s, c)


def rot(phi, theta, omega):
    """PennyLane's Rot."""
    a = cmath.exp(-0.5j * (phi + omega)) * math.cos(theta / 2)
    b = cmath.exp(-0.5j * (phi - omega)) * math.sin(theta / 2)
    return (a, -b.conjugate()), (b, a.conjugate())


def ry(angle):
    return rot(0, angle, 0)


# Each yields (matrix, target, controls), and draws its angles from the iterators x and w.


def moons(n, x, w):
    yield from ((rx(next(x)), q, []) for q in range(n))
    for _ in range(2):
        for target, controls in (1, [0]), (0, [1]), (0, []), (1, []):
            yield ry(next(w)), target, controls


def rots(n, angles):
    return ((rot(next(angles), next(angles), next(angles)), q, []) for q in range(n))


def layers(n, x, w):
    yield from ((rx(next(x)), q, []) for q in range(n))
    for layer in range(6):
        yield from rots(n, w)
        yield from ((X, (q + layer % (n - 1) + 1) % n, [q]) for q in range(n))


def reupload(n, x, w):
    neighbours = {frozenset((q, (q + 1) % n)) for q in range(n)}
    for _ in range(5):
        yield from rots(n, x)
        yield from rots(n, w)
        yield from ((Z, a, [b]) for a, b in neighbours)


def rzz(angle, a, b):
    return (X, b, [a]), (rot(angle, 0, 0), b, []), (X, b, [a])


def ising(n, w):
    yield from ((H, q, []) for q in range(n))
    for _ in range(10):
        for q in range(n - 1):
            yield from rzz(next(w), q, q + 1)
        yield from ((rx(next(w)), q, []) for q in range(n))


def real(n, x, w):
    yield from ((ry(next(x)), q, []) for q in range(n))
    for _ in range(10):
        yield from ((ry(next(w)), q, []) for q in range(n))
        yield from ((X, q + 1, [q]) for q in range(n - 1))


def u3s(wires, w):
    for q in wires:
        theta, phi, lam = next(w), next(w), next(w)
        yield rot(lam, theta, phi), q, []


def ladder(n, x, w):
    for _ in range(40):
        for pair in itertools.pairwise(range(n)):
            yield from u3s(pair, w)
            for to_z, back in (H, H), (rx(math.pi / 2), rx(-math.pi / 2)), (Z, Z):
                yield from ((to_z, q, []) for q in pair)
                yield from rzz(next(w), *pair)
                yield from ((back, q, []) for q in pair)
            yield from u3s(pair, w)


def state_after(n, gates, start=(1,)):
    state = [u / math.hypot(*start) for u in start] + [0] * (2**n - len(start))
    return apply_gates(n, state, gates)


def apply_gates(n, state, gates):
    for ((a, b), (c, d)), target, controls in gates:
        for low in range(2**n):
            high = low | 1 << target
            if low != high and all(low >> q & 1 for q in controls):
                u, v = state[low], state[high]
                state[low], state[high] = a * u + b * v, c * u + d * v
    return state


def z_on_each_wire(n, gates, start=(1,)):
    state = state_after(n, gates, start)
    return [sum((-1) ** (i >> q & 1) * abs(u) ** 2 for i, u in enumerate(state)) for q in range(n)]


def noisy_z_on_each_wire(n, x, w):
    """A density matrix is held as a state of 2n wires, whose last n are those of its columns."""

    def channel(rho, kraus, q):
        terms = (apply_gates(2 * n, list(rho), both_sides(k, q, [])) for k in kraus)
        return list(map(sum, zip(*terms, strict=True)))

    def both_sides(matrix, q, controls):
        conjugate = [[complex(u).conjugate() for u in row] for row in matrix]
        return (matrix, q, controls), (conjugate, q + n, [c + n for c in controls])

    p, y, identity = 0.01, ((0, -1j), (1j, 0)), ((1, 0), (0, 1))
    damping = ((1, 0), (0, (1 - p) ** 0.5)), ((0, p**0.5), (0, 0))
    shares = (identity, 1 - p), (X, p / 3), (y, p / 3), (Z, p / 3)
    depolarizing = [[[s**0.5 * u for u in row] for row in m] for m, s in shares]
    rho = [1] + [0] * (4**n - 1)
    for index, (matrix, q, controls) in enumerate(layers(n, x, w)):
        rho = apply_gates(2 * n, rho, both_sides(matrix, q, controls))
        for wire in [q, *controls] if index >= n else []:
            rho = channel(rho, depolarizing if controls else damping, wire)
    diagonal = [u.real for u in rho[:: 2**n + 1]]
    return [sum((-1) ** (i >> q & 1) * u for i, u in enumerate(diagonal)) for q in range(n)]


class Workloads(ProgramTest):
    def record(self, name):
        path = self.folder / "batch"
        options = [f"--rows={ROWS}", "--devices=cpu", "--precision=f64"]
        self.call(BUILD.qshard_spied, "bench", name, *options, env={"SPY_RECORD": path})
        lines = map(str.split, path.read_text().splitlines())
        return {array: list(map(float, values)) for array, *values in lines}

    def check(self, name, definition, n, *, input_grads, embeds=False):
        batch = self.record(name)
        x, expected = iter(batch["inputs"]), []
        for _ in range(ROWS):
            w = iter(batch["weights"])
            start = [1]
            if embeds:  # wire 0 is the highest bit of an amplitude's index, and the lowest here
                given = [next(x) for _ in range(2**n)]
                start = [given[int(f"{i:0{n}b}"[::-1], 2)] for i in range(2**n)]
            expected += z_on_each_wire(n, definition(n, x, w), start)
            self.assertEqual(list(w), [])
        self.assertEqual(list(x), [])

        for got, wanted in zip(batch["outputs"], expected, strict=True):
            self.assertAlmostEqual(got, wanted, delta=1e-11)
        self.assertEqual(len(batch["weight_grads"]), len(batch["weights"]))
        self.assertEqual(len(batch["input_grads"]), len(batch["inputs"]) if input_grads else 0)

    def test_moons(self):
        self.check("moons", moons, 2, input_grads=False)

    def test_layers(self):
        for n in 2, 5:
            with self.subTest(n):
                self.check(f"layers-{n}", layers, n, input_grads=False)

    def test_reupload(self):
        for n in 2, 4:
            with self.subTest(n):
                self.check(f"reupload-{n}", reupload, n, input_grads=True)

    def test_real(self):
        self.check("real-4", real, 4, input_grads=False)

    def test_ladder(self):
        self.check("ladder-3", ladder, 3, input_grads=False, embeds=True)

    def test_noisy(self):
        batch = self.record("noisy-3")
        x = iter(batch["inputs"])
        rows = [noisy_z_on_each_wire(3, x, iter(batch["weights"])) for _ in range(ROWS)]
        for got, wanted in zip(batch["outputs"], itertools.chain(*rows), strict=True):
            self.assertAlmostEqual(got, wanted, delta=1e-11)
        self.assertEqual(len(batch["weight_grads"]), len(batch["weights"]))

    def test_ising(self):
        n, batch = 4, self.record("ising-4")
        w = iter(batch["weights"])
        state = state_after(n, ising(n, w))
        self.assertEqual(list(w), [])
        energy = 0
        for i, u in enumerate(state):
            energy -= abs(u) ** 2 * sum((-1) ** ((i ^ i >> 1) >> q & 1) for q in range(n - 1))
            energy -= sum(u.conjugate() * state[i ^ 1 << q] for q in range(n)).real
        self.assertEqual(len(batch["outputs"]), ROWS)
        for got in batch["outputs"]:
            self.assertAlmostEqual(got, energy, delta=1e-11)

    def test_the_data_is_seeded(self):
        first = self.record("moons")
        self.assertEqual(self.record("moons"), first)
        self.assertEqual(len(set(first["inputs"])), len(first["inputs"]))
