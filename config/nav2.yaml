# A small Nav2 stack for a round differential-drive robot with one lidar, such as the simulator's.
# nav2.launch.py uses it when given no params_file. The servers' own defaults do the rest.

global_costmap:
  global_costmap:
    ros__parameters:
      robot_radius: 0.22
      track_unknown_space: true
      plugins: [walls, lidar, margin]
      walls:
        plugin: nav2_costmap_2d::StaticLayer
      lidar:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: scan
        scan: {topic: scan, obstacle_max_range: 3.0, raytrace_max_range: 8.0}
      margin:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.55
        cost_scaling_factor: 3.0

planner_server:
  ros__parameters:
    # Any of astar_planner's own parameters may stand here.
    allow_unknown: false
    goal_tolerance_m: 0.25

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      rolling_window: true
      width: 3
      height: 3
      resolution: 0.05
      robot_radius: 0.22
      plugins: [lidar, margin]
      lidar:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: scan
        scan: {topic: scan, max_obstacle_height: 2.0, clearing: true}
      margin:
        plugin: nav2_costmap_2d::InflationLayer
        cost_scaling_factor: 3.0

controller_server:
  ros__parameters:
    controller_frequency: 10.0
    enable_stamped_cmd_vel: false
    failure_tolerance: 0.5
    goal_checker_plugins: [general_goal_checker]  # from Kilted on, Nav2's trees ask for this name
    general_goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      xy_goal_tolerance: 0.15
      yaw_goal_tolerance: 0.15
    controller_plugins: [FollowPath]
    FollowPath:
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      desired_linear_vel: 0.3
      lookahead_dist: 0.4
      rotate_to_heading_angular_vel: 0.8

behavior_server:
  ros__parameters:
    enable_stamped_cmd_vel: false

bt_navigator:
  ros__parameters:
    bt_loop_duration: 20
