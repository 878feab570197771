"""setup.py as the tools that run it see it."""

import runpy
import sys
import sysconfig
from pathlib import Path

import pytest

pytest.importorskip("setuptools")

FILE = str(Path(__file__).parents[1] / "setup.py")


@pytest.mark.parametrize(("name", "calls"), [("__main__", 1), ("builtins", 1), ("__mp_main__", 0)])
def test_it_sets_up_for_pip_and_colcon_but_not_in_a_worker_process(monkeypatch, name, calls):
    seen = []
    monkeypatch.setattr("setuptools.setup", lambda **options: seen.append(options["name"]))
    exec(Path(FILE).read_text(), {"__name__": name})
    assert seen == ["astar_planner"] * calls


@pytest.mark.parametrize("is_managed", [False, True])
def test_the_pip_line_for_a_missing_cython_suits_the_python(monkeypatch, tmp_path, is_managed):
    check_tools = runpy.run_path(FILE, run_name="__mp_main__")["check_tools"]
    monkeypatch.setitem(sys.modules, "Cython", None)
    monkeypatch.setattr(sys, "prefix", sys.base_prefix)
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(tmp_path))
    if is_managed:
        (tmp_path / "EXTERNALLY-MANAGED").touch()
    with pytest.raises(SystemExit, match="pip install") as refusal:
        check_tools()
    assert ("--break-system-packages" in str(refusal.value)) == is_managed
