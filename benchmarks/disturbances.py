"""Ways to make a clip harder while its truth stays known. Each takes it and another clip."""

import zlib
from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np


def cut_away(clip, other):
    """The middle 30% is another video; the rest is shifted, with the edge repeated."""
    height, width, _ = clip.frame(0).shape
    begin, end = round(0.3 * len(clip.truth)), round(0.6 * len(clip.truth))
    truth = clip.truth.copy()
    centres = np.nan_to_num(truth[end:, 0] + truth[end:, 2] / 2, nan=width / 2)
    shift = width // 3 * (1 if centres.mean() < width / 2 else -1)
    truth[begin:end], truth[end:, 0] = np.nan, truth[end:, 0] + shift

    def frame(at):
        if at < begin:
            return clip.frame(at)
        if at < end:
            return cv2.resize(other.frame(at % len(other.truth)), (width, height))
        return shifted(clip.frame(at), shift)

    return replace(clip, frame=frame, truth=truth)


def leaving(clip, _):
    """The picture is shifted so that the object slides out by one side, and comes back."""
    height, width, _ = clip.frame(0).shape
    side = zlib.crc32(clip.name.encode()) % 4
    axis, times = side % 2, np.arange(len(clip.truth))
    known = ~np.isnan(clip.truth[:, 0])
    start, length = (np.interp(times, times[known], clip.truth[known, axis + k]) for k in (0, 2))
    outside = np.interp(times / len(times), (0, 0.4, 0.5, 0.8), (-0.4, 1.3, 1.3, -0.4))
    places = -outside * length if side < 2 else (width, height)[axis] - (1 - outside) * length
    shifts = np.outer((places - start).round(), np.eye(4)[axis])
    truth = np.where(outside[:, None] < 0.8, clip.truth + shifts, np.nan)

    def frame(at):
        return shifted(clip.frame(at), *shifts[at, :2])

    return replace(clip, frame=frame, truth=truth, first_box=clip.first_box + shifts[0])


def skipping(clip, _):
    """After 10 frames it skips to the last 40 or so, and the object changes at a stroke."""
    count = len(clip.truth)
    kept = [at for at in range(count) if at < 10 or at >= max(count - 40, count / 2)]
    return replace(clip, frame=lambda at: clip.frame(kept[at]), truth=clip.truth[kept])


def shifted(picture, dx, dy=0):
    """Moved by whole pixels, with the edge repeated."""
    height, width, _ = picture.shape
    dx, dy = (int(np.clip(by, 1 - side, side - 1)) for by, side in ((dx, width), (dy, height)))
    left, right, top, bottom = (max(by, 0) for by in (dx, -dx, dy, -dy))
    kept = picture[bottom : height - top, right : width - left]
    return cv2.copyMakeBorder(kept, top, bottom, left, right, cv2.BORDER_REPLICATE)


def relit(clip, _):
    """After the first 30% the light, or the camera's white balance, has another colour."""
    rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
    gains, begin = np.exp(rng.normal(-0.1, 0.3, 4)), round(0.3 * len(clip.truth))

    def frame(at):
        return clip.frame(at) if at < begin else cv2.multiply(clip.frame(at), tuple(gains))

    return replace(clip, frame=frame)


def zoomed(clip, _):
    """After the first 30% the picture is up to twice or half as large, about the object."""
    rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
    zoom = rng.uniform(1.4, 2) ** rng.choice([-1, 1])
    begin, truth = round(0.3 * len(clip.truth)), clip.truth.copy()
    centres = np.nan_to_num(truth[:, :2] + truth[:, 2:] / 2)
    truth[begin:] = np.hstack([centres - zoom / 2 * truth[:, 2:], zoom * truth[:, 2:]])[begin:]

    def frame(at):
        picture = clip.frame(at)
        if at < begin:
            return picture
        matrix = cv2.getRotationMatrix2D(centres[at], 0, zoom)
        size = picture.shape[1::-1]
        return cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    return replace(clip, frame=frame, truth=truth)


def shaken(clip, _):
    """The camera jerks by up to a few of the object's sizes, and blurs as it moves."""
    rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
    height, width, _ = clip.frame(0).shape
    force = min(rng.uniform(0.15, 0.5) * np.sqrt(clip.first_box[2:].prod()), 0.04 * width)
    shifts, velocity = np.zeros((len(clip.truth), 2)), np.zeros(2)
    for at in range(1, len(shifts)):
        push = force * rng.normal(size=2) * (2 if rng.random() < 0.15 else 0.3)
        velocity = 0.7 * velocity - 0.08 * shifts[at - 1] + push
        shifts[at] = shifts[at - 1] + velocity
    shifts = shifts.round()
    truth = clip.truth + np.pad(shifts, ((0, 0), (0, 2)))
    centres = truth[:, :2] + truth[:, 2:] / 2
    truth[~((centres > 0) & (centres < (width, height))).all(axis=1)] = np.nan

    def frame(at):
        smear = (0.4 * np.abs(shifts[at] - shifts[max(at - 1, 0)])).astype(int) // 2 * 2 + 1
        return cv2.blur(shifted(clip.frame(at), *shifts[at]), smear.tolist())

    return replace(clip, frame=frame, truth=truth)


