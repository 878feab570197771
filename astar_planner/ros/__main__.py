from astar_planner.ros.planner_node import main

main()
