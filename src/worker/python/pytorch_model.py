"""A graph as a PyTorch module."""

from __future__ import annotations

import math
from typing import Any

import torch
import torch.nn.functional as F
from in_effect import Output, one_name
from job import Job, Unavailable
from network import RUNNING_AVERAGE_DECAY, groups_of
from torch import Tensor

ACTIVATIONS = {"relu": F.relu, "relu6": F.relu6, "silu": F.silu}  # that can work in place


def pool(node: dict[str, Any], x: Tensor) -> Tensor:
    top, bottom, left, right = node["pad"]
    window, maximum = (node["kernel"], node["stride"]), node["op"] == "max_pool"
    sides = list(zip(x.shape[2:], *window, (top, left), node["output"]))
    # Rounding the size up is how PyTorch pads more after than before.
    for round_up in (False, True):
        if all(
            2 * pad <= kernel
            and (size + 2 * pad - kernel + round_up * (stride - 1)) // stride + 1 == out
            for size, kernel, stride, pad, out in sides
        ):
            if maximum:
                return F.max_pool2d(x, *window, (top, left), ceil_mode=round_up)
            return F.avg_pool2d(x, *window, (top, left), round_up, count_include_pad=False)
    margin = (left, right, top, bottom)
    if maximum:
        return F.max_pool2d(F.pad(x, margin, value=-math.inf), *window)
    inside = F.pad(torch.ones_like(x[:1, :1]), margin)
    return F.avg_pool2d(F.pad(x, margin), *window) / F.avg_pool2d(inside, *window)


def convolve(node: dict[str, Any], x: Tensor, weights: Tensor, bias: Tensor | None) -> Tensor:
    top, bottom, left, right = node["pad"]
    rows, columns = min(top, bottom), min(left, right)
    if top != bottom or left != right:
        x = F.pad(x, (left - columns, right - columns, top - rows, bottom - rows))
    return F.conv2d(x, weights, bias, node["stride"], (rows, columns), groups=groups_of(node))


def split_heads(node: dict[str, Any], x: Tensor) -> list[Tensor]:
    """Views of the queries, keys and values, whose gradients are joined again in one copy."""
    return [part.transpose(1, 2) for part in x.unflatten(2, (3, node["heads"], -1)).unbind(2)]


def attend(node: dict[str, Any], x: Tensor) -> Tensor:
    heads = F.scaled_dot_product_attention(*split_heads(node, x), is_causal=node["causal"])
    return heads.transpose(1, 2).flatten(2)


