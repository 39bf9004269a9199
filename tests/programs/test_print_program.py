"""The tool that prints a compiled program."""

import re

from support import BUILD, SOURCE, ProgramTest


class PrintProgram(ProgramTest):
    def test_the_example_in_the_manual_prints_what_it_shows(self):
        page = (SOURCE / "docs" / "architecture.md").read_text()
        pattern = r"```qasm\n(.*?)```.*?print_program (.*?) <.*?```text\n(.*?)```"
        text, arguments, shown = re.search(pattern, page, re.S).groups()
        done = self.call(BUILD.print_program, *arguments.split(), stdin=text.encode())
        self.assertEqual(done.stdout, shown)

    def test_a_wide_circuit_has_passes_and_rotation_blocks(self):
        text = b"input float a; qubit[16] q; ry(a) q; for int i in [0:14] cx q[i], q[i+1]; rx(a) q;"
        paulis = " ".join(f"Z{wire}" for wire in range(16))
        output = self.call(BUILD.print_program, paulis, stdin=text).stdout
        self.assertIn("Program on 16 bits, with 16 product ops", output)
        self.assertRegex(output, r"backward pass: .*rotation block of ops")
        self.assertIn("rotation block of shared quaternions", output)

    def test_terms_with_one_x_mask_are_shown_as_a_group(self):
        text = b"input float a; qubit[2] q; ry(a) q;"
        output = self.call(BUILD.print_program, "X0 X1 + X0 + Y0 Y1", stdin=text).stdout
        self.assertIn(
            "  term 0: 1 X 01 Z 00\n"
            "  group of 2 terms:\n"
            "    term 1: 1 X 11 Z 00\n"
            "    term 2: -1 X 11 Z 11\n",
            output,
        )
        self.assertIn("3 terms, with 3 patterns of signs and 2 reads of partners", output)

    def test_a_full_matrix_is_a_dense_op(self):
        fourier = [[1j ** (row * column / 4) / 4 for column in range(16)] for row in range(16)]
        rows = ", ".join(
            "[" + ", ".join(f"{z.real:.9f} {z.imag:+.9f}im" for z in row) + "]" for row in fourier
        )
        text = f"qubit[6] q;\nh q;\n#pragma braket unitary([{rows}]) q[0], q[1], q[2], q[3]\n"
        output = self.call(BUILD.print_program, "Z0 X4 X5", stdin=text.encode()).stdout
        self.assertRegex(output, r"op 6: dense X 001000 Z 001000, .*constant matrix from entry 0")
        self.assertIn("gate groups: dense op 6", output)
        self.assertIn("forward pass: untiled dense op 6", output)

    def test_many_resets_make_a_mixed_program(self):
        rounds = "ry(a) q[0]; cx q[0], q[1]; reset q[1];"
        text = f"input float a; qubit[2] q; for i in [1:12] {{ {rounds} }} cx q[0], q[1];"
        output = self.call(BUILD.print_program, "Z0", stdin=text.encode()).stdout
        self.assertIn("Mixed program on 2 wires\n", output)
        self.assertIn("needs the ket before it, from a checkpoint\n", output)
        self.assertIn("  save slot 0\n", output)

    def test_a_bad_circuit_gets_the_readers_message(self):
        done = self.call(BUILD.print_program, "Z0", stdin=b"qubit q; fly q;", status=1)
        self.assertIn("fly", done.stderr)
