"""Settings that change under a planner, and limits on a single search."""

from dataclasses import replace

import pytest
from scenes import room

from astar_planner import Planner, Settings, Status

WALL = (5, 0, 5.2, 8)


def test_retuning_takes_effect_at_once_and_keeps_the_goals_tree():
    planner = Planner(room(10, 10, WALL))
    smooth = planner.plan((2, 2), (8, 2))
    assert planner.retune(Settings(smooth=False, goal_tolerance_m=0))
    rough = planner.replan((2, 2))
    assert rough.repaired and rough.length_m > smooth.length_m
    assert planner.query((2, 2), (4.85, 2)).status is Status.GOAL_BLOCKED
    assert planner.retune(Settings(time_limit_s=1e-6))
    assert planner.query((2, 2), (8, 2)).status is Status.TIMED_OUT


@pytest.mark.parametrize("change", [{"cost_weight": 5}, {"algorithm": "jps"}, {"padding_m": 0.1}])
def test_retuning_refuses_what_the_search_rests_on(change):
    planner = Planner(room(4, 4))
    assert not planner.retune(replace(planner.settings, smooth=False, **change))
    assert planner.settings == Settings()


def test_a_search_cut_short_names_the_limit_that_cut_it():
    planner = Planner(room(10, 10, WALL))
    with planner.limited_to(1e-6):
        message = planner.plan((2, 2), (8, 2)).message
    assert "after 1e-06 s" in message and "Raise" not in message
    assert planner.replan((2, 2)).found


@pytest.mark.parametrize("algorithm", ["astar", "lattice"])
def test_a_plan_says_whether_its_headings_must_be_kept(algorithm):
    plan = Planner(room(4, 4), Settings(algorithm=algorithm)).plan((1, 1, 0), (3, 3, 0))
    assert plan.found and plan.has_headings == (algorithm == "lattice")
