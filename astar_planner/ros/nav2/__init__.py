"""Working with Nav2: standing in for its planner_server, and driving through its controllers.

section, settings, stack and translation import no ROS.
"""
