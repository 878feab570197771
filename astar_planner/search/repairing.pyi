from astar_planner.search.base import Search

class RepairingAStar(Search):
    shortcuts: bool
    fallback: bool
