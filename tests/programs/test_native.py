"""Which kernels a build has: with QSHARD_NATIVE, those for the machine's own hardware.

CMake is only run, and nothing is built. A mock of NVIDIA's driver plays the machine's GPUs.
"""

import json
import re
import struct
import unittest
from pathlib import Path

from support import BUILD, SOURCE, ProgramTest

DRIVER = """
#include <stdlib.h>
static const int gpus[] = {GPUS 0};
int cuInit(unsigned flags) { return getenv("CUDA_VISIBLE_DEVICES") || !gpus[0] ? 100 : 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return gpus[ordinal] ? 0 : 101; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == 75 ? gpus[device] / 10 : gpus[device] % 10;
    return 0;
}
"""

needs_nvcc = unittest.skipUnless(BUILD.nvcc, "this build has no CUDA backend")


def ptx_architectures(fatbin):
    """A fat binary is a header of 16 bytes and then its images. PTX is an image of kind 1."""
    at = 16
    while at < len(fatbin):
        kind, header_size, size, architecture = struct.unpack_from("<H2xIQ12xI", fatbin, at)
        if kind == 1:
            yield architecture
        at += header_size + size


class Native(ProgramTest):
    def configure(self, *options, gpus=None):
        """Gives what CMake prints. With gpus=None the driver cannot be loaded."""
        driver = self.folder / "libcuda.so.1"
        driver.write_bytes(b"")
        if gpus is not None:
            listed = "".join(f"{gpu}," for gpu in gpus)
            compiler = BUILD.cc, "-shared", "-fPIC", f"-DGPUS={listed}", "-xc", "-"
            self.call(*compiler, "-o", driver, stdin=DRIVER.encode())
        cmake = BUILD.cmake, f"-G{BUILD.generator}", "-S", SOURCE, "-B", self.folder / "build"
        nvcc = f"-DQSHARD_NVCC={BUILD.nvcc}" if BUILD.nvcc else "-DQSHARD_CUDA=OFF"
        options = f"-DCMAKE_C_COMPILER={BUILD.cc}", nvcc, "-DQSHARD_NATIVE=ON", *options
        env = {"LD_LIBRARY_PATH": self.folder, "CUDA_VISIBLE_DEVICES": ""}
        return self.call(*cmake, *options, env=env).stdout

    def bodies(self, build):
        commands = json.loads((Path(build) / "compile_commands.json").read_text())
        return set(re.findall(r"QS_BODY=qs_cpu_(\w+?)_f", str(commands)))

    def test_only_the_best_instruction_set_is_built_until_tests_are_asked_for(self):
        self.configure()
        (isa,) = self.bodies(self.folder / "build")
        found = self.call_json(BUILD.qshard, "devices", env=self.without_gpus())
        self.assertRegex(found["devices"][0]["description"], f", {isa}$")
        self.configure("-DQSHARD_TESTS=ON")
        self.assertEqual(self.bodies(self.folder / "build"), self.bodies(BUILD.build_dir))

    @needs_nvcc
    def test_the_kernels_follow_the_gpus(self):
        listed = self.call(BUILD.nvcc, "--list-gpu-arch").stdout
        oldest, *_, newest = sorted(map(int, re.findall(r"\d+", listed)))
        for gpus, saying in [
            (None, "left out, as QSHARD_NATIVE is on and NVIDIA's driver is missing"),
            ([86, 80, 86], "for 80, 86, and as PTX for 80"),
            ([990, 20], f"for {oldest}, {newest}, and as PTX for {oldest}"),
            ([], f"for {oldest}, and as PTX for {oldest}"),
        ]:
            with self.subTest(gpus):
                self.assertRegex(self.configure(gpus=gpus), f"CUDA backend: .*{saying}")

    @needs_nvcc
    def test_a_gpu_that_no_architecture_fits_gets_the_kernels_for_tensor_cores(self):
        fatbin = (Path(BUILD.build_dir) / "cuda" / "float32_shortcuts.fatbin").read_bytes()
        self.assertIn(80, ptx_architectures(fatbin))
