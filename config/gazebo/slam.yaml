# What slam_toolbox needs to know about the robot in robot.sdf.
slam_toolbox:
  ros__parameters:
    base_frame: base_link
    max_laser_range: 12.0
    # The planner approaches a goal in unknown space as fast as the map grows.
    map_update_interval: 1.0
    minimum_travel_distance: 0.2
    minimum_travel_heading: 0.2
