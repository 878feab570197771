"""Builds the Cython kernels. colcon parses this file's stdout, so it prints nothing there."""

import gc
import itertools
import os
import re
import sys
import sysconfig
import time
from glob import glob
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

PACKAGE = "astar_planner"
SHARE = f"share/{PACKAGE}"
# A checked build tests every index: Cython's own checks for views, a sanitizer for pointers.
CHECKED = os.environ.get("ASTAR_PLANNER_CHECKED") == "1"
SANITIZE = ["-fsanitize=address"] if CHECKED else []
OPTIMISE = os.environ.get("ASTAR_PLANNER_OPTIMISE", "-O0" if CHECKED else "-O3")
FLAGS = [OPTIMISE, "-g0", "-w", "-Wno-psabi", *SANITIZE]  # nobody can mend generated C++
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "binding": False,
}
# Every kernel includes these, so they are compiled once.
HEADERS = ("Python.h", "algorithm", "ios", "math.h", "stdexcept", "typeinfo", "vector")
# Most of a kernel's C++ is Cython's own support code, and optimising it would double the build's
# time. So only inline functions, ours, and those that pass arguments and results are optimised.
FUNCTION = re.compile(r"^static (?!.*(?:INLINE|inline))(?=[^(;=\n]*\b(_\w+)\([^;{]*\{$)", re.M)
IS_BUSY = re.compile(
    rf"{PACKAGE}(?!.*(_cython__|unpickle))|__pyx_convert|BufFmt|ValidateAndInit|__pyx_check_"
    r"|memoryview_+(cinit|new|dealloc)|_tp_(new|dealloc)_memoryview$"
)


class BuildKernels(build_ext):
    """Translates the kernels only when they are built, and keeps the C++ out of the sources."""

    def build_extensions(self) -> None:
        self.parallel = self.parallel or os.cpu_count()
        self._translate()
        self._stale = [each for each in self.extensions if self.force or self._is_stale(each)]
        self._count = itertools.count(1)
        if self._stale:
            header = self._precompiled_header()
            for extension in self._stale:
                extension.extra_compile_args = [*FLAGS, "-include", header]
        # The largest first, so that no core is left to finish one alone.
        self.extensions.sort(key=lambda each: -Path(each.sources[0]).stat().st_size)
        super().build_extensions()

    def build_extension(self, extension: Extension) -> None:
        super().build_extension(extension)
        if extension in self._stale:
            done, total = next(self._count), len(self._stale)
            if done % 5 == 0 or done == total:
                print(f"Compiled {done} of {total} kernels", flush=True)

    def _translate(self) -> None:
        from Cython.Build import cythonize

        gc.set_threshold(200_000)  # or a fifth of the translation is spent collecting
        began_s = time.time()
        translated = cythonize(
            self.extensions,
            build_dir=self.build_temp,
            compiler_directives=DIRECTIVES,
            nthreads=self.parallel,
            quiet=True,
        )
        for extension, translation in zip(self.extensions, translated, strict=True):
            extension.sources = translation.sources
            if (file := Path(extension.sources[0])).stat().st_mtime >= began_s:
                file.write_text(FUNCTION.sub(opening_of, file.read_text("utf-8")), "utf-8")

    def _is_stale(self, extension: Extension) -> bool:
        binary, source = Path(self.get_ext_fullpath(extension.name)), Path(extension.sources[0])
        return not binary.exists() or binary.stat().st_mtime < source.stat().st_mtime

    def _precompiled_header(self) -> str:
        """A compiler that cannot use the compiled form reads the text."""
        header = Path(self.build_temp, "common_headers.cpp")
        lines = ["#define PY_SSIZE_T_CLEAN", *(f"#include <{name}>" for name in HEADERS)]
        header.write_text("\n".join([*lines, ""]))
        (compiled,) = self.compiler.compile(
            [str(header)], self.build_temp, extra_preargs=["-x", "c++-header"], extra_postargs=FLAGS
        )
        Path(compiled).replace(f"{header}.gch")
        return str(header)


def opening_of(function: re.Match) -> str:
    return "static " if IS_BUSY.search(function[1]) else 'static __attribute__((optimize("O0"))) '


def check_tools() -> None:
    """colcon ignores install_requires. Ubuntu 22.04's are too old: its Pillow misreads PGMs."""
    try:
        from Cython import __version__ as cython_version
        from PIL import __version__ as pillow_version
    except ImportError:
        cython_version = pillow_version = "0"
    for version, oldest in ((cython_version, [3, 0]), (pillow_version, [9, 2])):
        if [int(part) for part in version.split(".")[:2]] < oldest:
            # By PEP 668, pip refuses a system's Python unless it is told twice.
            marker = Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")
            is_managed = sys.prefix == sys.base_prefix and marker.exists()
            options = "--user --break-system-packages " * is_managed
            sys.exit(
                "astar_planner needs Cython 3 and Pillow 9.2 to build. If rosdep cannot install "
                f'them, run: {sys.executable} -m pip install {options}"cython>=3.0.8" "pillow>=9.2"'
            )


def kernel(source: str) -> Extension:
    return Extension(
        source.removesuffix(".pyx").replace(os.sep, "."),
        [source],
        language="c++",
        extra_compile_args=FLAGS,
        extra_link_args=SANITIZE,
    )


# From Python 3.14 on, Cython's worker processes import this file under that name. It is not always
# "__main__" otherwise: colcon's first reading under Python 3.10 gives it none.
if __name__ != "__mp_main__":
    check_tools()
    setup(
        name=PACKAGE,
        version="0.1.0",
        description="Fast A* and D* Lite path planning on occupancy grids, as a ROS 2 node",
        license="Apache-2.0",
        python_requires=">=3.10",
        packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
        package_data={"": ["*.pyx", "*.pxd", "*.pyi", "py.typed"]},
        ext_modules=[kernel(path) for path in sorted(glob(f"{PACKAGE}/**/*.pyx", recursive=True))],
        cmdclass={"build_ext": BuildKernels},
        install_requires=["numpy>=1.21", "scipy>=1.8", "pillow>=9.2", "PyYAML", "matplotlib>=3.5"],
        extras_require={
            "bags": ["rosbags>=0.10"],
            "test": ["pytest>=6.2", "hypothesis", "shapely>=2"],
        },
        data_files=[
            ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
            (SHARE, ["package.xml"]),
            (f"{SHARE}/launch", glob("launch/*.py")),
            (f"{SHARE}/config", glob("config/*.*")),
            (f"{SHARE}/config/gazebo", glob("config/gazebo/*.*")),
        ],
        entry_points={
            "console_scripts": [
                f"astar-planner = {PACKAGE}.cli:main",
                f"planner_node = {PACKAGE}.ros.planner.node:main",
                f"planner_server = {PACKAGE}.ros.nav2.planner_server:main",
                f"fleet_node = {PACKAGE}.ros.fleet.node:main",
                f"follower_node = {PACKAGE}.ros.follower.node:main",
                f"simulator_node = {PACKAGE}.ros.simulator.node:main",
            ]
        },
        zip_safe=False,
    )
