from collections.abc import Iterator

from astar_planner.maps import Spot
from astar_planner.search.core.base import Search
from astar_planner.search.core.route import Route
from astar_planner.search.core.stop import Stop

class Anytime(Search):
    def improvements(self, start: Spot, goal: Spot, stop: Stop) -> Iterator[Route]: ...
