"""What several nodes share: frames, poses, maps, parameters, topics and clocks."""
