# TurtleBot 4, Standard and Lite: ros2 launch astar_planner planner.launch.py params_file:=turtlebot4

/**/astar_planner:
  ros__parameters:
    # The Standard's posts stand in the lidar's plane. They are inside this radius, so are ignored.
    robot_radius_m: 0.175
    base_frame: base_link
    scan_topics: scan
    inflation_radius_m: 0.45

/**/path_follower:
  ros__parameters:
    max_speed_m_s: 0.26
