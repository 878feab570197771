from astar_planner.graph.searches import Adjacency, Workspace
from astar_planner.search import Stop
from astar_planner.status import Status

class ContractionHierarchy:
    def route(
        self, workspace: Workspace, source: int, target: int, stop: Stop
    ) -> tuple[Status, list, float, int]: ...

def contracted(arcs: Adjacency, stop: Stop) -> ContractionHierarchy | None: ...
