"""Builds the Cython kernels. colcon parses this file's stdout, so it prints nothing there."""

import os
import sys
from glob import glob

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

try:
    from Cython import __version__ as cython_version
    from Cython.Build import cythonize
    from PIL import __version__ as pillow_version
except ImportError:
    cython_version = pillow_version = "0"
# colcon ignores install_requires, and Ubuntu 22.04's are both too old. Its Pillow misreads PGMs.
for version, oldest in ((cython_version, [3, 0]), (pillow_version, [9, 2])):
    if [int(part) for part in version.split(".")[:2]] < oldest:
        sys.exit(
            "astar_planner needs Cython 3 and Pillow 9.2 to build. "
            'Run: python3 -m pip install "cython>=3.0.8" "pillow>=9.2"'
        )

PACKAGE = "astar_planner"
SHARE = f"share/{PACKAGE}"
# A checked build tests every index: Cython's own checks for views, a sanitizer for pointers.
CHECKED = os.environ.get("ASTAR_PLANNER_CHECKED") == "1"
SANITIZE = ["-fsanitize=address"] if CHECKED else []
# Cython's C++ holds helpers that it never calls, and copies structs that are partly filled.
QUIET = ["-Wno-unused-function", "-Wno-uninitialized", "-Wno-maybe-uninitialized"]
OPTIMISE = os.environ.get("ASTAR_PLANNER_OPTIMISE", "-O0" if CHECKED else "-O3")


class BuildKernels(build_ext):
    """Translates the kernels only when they are built, and keeps the C++ out of the sources."""

    def build_extensions(self) -> None:
        directives = {
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        }
        self.parallel = self.parallel or os.cpu_count()
        translated = cythonize(
            self.extensions,
            build_dir=self.build_temp,
            compiler_directives=directives,
            nthreads=self.parallel,
            quiet=True,
        )
        for extension, translation in zip(self.extensions, translated, strict=True):
            extension.sources = translation.sources
        super().build_extensions()


def kernel(source: str) -> Extension:
    return Extension(
        source.removesuffix(".pyx").replace(os.sep, "."),
        [source],
        language="c++",
        extra_compile_args=[OPTIMISE, "-g0", *QUIET, *SANITIZE],
        extra_link_args=SANITIZE,
    )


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
    extras_require={"test": ["pytest>=6.2", "hypothesis", "shapely>=2"]},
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
