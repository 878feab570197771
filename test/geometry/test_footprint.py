import math

import numpy as np
import pytest
from shapely.geometry import Point, Polygon

from astar_planner import Settings
from astar_planner.errors import InputError
from astar_planner.geometry.footprint import parse_footprint

CART = "[[0.6, 0.25], [-0.6, 0.25], [-0.6, -0.25], [0.6, -0.25]]"


@pytest.mark.parametrize(
    "text",
    [
        CART,
        " [ [.6,+.25],\r\n\t[.6,-.25], [-6e-1,-.25], [-.6,.25], ]\r\n",
        "[[0.6, 0.25], [-0.6, 0.25], [-0.6, -0.25], [0.6, -0.25], [0.6, 0.25]]",
        "[[0.6, 0.25], [0.2, 0.25], [0, 0.25], [-0.6, 0.25], [-0.6, -0.25], [0.6, -0.25]]",
    ],
)
def test_every_spelling_of_a_cart_gives_the_same_body(text):
    footprint = parse_footprint(text)
    outline = Polygon(footprint.corners)
    assert outline.exterior.is_ccw and outline.area == pytest.approx(0.6)
    assert (footprint.inscribed_radius_m, footprint.enclosing_radius_m) == pytest.approx(
        (0.25, 0.65)
    )


@pytest.mark.parametrize("text", ["", " ", "[]"])
def test_no_corners_mean_a_disc(text):
    settings = Settings(footprint=text, robot_radius_m=0.3)
    assert settings.body_radius_m == settings.enclosing_radius_m == 0.3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cart", "not a list"),
        ("0.3", "not a list"),
        ("[[1, 1], [1], [0, -1]]", "not a list"),
        ("[[1, 1, 0], [-1, 1, 0], [0, -1, 0]]", "not a list"),
        ("[" * 5000, "not a list"),
        ("[[1, 1], [-1, -1]]", "3 to 100"),
        ("[[600, 250], [-600, 250], [0, -250]]", "within 50 m"),
        ("[[1, None], [-1, 1], [0, -1]]", "within 50 m"),
        ("[[1, 1], [-1, -1], [-1, 1], [1, -1]]", "cross"),
        ("[[1, 0], [0, 0], [-1, 0]]", "no area"),
        ("[[1, 1], [2, 1], [2, 2]]", "origin"),
        ("[1, 1]," * 5000, "characters long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_footprint_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        Settings(footprint=text)


@pytest.mark.parametrize(
    ("algorithm", "radius_m"), [("astar", 0.25), ("lattice", 0.25), ("dijkstra", 0.65)]
)
def test_only_searches_that_sweep_the_body_inflate_by_the_inscribed_circle(algorithm, radius_m):
    settings = Settings(footprint=CART, algorithm=algorithm, padding_m=0)
    assert settings.padded_radius_m(0.05) == pytest.approx(radius_m)


def test_distances_to_concave_bodies_match_shapely(rng):
    for _ in range(20):
        angles = (np.arange(9) + rng.random(9)) * math.tau / 9
        corners = rng.uniform(0.2, 1, (9, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
        outline, points = Polygon(corners), rng.uniform(-1, 1, (30, 2))
        expected = [
            outline.exterior.distance(point) * (-1 if outline.contains(point) else 1)
            for point in map(Point, points)
        ]
        assert parse_footprint(str(corners.tolist())).distances_m(points) == pytest.approx(expected)
