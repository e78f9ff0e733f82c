from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from in_effect import Output, one_name, read_off
from jax import lax
from job import Events, Job, Share, Step, Trainer, Unavailable
from network import PRODUCTS, RUNNING_AVERAGE_DECAY, TABLES, groups_of

Array = Any
Tree = dict[str, Any]
# The operations that need nothing but their inputs.
PLAIN: dict[str, Callable[..., Array]] = {
    "relu": jax.nn.relu,
    "relu6": jax.nn.relu6,
    "silu": jax.nn.silu,
    "gelu": lambda x: jax.nn.gelu(x, approximate=False),
    "gelu_tanh": lambda x: jax.nn.gelu(x, approximate=True),
    "first_position": lambda x: x[:, 0],
    "sigmoid": jax.nn.sigmoid,
    "multiply": jnp.multiply,
    "add": jnp.add,
    "concat": lambda *parts: jnp.concatenate(parts, -1),
    "global_avg_pool": lambda x: x.mean((1, 2)),
    "flatten": lambda x: x.reshape(x.shape[0], -1),
}


def pool(node: dict[str, Any], x: Array) -> Array:
    padding = [(0, 0), tuple(node["pad"][:2]), tuple(node["pad"][2:]), (0, 0)]
    window = ((1, *node["kernel"], 1), (1, *node["stride"], 1), padding)
    if node["op"] == "max_pool":
        return lax.reduce_window(x, -math.inf, lax.max, *window)
    taps = lax.reduce_window(jnp.ones((1, *x.shape[1:3], 1), x.dtype), 0.0, lax.add, *window)
    return lax.reduce_window(x, 0.0, lax.add, *window) / taps


def dtype_of(job: Job) -> Any:
    return {"bf16": jnp.bfloat16, "fp16": jnp.float16}.get(job.precision, jnp.float32)


def attend(node: dict[str, Any], x: Array, kernel: str) -> Array:
    parts = (part.reshape(*x.shape[:2], node["heads"], -1) for part in jnp.split(x, 3, -1))
    heads = jax.nn.dot_product_attention(*parts, is_causal=node["causal"], implementation=kernel)
    return heads.reshape(*x.shape[:2], -1)


def kind_of(node: dict[str, Any]) -> str:
    """Is the same for the layers that one kernel can serve."""
    return str((node["heads"], node["causal"], node["output"]))


def choose_attention(job: Job, node: dict[str, Any], events: Events) -> str:
    """JAX's one fused kernel is cuDNN's, which takes only 16 bits, and not every shape or GPU."""
    if not hasattr(jax.nn, "dot_product_attention"):
        raise Unavailable(f"attention needs JAX 0.4.31 or later, and this is {jax.__version__}")
    if not job.on_gpu or dtype_of(job) == jnp.float32:
        return "xla"
    _, length, channels = node["output"]
    x = jax.ShapeDtypeStruct((job.batch_size, length, 3 * channels), dtype_of(job))
    try:
        jax.jit(jax.grad(lambda x: attend(node, x, "cudnn").sum())).lower(x).compile()
    except (RuntimeError, ValueError) as refusal:
        reason = " ".join(str(refusal).split())[:200]
        events.warn(f"attention stores its square matrix, since JAX cannot use cuDNN's: {reason}")
        return "xla"
    return "cudnn"


def descend(
    settings: dict[str, Any], t: Array, w: Array, gradient: Array, state: list[Array]
) -> tuple[Array, list[Array]]:
    """The formulas of docs/method.md."""
    name, momentum = settings["optimizer"], settings["momentum"]
    decay = settings["weight_decay"] * w
    direction = g = gradient if name == "adamw" else gradient + decay
    if name == "momentum":
        state = [momentum * state[0] + g]
        direction = g + momentum * state[0]
    elif name == "rmsprop":
        square = 0.9 * state[1] + 0.1 * g * g
        state = [momentum * state[0] + g * lax.rsqrt(square + 1), square]
        direction = state[0]
    elif name in ("adam", "adamw"):
        state = [0.9 * state[0] + 0.1 * g, 0.999 * state[1] + 0.001 * g * g]
        direction = state[0] / (1 - 0.9**t) / (jnp.sqrt(state[1] / (1 - 0.999**t)) + 1e-8)
    if name == "adamw":
        direction += decay
    return w - settings["learning_rate"] * direction, state


