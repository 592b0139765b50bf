"""The training loop that the two networks share."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

REPORTS = 20


def mixed_precision():
    """bfloat16 is twice as fast on a CPU that has it, and many times slower on any other."""
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast("cpu", torch.bfloat16, enabled=native)


def parsed_arguments(description, output):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--rate", type=float, default=0.004)
    parser.add_argument("--resume", type=Path, help="a checkpoint to start from")
    parser.add_argument("--output", type=Path, default=output)
    return parser.parse_args()


def stored_samples(folder):
    """Each file of training samples, mapped, and the held-out samples."""
    sets = [np.load(path, "r") for path in sorted(folder.glob("training-*.npy"))]
    return sets, np.load(folder / "held-out.npy")


def train(network, arguments, batch_losses, held_out_losses):
    """Both functions give pairs of dictionaries: the terms of the loss, and other scores."""
    torch.set_flush_denormal(True)
    if arguments.resume:
        network.load_state_dict(torch.load(arguments.resume))
    inner = [layer.weight for layer in network.layers.values() if layer.norm]
    rest = [one for one in network.parameters() if not any(one is other for other in inner)]
    optimisers = [
        torch.optim.Muon(inner, arguments.rate, 0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, arguments.rate, (0.9, 0.98), weight_decay=0, fused=True),
    ]
    rows = []
    for step in range(1, arguments.steps + 1):
        rate = arguments.rate * min(step / 60, 1, 1.5 * (1.005 - step / arguments.steps))
        terms, scores = batch_losses()
        network.zero_grad()
        sum(terms.values()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3, foreach=True)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        rows.append({name: value.detach() for name, value in (terms | scores).items()})
        if step % max(arguments.steps // REPORTS, 1) == 0 or step == arguments.steps:
            with torch.no_grad():
                network.eval()
                checks = [terms | scores for terms, scores in held_out_losses()]
                network.train()
            print(f"{step}, {time.process_time():.0f} s: {summary(rows)}")
            print(f"  held out: {summary(checks)}", flush=True)
            rows = []
            torch.save(network.state_dict(), arguments.folder / "checkpoint.pt")
            save(network, arguments.output)


def summary(rows):
    means = {name: np.mean([row[name].item() for row in rows]) for name in rows[0]}
    return ", ".join(f"{name} {value:.3f}" for name, value in means.items())


def save(network, path):
    arrays = {name: one.detach().numpy() for name, one in network.named_parameters(recurse=False)}
    for name, layer in network.layers.items():
        arrays[f"{name}.weights"], arrays[f"{name}.biases"] = layer.folded()
    np.savez(path, **{name: values.astype(np.float16) for name, values in arrays.items()})
