"""Checking the arrays that a graph is made from."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.common.arrays import Floats, Indices
from astar_planner.errors import InputError
from astar_planner.geometry.pose import MAX_COORDINATE

MAX_NODES = 100_000_000
MAX_WEIGHT = 1e100  # no sum or square of such weights overflows


class Edges(NamedTuple):
    """Directed edges between numbered nodes."""

    tails: Indices
    heads: Indices
    weights: Floats

    def both_ways(self) -> Edges:
        tails, heads, weights = self
        return Edges(np.append(tails, heads), np.append(heads, tails), np.append(weights, weights))

    def lengths(self, positions: Floats) -> Floats:
        return np.linalg.norm(positions[self.tails] - positions[self.heads], axis=1)


def checked_positions(positions: ArrayLike) -> Floats:
    points = _array("positions", positions, "iuf").astype(float, order="C")
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise InputError(f"Positions must be N x 2 or N x 3, not of shape {points.shape}.")
    if not (np.abs(points) <= MAX_COORDINATE).all():
        raise InputError(f"Positions must be finite numbers up to {MAX_COORDINATE:g}.")
    points.flags.writeable = False
    return points


def checked_ends(sources: ArrayLike, targets: ArrayLike) -> tuple[Indices, Indices]:
    tails, heads = _array("sources", sources, "iu"), _array("targets", targets, "iu")
    if tails.ndim != 1 or tails.shape != heads.shape:
        raise InputError(
            f"Sources and targets must be flat and of one length, not of shapes {tails.shape} "
            f"and {heads.shape}."
        )
    if any(((ends < 0) | (ends >= MAX_NODES)).any() for ends in (tails, heads)):
        raise InputError(
            f"Nodes in edge arrays are numbered from 0 and below {MAX_NODES:,}. "
            "For other names use Graph.from_lists."
        )
    return tails.astype(np.intp), heads.astype(np.intp)


def weighted(edges: Edges, weights: ArrayLike, nodes: Sequence[Hashable]) -> Edges:
    """`edges` with these weights, less those that an infinite weight closes."""
    values = _array("weights", weights, "biuf").astype(float)
    if values.shape != edges.tails.shape:
        raise InputError(f"There are {len(edges.tails)} edges but weights of shape {values.shape}.")
    is_open = values != np.inf
    refused = is_open & ~((values >= 0) & (values <= MAX_WEIGHT))
    if refused.any():
        at = refused.argmax()
        raise InputError(
            f"The edge from node {nodes[edges.tails[at]]!r} to node {nodes[edges.heads[at]]!r} "
            f"has weight {values[at]}. Weights must be 0 to {MAX_WEIGHT:g}, or infinite to close "
            "an edge."
        )
    return Edges(edges.tails[is_open], edges.heads[is_open], values[is_open])


def _array(name: str, values: ArrayLike, kinds: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The {name} must be a rectangular array of numbers.") from None
    if array.size and array.dtype.kind not in kinds:
        wanted = "numbers" if "f" in kinds else "whole numbers"
        raise InputError(f"The {name} must be {wanted}, not {array.dtype}.")
    return array