class Model(torch.nn.Module):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.network = job.network
        self.drops = job.drops
        self.watched = self.network.watched() if job.watches else set()
        self.outputs: dict[int, Tensor] = {}
        # Compiled code notes this for nothing, and would be compiled again if it stopped.
        self.keeps_noting = job.watches or job.settings["compile"]
        self.noted: list[tuple[torch.dtype, torch.device, tuple[int, ...]]] = []
        self.tables = {name for name, values in self.network.parameters() if values.is_table}
        for name, values in self.network.parameters():
            array = self.network.make(values, torch)
            if not values.is_table:
                array = array.permute({1: (0,), 2: (1, 0), 4: (3, 2, 0, 1)}[array.dim()])
            self.register_parameter(name, torch.nn.Parameter(array.contiguous()))
        for n, channels in self.network.norms().items():
            self.register_buffer(f"mean{n}", torch.zeros(channels))
            self.register_buffer(f"variance{n}", torch.ones(channels))
            if not hasattr(self, f"w{n}"):
                self.register_buffer(f"w{n}", torch.ones(channels))  # cuDNN insists on a scale

    def forward(self, samples: Tensor) -> Tensor:
        """Gives a row of logits for each label."""
        outputs, noted = {}, []

        def see(n: int, value: Tensor) -> None:
            noted.append((value.dtype, value.device, tuple(value.shape)))
            if n in self.watched:
                outputs[n] = value.detach()

        notes = self.keeps_noting or not self.noted
        logits = self.network.evaluate(
            samples, self.layer, channels_first=True, see=see if notes else None
        )
        if notes:
            self.outputs, self.noted = outputs, noted
        return logits.flatten(0, -2)

    def layer(self, n: int, node: dict[str, Any], inputs: list[Tensor]) -> Tensor:
        op, x = node["op"], inputs[0]
        weights, bias = getattr(self, f"w{n}", None), getattr(self, f"b{n}", None)
        if op in ("conv", "depthwise_conv"):
            return convolve(node, x, weights, bias)
        if op in ("dense", "projection"):
            return F.linear(x, weights, bias)
        if op == "unembedding":
            return F.linear(x, getattr(self, f"w{node['table']}"), bias)
        if op == "attention":
            return attend(node, x)
        if op == "embedding":
            return F.embedding(x, weights)
        if op == "positions":
            return x + getattr(self, f"w{n}")[: x.shape[1]]
        if op == "token_type":
            return x + getattr(self, f"w{n}")[0]
        if op == "class_token":
            token = getattr(self, f"w{n}").expand(len(x), 1, -1)
            return torch.cat([token, x.flatten(2).transpose(1, 2)], 1)
        if op == "first_position":
            return x[:, 0]
        if op == "batch_norm":
            running = getattr(self, f"mean{n}"), getattr(self, f"variance{n}")
            return F.batch_norm(
                x,
                *running,
                weights,
                bias,
                self.training,
                1 - RUNNING_AVERAGE_DECAY,
                node["epsilon"],
            )
        if op == "layer_norm" and n in self.network.sequences:
            # As autocast does on a GPU. The CPU's kernel would sum its gradients in 16 bits.
            return F.layer_norm(x.float(), x.shape[2:], weights, bias, node["epsilon"])
        if op == "layer_norm":
            normal = F.layer_norm(x.movedim(1, -1), x.shape[1:2], weights, bias, node["epsilon"])
            return normal.movedim(-1, 1)
        if op == "layer_scale":
            return (x.movedim(1, -1) * weights).movedim(-1, 1)
        if op in ACTIVATIONS:
            return ACTIVATIONS[op](x, inplace=self.may_overwrite(node["inputs"][0]))
        if op == "gelu":
            return F.gelu(x)
        if op == "gelu_tanh":
            return F.gelu(x, approximate="tanh")
        if op == "sigmoid":
            return x.sigmoid()
        if op == "multiply":
            return x * inputs[1]
        if op == "stochastic_depth":
            if not (self.drops and self.training):
                return x
            return x * F.dropout(x.new_ones((len(x), 1, 1, 1)[: x.dim()]), node["rate"])
        if op == "add":
            if self.may_overwrite(node["inputs"][1]):
                return inputs[1].add_(x)
            return x + inputs[1]
        if op == "concat":
            return torch.cat(inputs, 1)
        if op == "pad_channels":
            return F.pad(x, (0, 0) * (x.dim() - 2) + (node["before"], node["after"]))
        if op in ("max_pool", "avg_pool"):
            return pool(node, x)
        if op == "global_avg_pool":
            return F.adaptive_avg_pool2d(x, 1).flatten(1)
        if op == "flatten":
            return x.permute(0, 2, 3, 1).flatten(1) if x.dim() == 4 else x
        if op == "dropout":
            return F.dropout(x, node["rate"], self.drops and self.training)
        raise Unavailable(f"this runner does not know the operation {op}")

    def may_overwrite(self, n: int) -> bool:
        if n in self.network.sequences:  # under autocast their sums are wider than their terms
            return False
        backward_needs_no_output = ("conv", "depthwise_conv", "dense", "batch_norm", "add")
        return (
            self.network.readers[n] == 1 and self.network.nodes[n]["op"] in backward_needs_no_output
        )


def named_in_graph_order(model: Model, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Of the parameters or their gradients, by the parameters' names."""
    orders = {1: (0,), 2: (1, 0), 4: (2, 3, 1, 0)}
    return {
        name: (tensor if name in model.tables else tensor.permute(orders[tensor.dim()]))
        .detach()
        .cpu()
        for name, tensor in tensors.items()
    }


def outputs_in_graph_order(model: Model) -> dict[int, Tensor]:
    """Of the last step's watched nodes, in fp32 on the host."""
    return {
        n: (value.movedim(1, -1) if value.dim() == 4 else value).float().cpu()
        for n, value in model.outputs.items()
    }


def noted_outputs(model: Model) -> dict[int, Output]:
    return {
        n: Output(
            str(dtype).split(".")[-1],
            (shape[0], *shape[2:], shape[1]) if len(shape) == 4 else shape,
        )
        for n, (dtype, _, shape) in enumerate(model.noted)
    }


def describe_attention(job: Job, device: torch.device) -> dict[str, str]:
    """Asks PyTorch which kernel it picks. Its last resort, `math`, stores the square matrix."""
    dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(job.precision, torch.float32)
    kernels = set()
    for node in job.network.attentions():
        _, length, channels = node["output"]
        shape = (job.batch_size, length, 3 * channels)
        x = torch.empty(shape, dtype=dtype, device=device, requires_grad=job.training)
        choice = torch._fused_sdp_choice(*split_heads(node, x), is_causal=node["causal"])
        kernels.add(torch.backends.cuda.SDPBackend(choice).name.lower())
    return {"attention": one_name(kernels)} if kernels else {}


def synthetic_batch(job: Job, first: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The inputs and flat labels of one device's samples, from sample `first` on."""
    inputs, labels = job.network.batch(job.batch_size, first, torch)
    if not job.network.reads_tokens:
        inputs = inputs.permute(0, 3, 1, 2).contiguous(memory_format=layout_of(job))
    return inputs.to(device), labels.to(device)


def layout_of(job: Job) -> torch.memory_format:
    """oneDNN and tensor cores want the channels last. cuDNN's fp32 kernels want them first."""
    plain = job.on_gpu and job.precision == "fp32"
    return torch.contiguous_format if plain else torch.channels_last
