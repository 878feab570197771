# TurtleBot3 Burger: ros2 launch astar_planner planner.launch.py params_file:=turtlebot3_burger

/**/astar_planner:
  ros__parameters:
    # From the middle of the axle, about which it turns, to the rear corners of its plates.
    robot_radius_m: 0.125
    base_frame: base_footprint
    scan_topics: scan
    inflation_radius_m: 0.4

/**/path_follower:
  ros__parameters:
    max_speed_m_s: 0.2
