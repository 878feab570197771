"""`colcon test` runs pytest here, where the sources would hide the package that colcon built."""

import os
import sys
from pathlib import Path

import pytest

if "COLCON" in os.environ:
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path.cwd()]

    @pytest.fixture(scope="session", autouse=True)
    def start_processes_elsewhere(tmp_path_factory):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(tmp_path_factory.mktemp("cwd"))
            yield
