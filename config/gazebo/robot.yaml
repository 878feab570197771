# The robot in robot.sdf, unless gazebo.launch.py is given a params_file.
astar_planner:
  ros__parameters:
    max_speed_m_s: 0.8
