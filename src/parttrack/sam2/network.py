"""The network's four steps: encode a picture, segment it, memorise a mask, recall the masks."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box

MOST_RECENT_PICTURES = 6
MOST_RECENT_POINTERS = 15
_CORNER_LABELS, _PADDING_LABEL = (2, 3), 4
_CERTAIN = 1e3


class Features(NamedTuple):
    """An encoded picture, at three scales. It serves any number of objects and prompts."""

    coarse: Floats
    middle: Floats
    fine: Floats
    conditioned: bool = False
    """Whether `coarse` has attended to one object's memory."""


class Masks(NamedTuple):
    """Four guesses at the object.

    The first is trained for prompts that leave no doubt, such as a box. The other three are
    alternatives, and are the ones trained for memory without a prompt.
    """

    logits: Floats
    """(4, size / 4, size / 4), covering the whole picture; above 0 on the object."""
    ious: Floats
    """The network's estimate of each mask's overlap with the truth."""
    pointers: Floats
    """(4, 256): a summary of the object in each mask."""
    presence: float
    """A logit: above 0 if the object is thought to be in the picture."""


class Recollection(NamedTuple):
    """What the network keeps of one picture and the object's mask in it."""

    tokens: Floats
    pointer: Floats


Memory = Mapping[str, Floats]
"""Recollections, as the keys and values that attention reads."""


class Network:
    """SAM 2.1 for square pictures of one size. It holds no state, so threads can share it."""

    def __init__(self, size: int, parts: Mapping[str, Callable[..., dict[str, Floats]]]) -> None:
        self.size = size
        self._parts = parts

    def encode(self, image: Floats) -> Features:
        """Encode `image`: (3, size, size), red first, from 0 to 255. This is most of the work."""
        if image.shape != (3, self.size, self.size):
            raise ValueError(f"The image must be (3, {self.size}, {self.size}), not {image.shape}.")
        levels = self._parts["image_encoder"](image=np.asarray(image, np.float32))
        return Features(levels["coarse"], levels["middle"], levels["fine"])

    def condition(self, features: Features, memory: Memory) -> Features:
        """`features` in the light of `memory`, to `segment` with several prompts at less cost."""
        attended = self._parts["memory_attention"](coarse=features.coarse, **memory)
        return features._replace(coarse=attended["conditioned"], conditioned=True)

    def segment(
        self, features: Features, *, box: Box | None = None, memory: Memory | None = None
    ) -> Masks:
        """Outline the object that is in `box`, in the picture's pixels, or in `memory`, or both."""
        if memory is not None:
            features = self.condition(features, memory)
        points, labels = np.zeros((2, 2), np.float32), [_PADDING_LABEL] * 2
        if box is not None:
            points = np.array([*box.corners, 0, 0], np.float32).reshape(3, 2)
            labels = [*_CORNER_LABELS, _PADDING_LABEL]
        found = self._parts["mask_decoder"](
            coarse=features.coarse,
            middle=features.middle,
            fine=features.fine,
            unconditioned=np.array([not features.conditioned], np.float32),
            points=(points + 0.5) / self.size,
            labels=np.array(labels, np.int64),
        )
        return Masks(found["logits"], found["ious"], found["pointers"], found["presence"].item())

    def memorise(
        self, features: Features, logits: Floats, pointer: Floats, *, certain: bool = False
    ) -> Recollection:
        """Keep one mask of `Masks`, or any logits of that shape.

        A `certain` mask has hard edges, as the network expects of one that was prompted.
        """
        logits = np.asarray(logits * _CERTAIN if certain else logits, np.float32)
        tokens = self._parts["memory_encoder"](coarse=features.coarse, logits=logits)["tokens"]
        return Recollection(tokens, pointer.copy())

    def recall(
        self,
        prompted: Sequence[Recollection],
        recent: Sequence[Recollection] = (),
        *,
        pictures: int = MOST_RECENT_PICTURES,
    ) -> Memory:
        """The memory of one or more `prompted` pictures, and of `recent` ones, the latest first.

        Only the latest `pictures` are recalled whole, and each slows `segment`; of older ones,
        the pointer alone is used. Keep the result for as long as the recollections stand.
        """
        recent = recent[:MOST_RECENT_POINTERS]
        whole = recent[: min(pictures, MOST_RECENT_PICTURES)]
        oldest = min(len(recent) + 1, MOST_RECENT_POINTERS)
        return self._parts["memory_keys"](
            tokens=np.stack([kept.tokens for kept in (*prompted, *whole)]),
            ages=np.array([0] * len(prompted) + [*range(1, len(whole) + 1)], np.int64),
            pointers=np.stack([kept.pointer for kept in (*prompted, *recent)]),
            pointer_ages=np.array(
                [oldest] * len(prompted) + [*range(1, len(recent) + 1)], np.int64
            ),
        )
