import numpy as np
import pytest

from benchmarks import clips
from parttrack.synthetic import Scene, wander
from parttrack.trackers.fusion.lighting import Lighting
from parttrack.vision.frame import Frame
from tests.trackers.following import FRAMES, START, follow


def relit(picture, gains):
    return (picture * gains).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("gains", [(1.1, 0.9, 0.45), (0.4, 0.8, 1), (0.5, 0.5, 0.5)])
def test_a_change_of_light_is_undone_and_so_is_its_end(gains):
    lighting, plain = Lighting(Frame(FRAMES[0])), Frame(FRAMES[1])
    for frame in (Frame(relit(FRAMES[1], gains)), plain):
        assert lighting.has_changed(lighting.undone(frame))
        seen, expected = (
            one.colour(plain.bounds, (8, 8)) for one in (lighting.undone(frame), plain)
        )
        np.testing.assert_allclose(seen, expected, rtol=0.08)


def test_the_gains_fade_while_the_object_is_tracked():
    lighting, dark = Lighting(Frame(FRAMES[0])), Frame(relit(FRAMES[0], 0.4))
    assert lighting.has_changed(dark)
    for _ in range(300):
        lighting.note(lighting.undone(dark))
    assert lighting.undone(dark) is dark


def test_a_search_takes_turns_with_the_gains_and_keeps_the_light_in_which_it_ends():
    lighting, dark = Lighting(Frame(FRAMES[0])), Frame(relit(FRAMES[0], 0.4))
    assert lighting.has_changed(dark)
    as_it_is = []
    for frames_lost in [*range(1, 20), *range(13)]:
        lighting.note_loss(frames_lost)
        as_it_is.append(lighting.undone(dark) is dark)
    assert as_it_is == [False] * 5 + [True] * 6 + [False] * 6 + [True] * 15


def test_neither_motion_nor_a_cut_to_a_darker_scene_is_a_change_of_light():
    lighting = Lighting(Frame(FRAMES[0]))
    assert not lighting.has_changed(Frame(FRAMES[5]))
    assert not lighting.has_changed(Frame(relit(Scene([wander(START, 2)], seed=7)[0], 0.5)))


@pytest.mark.parametrize("folder", ["papers/Jumping", "wild/vot-bag", "wild/uavdt-S0601"])
def test_real_objects_are_not_lost_when_the_white_balance_jumps(real_data, folder):
    (sequence,) = clips.sequences(real_data, [folder])
    frames = list(sequence.head(20).frames())
    frames[10:] = [relit(frame, (1.1, 0.75, 0.4)) for frame in frames[10:]]
    assert all(result.found for result in follow("fusion", frames, sequence.truth[0]))
