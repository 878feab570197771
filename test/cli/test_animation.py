"""The demo's picture shows what was recorded, where it was."""

import numpy as np
from PIL import Image
from scenes import room

from astar_planner import Planner
from astar_planner.cli import palette
from astar_planner.cli.animation import save_animation
from astar_planner.geometry.pose import Pose
from astar_planner.sim.recording import PlannerView, SceneSnapshot

PIXELS_A_METRE, MAP_BOTTOM = 80, 28 + 320


def drawn(file, *views):
    """For each frame, its colour at a place on the map. The views are two seconds apart."""
    snapshots = [
        SceneSnapshot(2.0 * at, "OK", "Driving.", Pose(1, 1), [], [], view)
        for at, view in enumerate(views)
    ]
    save_animation(str(file), Planner(room(9, 4)).costmap, Pose(8, 3), snapshots)
    with Image.open(file) as gif:
        for at in range(gif.n_frames):
            gif.seek(at)
            yield lambda x, y: gif.convert("RGB").getpixel(
                (round(x * PIXELS_A_METRE), MAP_BOTTOM - round(y * PIXELS_A_METRE))
            )


def test_searches_repairs_returns_and_tracks_are_drawn_in_place_and_a_repair_fades(tmp_path):
    view = PlannerView(
        returns=np.array([(5.0, 3.0)]),
        movers=np.array([(6, 1, 1, 0, 0.3, 0.1)]),
        searched=np.array([(60, 40)]),
        repaired=np.array([(20, 80)]),
    )
    places = (5, 3), (6.7, 1), (2.025, 3.025), (4.025, 1.025)
    frames = drawn(tmp_path / "demo.gif", view, view, view)
    first, second, third = ([colour_at(*place) for place in places] for colour_at in frames)
    assert first == second == [palette.RETURN, palette.TRACK, palette.SEARCHED, palette.REPAIRED]
    assert third == [*first[:3], (255, 255, 255)]


def test_a_drive_that_never_searched_is_drawn_too(tmp_path):
    frames = drawn(tmp_path / "demo.gif", PlannerView())
    assert [colour_at(0.9, 1) for colour_at in frames] == [palette.ROBOT]
