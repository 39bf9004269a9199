"""`cmake --install` gives a prefix that works after it has been moved."""

from support import BUILD, CONSUMER, ProgramTest


class Install(ProgramTest):
    def test_only_the_public_files_are_installed(self):
        prefix = self.install()
        files = [str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()]
        package = f"{BUILD.libdir}/cmake/qshard"
        expected = [
            f"{BUILD.bindir}/qshard",
            f"{BUILD.includedir}/qshard.h",
            f"{BUILD.libdir}/libqomp.so.1",
            f"{BUILD.libdir}/libqshard.so",
            f"{BUILD.libdir}/libqshard.so.0",
            f"{BUILD.libdir}/libqshard.so.{BUILD.version}",
            f"{BUILD.libdir}/pkgconfig/qshard.pc",
            f"{BUILD.mandir}/man1/qshard.1",
            "share/doc/qshard/libgomp-notice.txt",
            f"{package}/qshardConfig.cmake",
            f"{package}/qshardConfig-{BUILD.config.lower()}.cmake",
            f"{package}/qshardConfigVersion.cmake",
        ]
        self.assertCountEqual(files, expected)

    def test_the_command_finds_the_library_beside_it(self):
        command = self.install() / BUILD.bindir / "qshard"
        section = self.call(BUILD.readelf, "--dynamic", command).stdout
        self.assertRegex(section, r"\(R(UN)?PATH\).*\[\$ORIGIN/[^:]*\]")
        done = self.call(command, "--version", env={"LD_LIBRARY_PATH": None})
        self.assertEqual(done.stdout, f"qshard {BUILD.version}\n")

    def test_an_outside_project_builds_with_cmake(self):
        build = self.folder / "consumer"
        options = [
            f"-G{BUILD.generator}",
            f"-DCMAKE_PREFIX_PATH={self.install()}",
            f"-DCMAKE_C_COMPILER={BUILD.cc}",
            f"-DCMAKE_C_FLAGS={BUILD.consumer_flags}",
        ]
        self.call(BUILD.cmake, "-S", CONSUMER, "-B", build, *options)
        self.call(BUILD.cmake, "--build", build)
        self.assertEqual(self.call(build / "consumer").stdout, "0.500000\n")
