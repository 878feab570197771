"""The risk of meeting a mover."""

import numpy as np
import pytest
import shapely

from astar_planner.path.meeting import Movers

TIMES_S = np.arange(0, 4, 0.1)
WALKER = Movers(np.array([[2, -2, 0, 1, 0.25, 0.2]]), 0.22)  # crosses the x axis after 2 s


def test_the_risk_is_highest_when_both_are_at_the_crossing():
    risks = WALKER.risks(TIMES_S, TIMES_S + 0j)[:, 0]
    assert TIMES_S[risks.argmax()] == pytest.approx(2, abs=0.15) and risks.max() > 0.5
    assert not risks[:10].any()


def test_the_same_line_at_another_time_is_safe():
    assert WALKER.risks(TIMES_S, TIMES_S + 2 + 0j).max() < 1e-3


def test_passing_just_ahead_of_a_walker_is_worse_than_just_behind():
    ahead, behind = WALKER.risks(np.array([2.0, 2.0]), np.array([2 + 0.7j, 2 - 0.7j]))[:, 0]
    assert ahead > 1.5 * behind > 0


def test_risks_along_a_path_are_those_at_the_places_that_it_leads_to():
    path = np.array([[0, 0], [1, 0], [1, 0], [2, 0], [2, 1.1]], float)
    places = np.interp(TIMES_S, [0, 2, 3.1], [0, 2, 2 + 1.1j])
    worst = np.maximum(*(WALKER.risks(TIMES_S + late_s, places)[:, 0] for late_s in (0, 0.8)))
    risks = WALKER.risks_along(path, 1, TIMES_S, 0.8)
    assert risks.max() > 1 and risks == pytest.approx(worst * (TIMES_S < 3.1))


def test_movers_are_kept_and_cover_points_as_shapely_says(rng):
    rows, points = rng.uniform(-3, 3, (40, 6)), rng.uniform(-4, 4, (500, 2))
    rows[:, 4] = rng.uniform(0.1, 0.4, len(rows))
    starts = rows[:, :2] + 0.5 * rows[:, 2:4]
    courses = shapely.linestrings(np.stack([starts, starts + 2 * rows[:, 2:4]], axis=1))
    kept = shapely.distance(courses, shapely.Point(1, 0)) < 1.5
    gaps_m = (
        shapely.distance(shapely.points(starts)[:, None], shapely.points(points)) - rows[:, 4:5]
    )
    movers = Movers(rows, 0.2)
    movers.advance(0.5)
    movers.keep_near(1, 0, 1.5, 2)
    assert 0 < len(movers) == kept.sum()
    assert (movers.cover(points, 0.2) == (gaps_m[kept] < 0.2).any(axis=0)).all()
