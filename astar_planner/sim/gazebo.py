"""Puts a robot into a Gazebo world. One that is spawned later vanishes when the world is reset."""

import re
from pathlib import Path
from xml.sax.saxutils import escape

from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose

# The start of a model's, a mesh's or a texture's path, if that is relative.
_RELATIVE_PATH = re.compile(r"(<(?:uri|\w+_map)>)\s*(?=[\w.])(?!\w+://)")


def world_with_robot(world: Path, robot: Path, start: Pose) -> str:
    """The SDF text, fit to be saved anywhere.

    It is edited as text, because Gazebo takes undeclared XML prefixes that Python refuses.
    """
    if not world.is_file():
        raise InputError(f"There is no world file {world}.")
    folder = escape(str(world.absolute().parent))
    text = _RELATIVE_PATH.sub(lambda tag: f"{tag[1]}{folder}/", world.read_text(errors="replace"))
    before, end, after = text.rpartition("</world>")
    if not end:
        raise InputError(f"{world} is not an SDF world: it has no </world>.")
    pose = f"{start.x} {start.y} 0.01 0 0 {start.yaw}"
    include = f"<include><uri>{escape(str(robot))}</uri><pose>{pose}</pose></include>"
    return f"{before}{include}\n{end}{after}"
