from astar_planner.search.core.base import Search

class Replanner(Search):
    eager: bool
