# Nav2 for stack.py: a disc of 0.3 m at 1 m/s. What is not named here keeps the code's default.
# MPPI looks 2.8 s ahead, so its costmap, distances and noise are about twice those of Nav2's
# bringup, which are for 0.5 m/s. The bringup's voxel layer, visualisation and regenerate_noises
# are left off, which spares its processor time.

/**:
  ros__parameters:
    bond_heartbeat_period: 0.0  # there is no lifecycle manager
    robot_radius: 0.3
    resolution: 0.05
    inflation_layer:
      plugin: nav2_costmap_2d::InflationLayer
      cost_scaling_factor: 3.0
      inflation_radius: 0.7
    obstacle_layer:
      plugin: nav2_costmap_2d::ObstacleLayer
      observation_sources: scan
      scan:
        topic: /scan
        data_type: LaserScan
        clearing: true
        inf_is_valid: true
        max_obstacle_height: 2.0
        obstacle_max_range: 5.0
        raytrace_max_range: 6.0

global_costmap/global_costmap:
  ros__parameters:
    update_frequency: 1.0
    track_unknown_space: true
    plugins: [static_layer, obstacle_layer, inflation_layer]
    static_layer:
      plugin: nav2_costmap_2d::StaticLayer

local_costmap/local_costmap:
  ros__parameters:
    global_frame: odom
    rolling_window: true
    width: 7
    height: 7
    plugins: [obstacle_layer, inflation_layer]

planner_server:
  ros__parameters:
    GridBased:
      plugin: nav2_navfn_planner::NavfnPlanner

controller_server:
  ros__parameters:
    failure_tolerance: 0.3
    FollowPath:
      plugin: nav2_mppi_controller::MPPIController
      batch_size: 2000
      vx_max: 1.0
      wz_max: 1.5
      ax_max: 1.0
      ax_min: -1.0
      az_max: 3.0
      open_loop: true  # as its manual advises for low accelerations
      vx_std: 0.4
      wz_std: 0.8
      prune_distance: 3.4
      critics: [ConstraintCritic, CostCritic, GoalCritic, GoalAngleCritic, PathAlignCritic,
                PathFollowCritic, PathAngleCritic, PreferForwardCritic]
      GoalCritic: {threshold_to_consider: 2.8}
      PathAlignCritic: {cost_weight: 14.0, max_path_occupancy_ratio: 0.05, offset_from_furthest: 40}
      PathFollowCritic: {offset_from_furthest: 10, threshold_to_consider: 2.8}
      PathAngleCritic: {cost_weight: 2.0, offset_from_furthest: 8, max_angle_to_furthest: 1.0}

velocity_smoother:
  ros__parameters:
    max_velocity: [1.0, 0.0, 1.5]
    min_velocity: [-1.0, 0.0, -1.5]
    max_accel: [1.0, 0.0, 3.0]
    max_decel: [-1.0, 0.0, -3.0]

collision_monitor:
  ros__parameters:
    base_frame_id: base_link
    transform_tolerance: 0.2
    polygons: [approach]
    approach:
      type: circle
      radius: 0.3
      action_type: approach
      time_before_collision: 1.2
      min_points: 6
    observation_sources: [scan]
    scan: {type: scan, topic: scan}
