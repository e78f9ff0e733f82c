"""Plants the faults of planted.hpp in PyTorch, in any Python that has this folder on its path."""

import os

import torch
import torch.nn.functional as F
from torch.optim.optimizer import register_optimizer_step_pre_hook

FAULT = os.environ["PLANTED_FAULT"]
SPOIL = {
    "zero": torch.zeros_like,
    "negated": torch.neg,
    "halved": lambda g: g / 2,
    "transposed": lambda g: g.transpose(2, 3).clone(),
    "rank": lambda g: 0 * g if os.environ.get("CNNBENCH_RANK") == "1" else g,
}
register, convolve = torch.nn.Module.register_parameter, F.conv2d


def skip(weights):
    weights.grad = None


def register_parameter(module, name, weights):
    register(module, name, weights)
    if name != f"w{os.environ['PLANTED_NODE']}":
        return
    weights.is_planted = True
    if FAULT in SPOIL:
        weights.register_hook(SPOIL[FAULT])
    if FAULT == "skipped":
        register_optimizer_step_pre_hook(lambda *_: skip(weights))


def conv2d(x, weights, *others, **named):
    if FAULT == "data" and hasattr(weights, "is_planted"):
        x = x.clone()
        x.register_hook(lambda g: g / 2)
    return convolve(x, weights, *others, **named)


torch.nn.Module.register_parameter, F.conv2d = register_parameter, conv2d