class Pass:
    """One forward pass, which gathers the new running statistics."""

    def __init__(
        self, job: Job, parameters: Tree, running: Tree, key: Array, attention: dict[str, str]
    ) -> None:
        self.job, self.parameters, self.running, self.key = job, parameters, dict(running), key
        self.attention = attention
        self.watched = job.network.watched() if job.watches else set()
        self.outputs: dict[int, Array] = {}
        self.noted: dict[int, Output] = {}

    def see(self, n: int, value: Array) -> None:
        self.noted[n] = Output(value.dtype.name, value.shape)
        if n in self.watched:
            self.outputs[n] = value

    def batch_norm(self, n: int, node: dict[str, Any], x: Array) -> Array:
        # Each device normalises its own images and keeps its own averages, as in other engines.
        wide = x.astype(jnp.float32).reshape(-1, self.job.batch_size, *x.shape[1:])
        old = self.running[str(n)]  # by device, then the means and the variances
        moments = old
        if self.job.training:
            moments = jnp.stack([wide.mean((1, 2, 3)), wide.var((1, 2, 3))], 1)
            self.running[str(n)] = old + (1 - RUNNING_AVERAGE_DECAY) * (moments - old)
        mean, variance = (moments[:, i, None, None, None] for i in (0, 1))
        factor = lax.rsqrt(variance + node["epsilon"]) * self.parameters.get(f"w{n}", 1)
        return ((wide - mean) * factor + self.parameters[f"b{n}"]).astype(x.dtype).reshape(x.shape)

    def linear(self, n: int, node: dict[str, Any], x: Array) -> Array:
        weights = self.parameters[f"w{node.get('table', n)}"].astype(x.dtype)
        if node["op"] == "unembedding":
            y = jnp.einsum("btc,vc->btv", x, weights)
        elif node["op"] in ("dense", "projection"):
            y = x @ weights
        else:
            padding = [tuple(node["pad"][:2]), tuple(node["pad"][2:])]
            y = lax.conv_general_dilated(
                x,
                weights,
                node["stride"],
                padding,
                dimension_numbers=("NHWC", "HWIO", "NHWC"),
                feature_group_count=groups_of(node),
            )
        if not node["bias"]:
            return y
        bias = self.parameters[f"b{n}"]
        if x.ndim == 3 and not self.job.on_gpu:  # or its gradient would be summed in 16 bits
            return (y + bias).astype(x.dtype)
        return y + bias.astype(x.dtype)

    def look_up(self, op: str, table: Array, x: Array) -> Array:
        if op == "embedding":
            return table[x].astype(dtype_of(self.job))
        if op == "class_token":
            token = jnp.broadcast_to(table.astype(x.dtype), (len(x), *table.shape))
            return jnp.concatenate([token, x.reshape(len(x), -1, x.shape[-1])], 1)
        # In fp32, so that the table's gradient is summed over the batch in fp32 too.
        return (x + table[: x.shape[1] if op == "positions" else 1]).astype(x.dtype)

    def layer(self, n: int, node: dict[str, Any], inputs: list[Array]) -> Array:
        op, x = node["op"], inputs[0]
        if op in PRODUCTS:
            return self.linear(n, node, x)
        if op in TABLES:
            return self.look_up(op, self.parameters[f"w{n}"], x)
        if op == "attention":
            # For fp16, JAX asks for a kind of product that XLA lacks on CPUs.
            widens = x.dtype == jnp.float16 and not self.job.on_gpu
            wide = x.astype(jnp.float32) if widens else x
            return attend(node, wide, self.attention[kind_of(node)]).astype(x.dtype)
        if op == "batch_norm":
            return self.batch_norm(n, node, x)
        if op == "layer_norm":
            wide = x.astype(jnp.float32)
            centred = wide - wide.mean(-1, keepdims=True)
            normal = centred * lax.rsqrt(wide.var(-1, keepdims=True) + node["epsilon"])
            return (normal * self.parameters[f"w{n}"] + self.parameters[f"b{n}"]).astype(x.dtype)
        if op == "layer_scale":
            return x * self.parameters[f"w{n}"].astype(x.dtype)
        if op == "pad_channels":
            return jnp.pad(x, [(0, 0)] * (x.ndim - 1) + [(node["before"], node["after"])])
        if op in PLAIN:
            return PLAIN[op](*inputs)
        if op in ("max_pool", "avg_pool"):
            return pool(node, x)
        if op in ("dropout", "stochastic_depth"):
            if not self.job.drops:
                return x
            shape = x.shape if op == "dropout" else (len(x), 1, 1, 1)[: x.ndim]
            kept = jax.random.bernoulli(jax.random.fold_in(self.key, n), 1 - node["rate"], shape)
            return jnp.where(kept, x / (1 - node["rate"]), 0)
        raise Unavailable(f"this runner does not know the operation {op}")


