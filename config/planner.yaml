# Copy this file, change what differs on your robot, and pass it as params_file:=.
# The values shown are the defaults. docs/parameters.md lists every parameter.
#
# planner.launch.py hands the follower the planner's body, frames, sensors and arrival tolerances,
# and hands the planner the follower's top speed, so each is written once. A section such as
# /robot1/astar_planner, further down, overrides these for one robot.

/**/astar_planner:
  ros__parameters:
    # The body: a disc about base_frame, or corners such as "[[0.3, 0.2], [0.3, -0.2], ...]".
    robot_radius_m: 0.22
    footprint: ""
    base_frame: base_link

    # Topics, separated by spaces. The robot stops when any of them falls silent.
    scan_topics: scan

    # Raise these to keep to the middle of aisles. They never close a gap.
    inflation_radius_m: 0.55
    cost_weight: 2.0

    # Whether paths may cross what the map does not know yet.
    allow_unknown: false
    # How far a goal that is too near an obstacle may move.
    goal_tolerance_m: 0.25
    # How near to the goal's place and heading the robot must come to a stand.
    arrival_tolerance_m: 0.1
    arrival_tolerance_rad: 0.1

/**/path_follower:
  ros__parameters:
    max_speed_m_s: 0.25
    max_turn_rad_s: 1.0
    acceleration_m_s2: 0.5
