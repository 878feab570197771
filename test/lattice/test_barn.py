"""A few of the BARN challenge's worlds. `scripts/benchmark barn` runs them all."""

import barn_worlds
import pytest


@pytest.mark.parametrize("number", [150, 250, 264, 294])
def test_a_jackal_with_no_map_gets_through_quickly_and_touches_nothing(data, number):
    run = barn_worlds.run(data / "barn" / f"world_{number}.txt")
    assert run.arrived and not run.collided and run.score > 0.35