def faint(clip, _):
    """The object is 11 to 22 pixels across, dull, and often grey or negative, as if thermal."""
    rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
    scale = min(rng.uniform(11, 22) / np.sqrt(clip.first_box[2:].prod()), 1)
    gain, is_grey = rng.uniform(0.4, 1) * rng.choice([-1, 1]), rng.random() < 0.6
    gain = gain if is_grey else abs(gain)

    def frame(at):
        picture = cv2.resize(clip.frame(at), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        if is_grey:
            picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        return cv2.addWeighted(picture, gain, picture, 0, 128 * (1 - gain))

    return replace(clip, frame=frame, truth=scale * clip.truth, first_box=scale * clip.first_box)


def partly_covered(clip, other):
    """On the middle 40%, a piece of another video slides over 30 to 60% of the box and stays."""
    return _covered(clip, other, 0.3, 0.6)


def wholly_covered(clip, other):
    """The same, but it hides the whole object, which then counts as absent."""
    return _covered(clip, other, 1.25, 1.25)


def _covered(clip, other, least, most):
    rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
    depth, side = rng.uniform(least, most), rng.integers(4)
    times = np.arange(len(clip.truth))
    begin, end = round(0.3 * len(times)), round(0.7 * len(times))
    shares = depth * np.clip((times - begin + 1) / 5, 0, 1) * (times < end)
    source = other.frame(0)
    source = source[len(source) // 3 :, source.shape[1] // 3 :]

    def frame(at):
        (x, y, w, h), share = clip.truth[at], shares[at]
        if not share or np.isnan(x):
            return clip.frame(at)
        edges = np.array([x - w / 4, y - h / 4, x + 1.25 * w, y + 1.25 * h])
        edges[side] = (x, y)[side % 2] + (w, h)[side % 2] * (share if side > 1 else 1 - share)
        left, top, right, bottom = edges.round().clip(0).astype(int)
        picture = clip.frame(at).copy()
        covered = picture[top:bottom, left:right]
        rows, columns = (np.arange(n) for n in covered.shape[:2])
        covered[:] = source.take(rows, axis=0, mode="wrap").take(columns, axis=1, mode="wrap")
        return picture

    return replace(clip, frame=frame, truth=np.where(shares[:, None] < 1, clip.truth, np.nan))


def crossed(clip, _):
    """A look-alike passes in front of the object or behind it, and stays in view.

    It is the object from the other end of the clip, a little changed in size and colour.
    """
    rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
    height, width, _ = clip.frame(0).shape
    times, known = np.arange(len(clip.truth)), ~np.isnan(clip.truth[:, 0])
    boxes = np.column_stack([np.interp(times, times[known], one[known]) for one in clip.truth.T])
    centres, sides = boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]
    inward = np.sign(np.array([width, height]) / 2 - centres[-1])
    axis = int(np.argmax((width, height) / sides[-1] * (1.5, 1)))
    path = np.tile(rng.uniform(-0.5, 0.5, 2), (len(times), 1))
    path[:, axis] = inward[axis] * np.interp(
        times / len(times), (0, rng.uniform(0.4, 0.8)), (-2.5, 2.5)
    )
    places = centres + path * sides
    scale = np.exp(rng.normal(0, 0.08)) * np.array([rng.choice([-1, 1]), 1])
    gains, is_in_front = tuple(np.exp(rng.normal(0, 0.08, 4))), rng.random() < 0.7

    def frame(at):
        then = len(times) - 1 - at // 3
        zoom = scale * np.sqrt(sides[at].prod() / sides[then].prod())
        matrix = np.column_stack([np.diag(zoom), places[at] - zoom * centres[then]])
        twin = cv2.warpAffine(
            clip.frame(then), matrix, (width, height), borderMode=cv2.BORDER_REPLICATE
        )
        opacity = _oval(places[at], abs(zoom) * sides[then], width, height)
        if not is_in_front:
            opacity *= 1 - _oval(centres[at], sides[at], width, height)
        return cv2.blendLinear(cv2.multiply(twin, gains), clip.frame(at), opacity, 1 - opacity)

    return replace(clip, frame=frame)


def _oval(centre, sides, width, height):
    """An opacity for each pixel: 1 in a box with round corners, and fading to 0 just outside."""
    across, down = (
        ((np.arange(count, dtype=np.float32) - middle) / (side / 2)) ** 4
        for count, middle, side in zip(
            (width, height), centre.tolist(), sides.tolist(), strict=True
        )
    )
    return np.clip(1.8 - np.add.outer(down, across), 0, 1)


def disturbed(clips, disturb):
    """Each clip, disturbed with the pictures of one from another sequence."""
    groups = [list(group) for _, group in groupby(clips, lambda clip: clip.sequence)]
    for number, group in enumerate(groups):
        other = groups[(number + len(groups) // 3) % len(groups)][0]
        yield from (disturb(clip, other) for clip in group)


KINDS = {
    "covered": partly_covered,
    "hidden": wholly_covered,
    "crossed": crossed,
    "cut-away": cut_away,
    "leaving": leaving,
    "skipping": skipping,
    "relit": relit,
    "zoomed": zoomed,
    "shaken": shaken,
    "faint": faint,
}
