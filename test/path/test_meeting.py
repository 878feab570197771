"""The risk of meeting a mover."""

import numpy as np
import pytest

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