class Runner(Trainer):
    def __init__(self, job: Job, events: Events) -> None:
        self.job = job
        if len(job.settings["pools"]) > 1:
            events.warn("XLA shares the cell's cores out by itself, whatever inter_threads says")
        self.devices = self.choose_devices()
        self.steps_ahead = int(job.on_gpu)
        mesh = jax.sharding.Mesh(np.array(self.devices), ("images",))
        everywhere = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
        by_image = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("images"))
        network, count = job.network, job.batch_size * len(self.devices)
        inputs, labels = network.batch(count, 0, np)
        inputs = inputs if network.reads_tokens else inputs.astype(dtype_of(job))
        self.batch = jax.device_put((inputs, labels), by_image)
        kinds = {kind_of(node): node for node in network.attentions()}
        self.attention = {kind: choose_attention(job, node, events) for kind, node in kinds.items()}
        parameters = {name: network.make(values, np) for name, values in network.parameters()}
        arrays = {"sgd": 0, "momentum": 1}.get(job.settings["optimizer"], 2)
        state = {
            "parameters": parameters,
            "optimizer": {
                name: [np.zeros_like(p) for _ in range(arrays)] for name, p in parameters.items()
            },
            "steps": np.int32(0),
        }
        running = {
            str(n): np.array([[[0] * c, [1] * c]] * len(self.devices), np.float32)
            for n, c in network.norms().items()
        }
        self.state = {
            **jax.device_put(state, everywhere),
            "running": jax.device_put(running, by_image),
        }
        self.compiled_step = jax.jit(self.next_state, donate_argnums=0)

    def choose_devices(self) -> list[Any]:
        job = self.job
        if not job.on_gpu:
            jax.config.update("jax_platforms", "cpu")
            return list(jax.devices()[:1])
        if job.precision in ("fp32", "tf32"):  # on a GPU its default is TF32
            exactness = "highest" if job.precision == "fp32" else "tensorfloat32"
            jax.config.update("jax_default_matmul_precision", exactness)
        return job.gpus_among(
            [device for device in jax.devices() if device.platform != "cpu"], "JAX"
        )

    def loss(self, parameters: Tree, state: Tree, batch: Array) -> tuple[Array, Tree]:
        key = jax.random.fold_in(jax.random.PRNGKey(self.job.settings["seed"]), state["steps"])
        forward = Pass(self.job, parameters, state["running"], key, self.attention)
        logits = self.job.network.evaluate(batch[0], forward.layer, see=forward.see)
        logits = logits.reshape(-1, logits.shape[-1]).astype(jnp.float32)
        self.noted = forward.noted
        chosen = jnp.take_along_axis(logits, batch[1][:, None], 1)[:, 0]
        return (jax.nn.logsumexp(logits, 1) - chosen).mean() * self.job.loss_scale, {
            "running": forward.running,
            "outputs": forward.outputs,
        }

    def gradients(self, state: Tree, batch: Array) -> tuple[Array, Tree, Tree]:
        (loss, left), gradients = jax.value_and_grad(self.loss, has_aux=True)(
            state["parameters"], state, batch
        )
        scale = self.job.loss_scale
        return loss / scale, left, {name: g / scale for name, g in gradients.items()}

    def next_state(self, state: Tree, batch: Array) -> tuple[Tree, Array, Any]:
        """With the loss, and for a watched step its outputs and gradients."""
        if not self.job.training:
            loss = self.loss(state["parameters"], state, batch)[0]
            return state, loss / self.job.loss_scale, None
        loss, left, gradients = self.gradients(state, batch)
        new: Tree = {
            "parameters": {},
            "optimizer": {},
            "running": left["running"],
            "steps": state["steps"] + 1,
        }
        for name, gradient in gradients.items():
            new["parameters"][name], new["optimizer"][name] = descend(
                self.job.settings,
                new["steps"],
                state["parameters"][name],
                gradient,
                state["optimizer"][name],
            )
        return new, loss, (left["outputs"], gradients) if self.job.watches else None

    def start_step(self) -> Callable[[], float]:
        self.state, loss, _ = self.compiled_step(self.state, self.batch)
        if not self.job.on_gpu:  # on a GPU, all results of one call become ready together
            jax.block_until_ready(self.state)
        return lambda: float(loss)

    def watched_step(self) -> Step:
        self.state, loss, tensors = self.compiled_step(self.state, self.batch)
        outputs, gradients = jax.tree_util.tree_map(lambda x: np.array(x, np.float32), tensors)
        shares = []
        for rank in range(len(self.devices)):
            own = {n: np.split(value, len(self.devices))[rank] for n, value in outputs.items()}
            weights = {
                name: np.array(value.addressable_data(rank))
                for name, value in self.state["parameters"].items()
            }
            shares.append(Share(rank, own, weights))
        return Step(float(loss), gradients, shares)

    def describe(self) -> dict[str, Any]:
        about = {"version": jax.__version__, "compiled": True}
        if self.attention:
            about["attention"] = one_name(self.attention.values())
        if self.job.on_gpu:
            card = self.devices[0]
            about.update(device_name=card.device_kind, platform=card.client.platform_version)
            if units := getattr(card, "core_count", None):
                about["compute_units"] = units
        return about

    def in_effect(self) -> dict[str, Any]:
        used = self.state["steps"].devices()  # which the step itself gave
        kinds = ("cpu" if device.platform == "cpu" else "gpu" for device in used)
        tf32 = jax.config.jax_default_matmul_precision != "highest"
        return {
            **read_off(self.job.network, self.noted, kinds, tf32),
            "batch_size": len(self.batch[0].addressable_data(0)),
            "mode": "training" if int(self.state["steps"]) > 0 else "forward",
            "devices": len(used),
        }

    def finish(self) -> dict[str, Any]:
        return {
            "parameters_finite": all(
                bool(np.isfinite(p).all()) for p in self.state["parameters"].values()
            )
        }
