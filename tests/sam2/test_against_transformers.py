"""Each part of the float graph against transformers' `Sam2VideoModel`, on the real weights."""

import os
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest

from parttrack.sam2 import Recollection
from tests.sam2.pictures import ball

require = import_module if os.environ.get("PARTTRACK_REQUIRE_MODEL") else pytest.importorskip


@pytest.fixture(scope="module", params=[224, 448])
def pair(request, weights, build_network):
    """Both networks at one size, and a picture that both have encoded."""
    torch, transformers = require("torch"), require("transformers")
    size, side = request.param, request.param // 16
    config = transformers.Sam2VideoConfig(
        image_size=size, memory_attention_rope_feat_sizes=[side, side]
    )
    config.prompt_encoder_config.image_size = size
    config.vision_config.backbone_feature_sizes = [[side * n, side * n] for n in (4, 2, 1)]
    model = transformers.Sam2VideoModel(config).eval()
    model.load_state_dict(require("safetensors.torch").load_file(weights))

    image, box, _ = ball(size)
    mean, deviation = np.reshape([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], (2, 3, 1, 1))
    pixels = torch.tensor((image / 255 - mean) / deviation).float()[None]
    network = build_network(size, "float32")
    with torch.no_grad():
        theirs = model.get_image_features(pixels, return_dict=True)
        yield SimpleNamespace(
            torch=torch,
            model=model,
            side=side,
            box=box,
            levels=theirs.fpn_hidden_states,
            code=theirs.fpn_position_encoding[-1],
            network=network,
            features=network.encode(image),
        )


def assert_close(ours, theirs):
    theirs = theirs.float().numpy().reshape(np.shape(ours))
    np.testing.assert_allclose(ours, theirs, atol=2e-4 * np.abs(theirs).max())


def planes(rows):
    side = round(len(rows) ** 0.5)
    return rows.permute(1, 2, 0).reshape(1, -1, side, side)


def test_image_encoder(pair):
    fine, middle, coarse = pair.levels
    side = pair.side
    assert_close(pair.features.coarse, coarse)
    assert_close(pair.features.middle, middle.reshape(side, 2, side, 2, -1).transpose(1, 2))
    nested = fine.reshape(side, 2, 2, side, 2, 2, -1).permute(0, 3, 1, 4, 2, 5, 6)
    assert_close(pair.features.fine, nested)


@pytest.mark.parametrize("prompted", [True, False])
def test_mask_decoder(pair, prompted):
    fine, middle, coarse = pair.levels
    embeddings = [planes(fine), planes(middle), planes(coarse + pair.model.no_memory_embedding)]
    boxes = pair.torch.tensor([[pair.box.corners]]) if prompted else None
    decoded = []
    pair.model.mask_decoder.dynamic_multimask_via_stability = False
    with pair.model.mask_decoder.register_forward_hook(lambda *call: decoded.append(call[-1])):
        for several in (False, True):
            pair.model._single_frame_forward(
                image_embeddings=embeddings, input_boxes=boxes, multimask_output=several
            )
    logits, ious, tokens = (pair.torch.cat([out[n] for out in decoded], dim=2) for n in range(3))

    ours = pair.network.segment(pair.features, box=pair.box if prompted else None)
    assert_close(ours.logits, logits)
    assert_close(ours.ious, ious)
    assert_close(ours.pointers, pair.model.object_pointer_proj(tokens))
    assert_close(ours.presence, decoded[0][3])


def test_memory_encoder(pair):
    masks = pair.network.segment(pair.features, box=pair.box)
    enlarged = pair.torch.nn.functional.interpolate(
        pair.torch.tensor(masks.logits[None, :1]), scale_factor=4, mode="bilinear"
    )
    theirs, _ = pair.model.memory_encoder(planes(pair.levels[-1]), enlarged.sigmoid() * 20 - 10)
    ours = pair.network.memorise(pair.features, masks.logits[0], masks.pointers[0])
    assert_close(ours.tokens, theirs.flatten(2).transpose(1, 2))


def test_memory_attention(pair):
    torch, model, side = pair.torch, pair.model, pair.side
    random = np.random.default_rng(0)
    kept = [
        Recollection(*(random.normal(size=shape).astype("f4") for shape in ((side**2, 64), 256)))
        for _ in range(4)
    ]
    code = model.memory_encoder.position_encoding((1, 64, side, side), "cpu", torch.float32)
    stored = [
        {
            "maskmem_features": torch.tensor(one.tokens[:, None]),
            "maskmem_pos_enc": code.flatten(2).permute(2, 0, 1),
            "object_pointer": torch.tensor(one.pointer[None]),
        }
        for one in kept
    ]
    outputs = {
        "cond_frame_outputs": {0: stored[0]},
        "non_cond_frame_outputs": dict(enumerate(stored[1:], start=1)),
    }
    session = SimpleNamespace(output_dict_per_obj=[outputs], dtype=torch.float32)
    theirs = model._prepare_memory_conditioned_features(
        session, 4, 0, False, pair.levels[-1], pair.code, 5, streaming=True
    )

    memory = pair.network.recall(kept[:1], kept[:0:-1])
    ours = pair.network.condition(pair.features, memory)
    assert_close(ours.coarse, theirs.flatten(2).transpose(1, 2))
