from itertools import islice, takewhile

import numpy as np

from tests.scenes import wrap


def link(points):
    """Each point's successor, where both agree on it; else itself."""

    def turn(i, j):
        return abs(wrap(points[i].heading - points[j].heading, 32))

    occupant = {}
    for i, p in sorted(enumerate(points), key=lambda item: item[1].moved):
        for k in (0, -1, 1) if p.moved else ():
            pixel = (p.column + k * (1 - p.steep), p.row + k * p.steep)
            j = occupant.get(pixel)
            if j is not None and (k == 0 or (points[j].steep == p.steep and turn(i, j) <= 4)):
                if points[j].position_std <= p.position_std:
                    break
                del occupant[pixel]
        else:
            occupant[p.column, p.row] = i

    def choice(i, way):
        p = points[i]
        direction = (p.heading + 0.01) * np.pi / 16
        forward = way * np.array([np.sin(direction), np.cos(direction)])
        side, ahead = np.diag(np.sign(forward))[np.argsort(abs(forward))]
        steps = [ahead, side, ahead + side, ahead - side]
        others = [occupant.get((p.column + dx, p.row + dy)) for dx, dy in steps]
        choices = [j for j in others if j is not None and turn(i, j) <= 5]
        if abs(abs(wrap(direction, np.pi / 2)) - np.pi / 4) < np.pi / 10:
            leaps = np.sign(forward) * [[2, 1], [1, 2], [2, 2]]
            others = [occupant.get((p.column + dx, p.row + dy)) for dx, dy in leaps]
            choices += [j for j in others if j is not None and turn(i, j) <= 3]
        return [*choices, i][0]

    mapped = set(occupant.values())
    return [
        j if i in mapped and choice(j := choice(i, 1), -1) == i else i for i in range(len(points))
    ]


def select(points, following, preceding):
    """Whether each point is kept."""

    def beyond(i, way):
        while way[i] != i:
            yield (i := way[i])

    def is_seed(i):
        sides = [islice(beyond(i, way), 8) for way in (following, preceding)]
        run = [points[j].strength for side in sides for j in takewhile(is_strong, side)]
        return is_strong(i) and len(run) >= 2 and points[i].strength + sum(run) >= 63

    def is_strong(i):
        return points[i].strength > 0

    def steps_to_seed(i, way):
        return next((k for k, j in enumerate(islice(beyond(i, way), 64)) if seeds[j]), np.inf)

    seeds = [is_seed(i) for i in range(len(points))]
    return [
        seed or steps_to_seed(i, following) + steps_to_seed(i, preceding) < 64
        for i, seed in enumerate(seeds)
    ]


def meet(p, soft):
    """None if a fine point and a soft one are different edges; else whether the fine overrules."""
    across = (p.x - soft.x) * np.cos(soft.direction) - (p.y - soft.y) * np.sin(soft.direction)
    same = abs(wrap(p.direction - soft.direction)) < np.pi / 4 and abs(across) < 1.5 * soft.blur + 1
    share = p.contrast / soft.contrast
    if soft.fits_badly and p.width < 0.6 * soft.blur and share > 0.25:
        return True
    stair = p.width < 0.45 * soft.blur and p.position_std < 0.25 and share > 0.15
    surer = p.width < 2.5 and p.position_std < soft.position_std
    return bool(soft.yields or surer or stair) if same else None


def difference(a, b):
    """From point a to point b: x, y, direction and width."""
    return np.array(
        [
            b.x - a.x,
            b.y - a.y,
            wrap(b.direction - a.direction),
            b.width - a.width,
        ]
    )


def finish(points, following, preceding, i):
    p, after, before = points[i], i, i
    allowed = 5 * p.curvature_std + 0.002
    gentle = abs(p.curvature) + 0.2 * allowed < 0.08
    for _ in range(6 if gentle else 3):
        after, before = following[after], preceding[before]
    change = 0
    if after != before:
        dx, dy, turn, _ = difference(points[before], points[after])
        change = 2 * np.sin(turn / 2) / np.hypot(dx, dy) - p.curvature
        change *= abs(change) < allowed

    towards = np.zeros(4)  # what the two neighbours imply
    scan, along = (1, 0) if p.steep else (0, 1)
    part, whole = (difference(points[preceding[i]], other) for other in (p, points[following[i]]))
    if gentle and whole[along] and abs((share := part[along] / whole[along]) - 0.5) < 0.4:
        towards = share * whole - part
        bulge = (
            (p.curvature + change)
            / 2
            * share
            * (1 - share)
            * np.hypot(*whole[:2]) ** 3
            / whole[along]
        )
        towards[scan] += bulge if p.steep else -bulge
        towards *= abs(towards[scan]) < 3 * p.position_std
    shift = np.clip(change * p.shift_slope, -0.75, 0.75) + towards[scan] / 2
    return dict(
        x=p.x + shift * (1 - p.steep),
        y=p.y + shift * p.steep,
        direction=wrap(p.direction + change * p.direction_slope + towards[2] / 2),
        blur=np.sqrt(max((p.width + towards[3] / 2) ** 2 - 1 / 12, 0)),
        contrast=p.contrast,
        curvature=p.curvature + change,
        residual=p.residual,
        position_std=p.position_std,
    )
