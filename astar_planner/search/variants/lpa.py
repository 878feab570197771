"""Lifelong Planning A* (Koenig, Likhachev and Furcy, 2004).

D* Lite is LPA* run backwards with a moving end, so this is D* Lite with its ends exchanged.
"""

from astar_planner.common.arrays import Indices
from astar_planner.maps import Spot
from astar_planner.search.core.base import Search
from astar_planner.search.core.route import Route
from astar_planner.search.core.space import SearchSpace
from astar_planner.search.core.stop import Stop
from astar_planner.search.replanner import Replanner


class LifelongAStar(Search):
    """Its tree is rooted at the start: it repairs while that stays put, and else starts afresh."""

    def __init__(self, space: SearchSpace) -> None:
        super().__init__(space)
        self._reversed = Replanner(space)
        self._reversed.eager = True
        self.repairs, self.uses_landmarks = self._reversed.repairs, self._reversed.uses_landmarks

    def find(self, start: Spot, goal: Spot, stop: Stop) -> Route:
        route = self._reversed.find(goal, start, stop)
        return route._replace(cells=route.cells[::-1], method="LPA*" if route.repaired else "A*")

    def forget(self) -> None:
        self._reversed.forget()

    def touched(self) -> Indices:
        return self._reversed.touched()
