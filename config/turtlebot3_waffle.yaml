# TurtleBot3 Waffle and Waffle Pi:
# ros2 launch astar_planner planner.launch.py params_file:=turtlebot3_waffle

/**/astar_planner:
  ros__parameters:
    # From the middle of the axle, about which it turns, to the rear corners of its plates.
    robot_radius_m: 0.24
    base_frame: base_footprint
    scan_topics: scan

/**/path_follower:
  ros__parameters:
    max_speed_m_s: 0.24
