from astar_planner.ros.planner.node import main

main()
