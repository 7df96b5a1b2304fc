"""The smoothest map that lays one outline on another, both in their unit frames.

Each outline point must land on the zero level of the other outline's signed distance, which says nothing
of where along it. The map is therefore the mean of a Gaussian process, given those normal gaps alone.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dentpi.lesions.outline import Floats, Outline, normals

POINTS = 128
_TARGET_POINTS = 384
# The prior: (reach, amplitude) of bends of the whole tooth, of its parts, and of its edge's details.
_BENDS = ((0.5, 0.02), (0.2, 0.005), (0.07, 0.0015))
_AFFINE_SPREAD = 0.15
_MAX_TURN = np.radians(45)
_TURN_SPREAD = np.radians(15)
_STARTS = 2
_FACING = 0.05
_WOBBLE = 0.015


@dataclass(frozen=True)
class Deformation:
    """x goes to `linear` x + `shift` + the sum of `forces`, each spread around its anchor."""

    linear: Floats
    shift: Floats
    anchors: Floats
    forces: Floats

    def bend_on_grid(self, axis: Floats) -> Floats:
        """The part that is not affine, at every (y, x) of `axis`; Gaussians separate by axis."""
        bend = np.zeros((2, len(axis), len(axis)))
        for reach, amplitude in _BENDS:
            across, down = (_bell((axis[:, None] - at) ** 2, reach) for at in self.anchors.T)
            bend += amplitude**2 * (down * self.forces.T[:, None, :]) @ across.T
        return np.moveaxis(bend, 0, -1)


class Matcher:
    """Fits maps from `source` to `target`."""

    def __init__(self, source: Outline, target: Outline) -> None:
        self._source, self._target = source, target
        self._anchors = source.points(POINTS)
        self._goals = target.points(_TARGET_POINTS)
        self._goal_normals = normals(self._goals, reach=2)
        self._goal_places = _with_facing(self._goals, self._goal_normals)
        squares = np.square(self._anchors[:, None] - self._anchors).sum(axis=2)
        self._affine_kernel = _AFFINE_SPREAD**2 * (1 + self._anchors @ self._anchors.T)
        self._kernel = self._affine_kernel + sum(
            amplitude**2 * _bell(squares, reach) for reach, amplitude in _BENDS
        )
        self._start, self._landed = min(map(self._rough_fit, self._starts()), key=lambda fit: fit[0])[1:]

    def deformation(self, slack: float) -> Deformation:
        """`slack` is the gap between the outlines that is put down to noise."""
        return self._solved([2 * slack, *[slack] * 3])

    def smooth_deformation(self) -> Deformation:
        """The change of shape, without the wobble that any two drawings of one outline have."""
        return self._solved([_WOBBLE] * 2)

    def _solved(self, slacks: list[float]) -> Deformation:
        _, forces, _ = self._settle(self._start, self._landed, self._kernel, slacks)
        linear = self._start + _AFFINE_SPREAD**2 * forces.T @ self._anchors
        return Deformation(linear, _AFFINE_SPREAD**2 * forces.sum(axis=0), self._anchors, forces)

    def affine_residual(self) -> float:
        """The RMS gap, measured both ways, that the best affine map leaves between the outlines."""
        landed, _, _ = self._settle(self._start, self._landed, self._affine_kernel, [0.01] * 3)
        there = self._gaps(landed, landed)[0]
        nearest = _nearest(self._goals, landed)
        back = ((self._goals - landed[nearest]) * normals(landed)[nearest]).sum(axis=1)
        return float(np.sqrt((np.mean(there**2) + np.mean(back**2)) / 2))

    def _starts(self) -> list[Floats]:
        """Matching second moments fixes an affine map but for a turn: try the turns that fit best."""
        angles = np.linspace(-np.pi, np.pi, 180, endpoint=False)
        source, target = (_radii(outline, angles) for outline in (self._source, self._target))
        steps = np.flatnonzero(np.abs(angles) <= _MAX_TURN) - 90
        misfit = np.square(target[(np.arange(180) + steps[:, None]) % 180] - source).mean(axis=1)
        turns = angles[steps + 90]
        cost = np.pad(
            np.log(misfit + 1e-4) * 3 + 0.5 * (turns / _TURN_SPREAD) ** 2, 1, constant_values=np.inf
        )
        dips = np.flatnonzero((cost[1:-1] <= cost[:-2]) & (cost[1:-1] <= cost[2:]))
        unspread = np.linalg.inv(self._source.spread)
        return [
            self._target.spread @ np.array([[np.cos(t), -np.sin(t)], [np.sin(t), np.cos(t)]]) @ unspread
            for t in turns[dips[np.argsort(cost[dips + 1])][:_STARTS]]
        ]

    def _rough_fit(self, start: Floats) -> tuple[float, Floats, Floats]:
        landed, _, cost = self._settle(
            start, self._anchors @ start.T, self._kernel, [0.03, 0.015, 0.008, 0.008]
        )
        return cost + (turn(start) / _TURN_SPREAD) ** 2, start, landed

    def _settle(
        self, start: Floats, landed: Floats, kernel: Floats, slacks: list[float]
    ) -> tuple[Floats, Floats, float]:
        """One Gauss-Newton step for each slack: where the anchors land, their forces, and the cost."""
        unmoved = self._anchors @ start.T
        for slack in slacks:
            gaps, directions = self._gaps(landed, unmoved)
            weights = np.linalg.solve(kernel * (directions @ directions.T) + slack**2 * np.eye(POINTS), gaps)
            forces = weights[:, None] * directions
            landed = unmoved + kernel @ forces
        return landed, forces, float(weights @ gaps)

    def _gaps(self, landed: Floats, origins: Floats) -> tuple[Floats, Floats]:
        """From `origins` to the target's tangents nearest to `landed`, and those tangents' normals."""
        nearest = _nearest(_with_facing(landed, normals(landed)), self._goal_places)
        directions = self._goal_normals[nearest]
        return ((self._goals[nearest] - origins) * directions).sum(axis=1), directions


def turn(linear: Floats) -> float:
    """The rotation in a linear map, in radians."""
    return float(np.arctan2(linear[1, 0] - linear[0, 1], linear[0, 0] + linear[1, 1]))


def _bell(squares: Floats, reach: float) -> Floats:
    """The tail is cut short of subnormal numbers, which are slow."""
    return np.asarray(np.exp(np.maximum(squares * (-0.5 / reach**2), -30)))


def _radii(outline: Outline, angles: Floats) -> Floats:
    x, y = np.linalg.solve(outline.spread, outline.points(256).T)
    return np.asarray(np.interp(angles, np.arctan2(y, x), np.hypot(x, y), period=2 * np.pi))


def _with_facing(points: Floats, directions: Floats) -> Floats:
    """A point is near another only if both face the same way, which keeps corners on corners."""
    return np.hstack([points, _FACING * directions])


def _nearest(points: Floats, candidates: Floats) -> NDArray[np.intp]:
    closeness = points @ candidates.T
    closeness -= 0.5 * np.square(candidates).sum(axis=1)
    return np.asarray(closeness.argmax(axis=1))
