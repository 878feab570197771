<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>astar_planner</name>
  <version>0.1.0</version>
  <description>Fast A* and D* Lite path planning on occupancy grids, as a ROS 2 node</description>
  <maintainer email="maintainers@astar-planner.example">astar_planner maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>python3-setuptools</buildtool_depend>
  <build_depend>cython3</build_depend>
  <build_depend>g++-static</build_depend>  <!-- rosdep's only key for plain g++ -->
  <build_depend>python3-dev</build_depend>
  <build_depend>python3-pil</build_depend>

  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <exec_depend>action_msgs</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>bond</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>map_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>ros2run</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- Only launch files start these. ASTAR_PLANNER_MINIMAL=1 makes rosdep leave them out. -->
  <exec_depend condition="$ASTAR_PLANNER_MINIMAL != 1">ros2bag</exec_depend>
  <exec_depend condition="$ASTAR_PLANNER_MINIMAL != 1">rosbag2_storage_default_plugins</exec_depend>
  <exec_depend condition="$ASTAR_PLANNER_MINIMAL != 1">ros_gz_bridge</exec_depend>
  <exec_depend condition="$ASTAR_PLANNER_MINIMAL != 1">ros_gz_sim</exec_depend>
  <exec_depend condition="$ASTAR_PLANNER_MINIMAL != 1">rviz2</exec_depend>
  <exec_depend condition="$ASTAR_PLANNER_MINIMAL != 1">tf2_ros</exec_depend>

  <!-- Nav2 and slam_toolbox are not released for Rolling. The planner runs without them. -->
  <exec_depend condition="$ROS_DISTRO != rolling">nav2_msgs</exec_depend>
  <exec_depend condition="$ASTAR_PLANNER_MINIMAL != 1 and $ROS_DISTRO != rolling">nav2_amcl</exec_depend>
  <exec_depend condition="$ASTAR_PLANNER_MINIMAL != 1 and $ROS_DISTRO != rolling">nav2_bringup</exec_depend>
  <exec_depend condition="$ASTAR_PLANNER_MINIMAL != 1 and $ROS_DISTRO != rolling">nav2_lifecycle_manager</exec_depend>
  <exec_depend condition="$ASTAR_PLANNER_MINIMAL != 1 and $ROS_DISTRO != rolling">slam_toolbox</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>python3-shapely</test_depend>
  <test_depend>ros2action</test_depend>
  <test_depend>ros2param</test_depend>
  <test_depend>ros2pkg</test_depend>
  <test_depend>ros2topic</test_depend>
  <test_depend>rosidl_runtime_py</test_depend>
  <test_depend condition="$ASTAR_PLANNER_MINIMAL != 1 and $ROS_DISTRO != rolling">nav2_map_server</test_depend>
  <test_depend condition="$ASTAR_PLANNER_MINIMAL != 1 and $ROS_DISTRO != rolling">nav2_simple_commander</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
