"""The exported graph, and the initial values of docs/verify.md, without any framework."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, Callable, NamedTuple

# Arrays of NumPy and of PyTorch both serve, since PyTorch may come without NumPy.
Array = Any
WORD = 1 << 64
GOLDEN, FIRST_MIX, SECOND_MIX = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
RUNNING_AVERAGE_DECAY = 0.9
PRODUCTS = ("conv", "depthwise_conv", "dense", "projection", "unembedding")
TABLES = ("embedding", "positions", "token_type", "class_token")
ON_IMAGES = (
    *("conv", "depthwise_conv", "batch_norm", "class_token"),
    *("max_pool", "avg_pool", "global_avg_pool"),
)
# The runners know these for images and flat values, so a sequence passes for an image of one row.
NOT_ON_SEQUENCES = (
    *("concat", "pad_channels", "multiply"),
    *("layer_scale", "stochastic_depth", "flatten"),
)


def signed(value: int) -> int:
    return (value + WORD // 2) % WORD - WORD // 2


def split_mix(seeds: Array) -> Array:
    """On 64-bit signed integers, whose products wrap as unsigned ones do."""
    z = seeds + signed(GOLDEN)
    z = (z ^ ((z >> 30) & (WORD - 1 >> 30))) * signed(FIRST_MIX)
    z = (z ^ ((z >> 27) & (WORD - 1 >> 27))) * signed(SECOND_MIX)
    return z ^ ((z >> 31) & (WORD - 1 >> 31))


def groups_of(node: dict[str, Any]) -> int:
    return int(node["output"][2]) if node["op"] == "depthwise_conv" else 1


def as_flat(x: Array) -> Array:
    """Of a flat value or an image of one pixel, with its channels first or last."""
    if len(x.shape) == 2:
        return x
    return x[:, 0, 0, :] if x.shape[1] == 1 else x[:, :, 0, 0]


def as_image(x: Array, channels_first: bool) -> Array:
    """A flat value becomes one pixel, and a sequence one row."""
    if len(x.shape) == 2:
        return x[:, :, None, None] if channels_first else x[:, None, None, :]
    if len(x.shape) == 3:
        return x[:, None].movedim(-1, 1) if channels_first else x[:, None]
    return x


def sequences_among(nodes: list[dict[str, Any]]) -> set[int]:
    """Their outputs have the axes sample, position and channel, in every framework."""
    found = set()
    for n, node in enumerate(nodes):
        ends = node["op"] in ("first_position", "global_avg_pool", "flatten")
        if node["op"] in ("tokens", "class_token") or (
            n and node["inputs"][0] in found and not ends
        ):
            found.add(n)
    return found


class Values(NamedTuple):
    """`centre + spread * u`, where `u` is a random stream from element `first` on."""

    shape: tuple[int, ...]
    stream: int
    centre: float
    spread: float
    first: int = 0
    is_table: bool = False  # whose rows are looked up, where other weights multiply


class Network:
    def __init__(self, graph: dict[str, Any], seed: int) -> None:
        self.graph = graph
        self.seed = seed
        self.nodes: list[dict[str, Any]] = graph["nodes"]
        self.reads_tokens: bool = self.nodes[0]["op"] == "tokens"
        self.predicts_tokens: bool = self.nodes[-1]["op"] == "unembedding"
        self.sequences = sequences_among(self.nodes)
        self.readers = Counter(source for node in self.nodes for source in node["inputs"])
        self.last_reader = {
            source: n for n, node in enumerate(self.nodes) for source in node["inputs"]
        }

    def hash(self) -> str:
        value = 0xCBF29CE484222325  # FNV-1a
        for byte in json.dumps(self.graph, separators=(",", ":")).encode():
            value = (value ^ byte) * 0x100000001B3 % WORD
        return f"{value:016x}"

    def parameters(self) -> Iterator[tuple[str, Values]]:
        """Named `wN` for node N's weights, table or scale, and `bN` for its bias or shift."""
        for n, node in enumerate(self.nodes):
            outputs = node["output"][2]
            if node["op"] in ("conv", "depthwise_conv", "dense", "projection"):
                inputs = self.nodes[node["inputs"][0]]["output"][2] // groups_of(node)
                fan_in = (*node.get("kernel", ()), inputs)
                yield (
                    f"w{n}",
                    Values((*fan_in, outputs), 2 * n, 0, math.sqrt(6 / math.prod(fan_in))),
                )
            if rows := self.rows_of_table(node):
                spread = math.sqrt(6 / outputs)
                yield f"w{n}", Values((rows, outputs), 2 * n, 0, spread, is_table=True)
            if node.get("scale") or node["op"] in ("layer_norm", "layer_scale"):
                yield f"w{n}", Values((outputs,), 2 * n, 0.25, 0.05)
            if node.get("bias") or node["op"] in ("batch_norm", "layer_norm"):
                yield f"b{n}", Values((outputs,), 2 * n + 1, 0, 0.1)

    def rows_of_table(self, node: dict[str, Any]) -> int:
        if node["op"] == "embedding":
            return int(self.nodes[0]["vocabulary"])
        return 1 if node["op"] == "class_token" else int(node.get("rows", 0))

    def attentions(self) -> list[dict[str, Any]]:
        return [node for node in self.nodes if node["op"] == "attention"]

    def norms(self) -> dict[int, int]:
        """The channels of each batch norm."""
        return {
            n: node["output"][2] for n, node in enumerate(self.nodes) if node["op"] == "batch_norm"
        }

    def watched(self) -> set[int]:
        """The nodes at which rounding can send a step another way, or builds up."""
        always = ("relu", "relu6", "silu", "sigmoid", "attention")
        found = set() if self.predicts_tokens else {len(self.nodes) - 1}
        for n, node in enumerate(self.nodes):
            op, is_sequence = node["op"], n in self.sequences
            if op in always or (op in ("gelu", "gelu_tanh") and not is_sequence):
                found.add(n)
            if op == "max_pool" or (op == "layer_norm" and is_sequence):
                found.add(node["inputs"][0])
        return found

    def images(self, count: int, first: int = 0) -> Values:
        shape = self.nodes[0]["output"]
        return Values((count, *shape), 0, 0, 1, first * math.prod(shape))

    def labels(self, count: int, first: int = 0) -> list[int]:
        return [
            (37 * image + 1) % self.nodes[-1]["output"][2] for image in range(first, first + count)
        ]

    def batch(self, count: int, first: int, arrays: Any) -> tuple[Array, Array]:
        """Images with their channels last, or tokens by sample and position, and flat labels."""
        labels = arrays.asarray(self.labels(count, first), dtype=arrays.int64)
        if not self.reads_tokens:
            return self.make(self.images(count, first), arrays), labels
        length = self.nodes[0]["output"][1]
        bits = self.random_bits(0, first * length, count * length + 1, arrays)
        tokens = bits * self.nodes[0]["vocabulary"] >> 24
        return tokens[:-1].reshape(count, length), tokens[1:] if self.predicts_tokens else labels

    def random_bits(self, stream: int, first: int, count: int, arrays: Any) -> Array:
        """24 for each element."""
        mixed = split_mix(arrays.arange(2, dtype=arrays.int64) * self.seed)
        origin = signed((int(mixed[1]) - int(mixed[0]) + stream << 32) + first)
        return (split_mix(arrays.arange(count, dtype=arrays.int64) + origin) >> 40) & 0xFFFFFF

    def make(self, values: Values, arrays: Any) -> Array:
        """`arrays` is the module numpy or torch."""
        size = math.prod(values.shape)
        result = arrays.empty(size, dtype=arrays.float32)
        piece = 1 << 16
        for begin in range(0, size, piece):
            count = min(piece, size - begin)
            bits = self.random_bits(values.stream, values.first + begin, count, arrays)
            uniform = (bits - 2**23) / 2**23
            result[begin : begin + piece] = values.centre + values.spread * uniform
        return result.reshape(values.shape)

    def evaluate(
        self,
        samples: Array,
        apply: Callable[[int, dict[str, Any], list[Array]], Array],
        channels_first: bool = False,
        see: Callable[[int, Array], None] | None = None,
    ) -> Array:
        """Lets go of each value after its last reader, as handwritten code does.

        A flat value has two axes, until an operation needs it as an image of one pixel.
        The logits of a language model stay a sequence.
        """
        values = {0: samples}
        if see:
            see(0, samples)
        for n in range(1, len(self.nodes)):
            sources = self.nodes[n]["inputs"]
            inputs = [values[source] for source in sources]
            op = self.nodes[n]["op"]
            as_row = op in NOT_ON_SEQUENCES and sources[0] in self.sequences
            if op == "dense":
                inputs = [as_flat(inputs[0])]
            elif op in ON_IMAGES or as_row or any(len(x.shape) == 4 for x in inputs):
                inputs = [as_image(x, channels_first) for x in inputs]
            values[n] = apply(n, self.nodes[n], inputs)
            if n in self.sequences and len(values[n].shape) == 4:
                values[n] = (values[n].movedim(1, -1) if channels_first else values[n])[:, 0]
            if see:
                see(n, values[n])
            for source in sources:
                if self.last_reader[source] == n:
                    values.pop(source, None)
        logits = values[len(self.nodes) - 1]
        return logits if self.predicts_tokens else as_flat(logits)
