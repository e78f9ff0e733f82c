"""Graphs that hold the traps of large networks, and take no time beside a framework's start."""

import json


def graph(*layers):
    """A layer reads the one before, unless it `reads` others by what they are `called`."""
    nodes, places = [], {}
    for n, layer in enumerate(layers):
        node = dict(layer)
        places[node.pop("called", None)] = n
        inputs = [places[name] for name in node.pop("reads", [])] or [n - 1][:n]
        nodes.append({**node, "inputs": inputs})
    return json.dumps({"nodes": nodes})


def op(name, **more):
    return {"op": name, **more}


def window(name, kernel, stride, pad, **more):
    return op(name, kernel=[kernel] * 2, stride=[stride] * 2, pad=pad, **more)


def normed_conv(kernel, stride, output, called=None, **more):
    conv = window("conv", kernel, stride, [kernel // 2] * 4, bias=False, output=output, **more)
    return [conv, op("batch_norm", scale=True, epsilon=1e-5, called=called)]


def dense(outputs, bias=True, **more):
    return op("dense", bias=bias, output=[1, 1, outputs], **more)


def attention(length, channels, causal):
    return [
        op("projection", bias=causal, output=[1, length, 3 * channels]),
        op("attention", heads=2, causal=causal),
    ]


# As in a ResNet: a stem, a block with a strided shortcut, and one with its input as the shortcut.
RESIDUAL_BLOCKS = [
    op("input", output=[56, 56, 3]),
    *normed_conv(7, 2, [28, 28, 8]),
    op("relu"),
    window("max_pool", 3, 2, [0, 1, 0, 1], called="stem"),
    *normed_conv(1, 2, [7, 7, 16], called="shortcut"),
    *normed_conv(3, 2, [7, 7, 8], reads=["stem"]),
    op("relu"),
    *normed_conv(3, 1, [7, 7, 16], called="branch"),
    op("add", reads=["shortcut", "branch"]),
    op("relu", called="block"),
    *normed_conv(3, 1, [7, 7, 16], called="branch"),
    op("add", reads=["block", "branch"]),
    op("relu", called="blocks"),
]
RESIDUAL = graph(*RESIDUAL_BLOCKS, op("global_avg_pool"), dense(10))

EVERY_IMAGE_OPERATION = graph(
    *RESIDUAL_BLOCKS,
    window("avg_pool", 3, 1, [1, 1, 1, 1], called="pooled"),
    op("concat", reads=["blocks", "pooled"]),
    op("pad_channels", before=3, after=1),
    window("conv", 3, 1, [2, 0, 0, 1], bias=True, output=[7, 6, 8], called="patches"),
    op("class_token"),
    op("positions", rows=43),
    *attention(43, 8, causal=False),
    op("first_position"),
    dense(5, called="attended"),
    window("depthwise_conv", 5, 2, [2, 2, 2, 2], bias=True, reads=["patches"]),
    op("layer_norm", epsilon=1e-6),
    op("gelu"),
    window("max_pool", 3, 1, [1, 1, 0, 2]),
    window("avg_pool", 3, 2, [2, 0, 1, 1]),
    op("layer_scale"),
    op("relu6"),
    op("stochastic_depth", rate=0.1, called="image"),
    op("global_avg_pool"),
    op("batch_norm", scale=True, epsilon=1e-3),
    op("silu"),
    dense(8),
    op("sigmoid", called="gate"),
    op("multiply", reads=["image", "gate"]),
    op("flatten"),
    op("dropout", rate=0.5),
    dense(5, bias=False, called="convolved"),
    op("add", reads=["attended", "convolved"]),
)

EVERY_TOKEN_OPERATION = graph(
    op("tokens", vocabulary=19, output=[1, 7, 1]),
    op("embedding", output=[1, 7, 16]),
    op("token_type", rows=2),
    op("positions", rows=9, called="stream"),
    op("layer_norm", epsilon=1e-5),
    *attention(7, 8, causal=True),
    op("gelu_tanh", called="causal"),
    *attention(7, 8, causal=False),
    op("gelu"),
    op("layer_norm", epsilon=1e-6, called="full"),
    op("concat", reads=["causal", "full"]),
    op("layer_scale", called="branch"),
    op("add", reads=["stream", "branch"]),
    op("layer_norm", epsilon=1e-12),
    op("unembedding", table=1, bias=True),
)
