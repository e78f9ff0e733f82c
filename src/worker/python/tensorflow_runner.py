from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from in_effect import Output, read_off
from job import Events, Job, Share, Step, Trainer, Unavailable
from network import PRODUCTS, RUNNING_AVERAGE_DECAY, TABLES

Tensor = Any
# The operations that need nothing but their inputs.
PLAIN = {
    "relu": tf.nn.relu,
    "relu6": tf.nn.relu6,
    "silu": tf.nn.silu,
    "gelu": tf.nn.gelu,
    "gelu_tanh": lambda x: tf.nn.gelu(x, approximate=True),
    "first_position": lambda x: x[:, 0],
    "sigmoid": tf.sigmoid,
    "multiply": tf.multiply,
    "add": tf.add,
    "concat": lambda *parts: tf.concat(parts, -1),
    "global_avg_pool": lambda x: tf.reduce_mean(x, (1, 2)),
    "flatten": lambda x: tf.reshape(x, (x.shape[0], -1)),
}


def named_padding(node: dict[str, Any], x: Tensor) -> str | None:
    """The library's fused kernels know only `SAME` and `VALID`."""
    if not any(node["pad"]):
        return "VALID"
    same = []
    for size, kernel, stride in zip(x.shape[1:3], node["kernel"], node["stride"]):
        total = max(0, (-(-size // stride) - 1) * stride + kernel - size)
        same += [total // 2, total - total // 2]
    return "SAME" if same == node["pad"] else None


def margin_of(node: dict[str, Any]) -> list[list[int]]:
    return [[0, 0], node["pad"][:2], node["pad"][2:], [0, 0]]


def pool(node: dict[str, Any], x: Tensor) -> Tensor:
    function = tf.nn.max_pool2d if node["op"] == "max_pool" else tf.nn.avg_pool2d
    window = (node["kernel"], node["stride"])
    if padding := named_padding(node, x):
        return function(x, *window, padding)
    if node["op"] == "max_pool":
        return function(tf.pad(x, margin_of(node), constant_values=x.dtype.min), *window, "VALID")
    inside = tf.pad(tf.ones_like(x[:1, :, :, :1]), margin_of(node))
    return function(tf.pad(x, margin_of(node)), *window, "VALID") / function(
        inside, *window, "VALID"
    )


def attend(node: dict[str, Any], x: Tensor) -> Tensor:
    """TensorFlow has no fused attention, so this stores the square matrix, as Keras does."""
    samples, length, _ = x.shape
    parts = tf.unstack(tf.reshape(x, (samples, length, 3, node["heads"], -1)), axis=2)
    queries, keys, values = (tf.transpose(part, (0, 2, 1, 3)) for part in parts)
    scores = tf.matmul(queries * queries.shape[-1] ** -0.5, keys, transpose_b=True)
    scores = tf.cast(scores, tf.float32)
    if node["causal"]:
        positions = tf.range(length)
        scores += tf.where(positions[:, None] < positions, tf.float32.min, 0.0)
    heads = tf.matmul(tf.cast(tf.nn.softmax(scores), x.dtype), values)
    return tf.reshape(tf.transpose(heads, (0, 2, 1, 3)), (samples, length, -1))


@tf.custom_gradient
def add_bias_to_rows(rows: Tensor, bias: Tensor) -> tuple[Tensor, Any]:
    """On a CPU, TensorFlow's own gradient sums in bf16, which loses most of a thousand rows."""
    y = tf.nn.bias_add(rows, tf.cast(bias, rows.dtype))
    return y, lambda dy: (dy, tf.reduce_sum(tf.cast(dy, tf.float32), 0))


class Adam(tf.keras.optimizers.Adam):
    """Keras adds its epsilon before it corrects the squares' bias, and docs/method.md after."""

    @property
    def epsilon(self) -> Tensor:
        step = tf.cast(self.iterations + 1, tf.float32)
        return 1e-8 * tf.sqrt(1 - tf.pow(0.999, step))

    @epsilon.setter
    def epsilon(self, _: float) -> None:
        pass


def make_optimizer(settings: dict[str, Any]) -> Any:
    name, rate, momentum = settings["optimizer"], settings["learning_rate"], settings["momentum"]
    if name == "adam":
        return Adam(rate)
    if name == "adamw":  # a Keras optimizer's own decay is decoupled
        return Adam(rate, weight_decay=settings["weight_decay"] or None)
    if name == "rmsprop":
        return tf.keras.optimizers.RMSprop(rate, momentum=momentum, epsilon=1.0)
    return tf.keras.optimizers.SGD(
        rate, momentum=momentum if name == "momentum" else 0.0, nesterov=True
    )


class Runner(Trainer):
    def __init__(self, job: Job, events: Events) -> None:
        self.job = job
        self.noted: dict[int, Output] = {}
        self.strategy = self.choose_devices()
        tf.random.set_seed(job.settings["seed"])
        self.dtype = {"bf16": tf.bfloat16, "fp16": tf.float16}.get(job.precision, tf.float32)
        network = job.network
        own_copy = {
            "trainable": False,
            "synchronization": tf.VariableSynchronization.ON_READ,
            "aggregation": tf.VariableAggregation.MEAN,
        }
        with self.strategy.scope():
            self.parameters = {
                name: tf.Variable(network.make(values, np)) for name, values in network.parameters()
            }
            self.running = {
                n: (
                    tf.Variable(tf.zeros(channels), **own_copy),
                    tf.Variable(tf.ones(channels), **own_copy),
                )
                for n, channels in network.norms().items()
            }
            self.optimizer = make_optimizer(job.settings)
            if job.training:  # a traced step cannot make its state on several devices
                self.optimizer.build(list(self.parameters.values()))
        self.batch = self.strategy.experimental_distribute_values_from_function(self.make_batch)
        self.local_gradients = tf.function(self.gradients, jit_compile=job.settings["compile"])
        # XLA cannot compile across devices, so there it takes only each one's own work.
        whole = job.settings["compile"] and self.strategy.num_replicas_in_sync == 1
        self.compiled_step = tf.function(self.step_everywhere, jit_compile=whole)

    def choose_devices(self) -> Any:
        job = self.job
        if job.settings["pinned"]:
            tf.config.threading.set_intra_op_parallelism_threads(len(job.settings["pools"][0]))
            if not job.on_gpu:
                tf.config.threading.set_inter_op_parallelism_threads(len(job.settings["pools"]))
        if job.settings["deterministic"]:
            tf.config.experimental.enable_op_determinism()
        tf.config.experimental.enable_tensor_float_32_execution(job.precision == "tf32")
        self.gpus = (
            job.gpus_among(tf.config.list_physical_devices("GPU"), "TensorFlow")
            if job.on_gpu
            else []
        )
        tf.config.set_visible_devices(self.gpus, "GPU")
        return (
            tf.distribute.MirroredStrategy() if len(self.gpus) > 1 else tf.distribute.get_strategy()
        )

    def make_batch(self, context: Any) -> tuple[Tensor, Tensor]:
        network, count = self.job.network, self.job.batch_size
        first = context.replica_id_in_sync_group * count
        inputs, labels = network.batch(count, first, np)  # in int64: int32 would stay on the host
        # The strategy leaves these where they are made, and would copy them in every step.
        devices = tf.config.list_logical_devices("GPU" if self.gpus else "CPU")
        with tf.device(devices[context.replica_id_in_sync_group].name):
            inputs = inputs if network.reads_tokens else tf.cast(inputs, self.dtype)
            return tf.identity(inputs), tf.identity(labels)

    def batch_norm(self, n: int, node: dict[str, Any], x: Tensor) -> Tensor:
        running, shift = self.running[n], self.parameters[f"b{n}"]
        scale = self.parameters.get(f"w{n}", tf.ones(shift.shape))
        known = (None, None) if self.job.training else running
        y, *moments = tf.compat.v1.nn.fused_batch_norm(
            x, scale, shift, *known, epsilon=node["epsilon"], is_training=self.job.training
        )
        if self.job.training:
            for average, moment in zip(running, moments):
                average.assign_add((1 - RUNNING_AVERAGE_DECAY) * (moment - average))
        return y

    def linear(self, n: int, node: dict[str, Any], x: Tensor) -> Tensor:
        if len(x.shape) == 3:  # a batched product would make a gradient of weights for each sample
            rows = self.linear(n, node, tf.reshape(x, (-1, x.shape[2])))
            return tf.reshape(rows, (*x.shape[:2], -1))
        weights = tf.cast(self.parameters[f"w{node.get('table', n)}"], self.dtype)
        if len(x.shape) == 2:
            y = tf.matmul(x, weights, transpose_b=node["op"] == "unembedding")
        elif node["op"] == "conv":
            y = tf.nn.conv2d(x, weights, node["stride"], named_padding(node, x) or margin_of(node))
        else:
            padding = named_padding(node, x)
            y = tf.nn.depthwise_conv2d(
                x if padding else tf.pad(x, margin_of(node)),
                tf.reshape(weights, (*node["kernel"], -1, 1)),
                (1, *node["stride"], 1),
                padding or "VALID",
            )
        if not node["bias"]:
            return y
        if n in self.job.network.sequences and self.dtype == tf.bfloat16 and not self.gpus:
            return add_bias_to_rows(y, tf.convert_to_tensor(self.parameters[f"b{n}"]))
        return tf.nn.bias_add(y, tf.cast(self.parameters[f"b{n}"], self.dtype))

    def look_up(self, op: str, table: Tensor, x: Tensor) -> Tensor:
        if op == "embedding":
            return tf.cast(tf.gather(table, x), self.dtype)
        if op == "class_token":
            token = tf.broadcast_to(table, (x.shape[0], *table.shape))
            pixels = tf.reshape(x, (x.shape[0], -1, x.shape[-1]))
            return tf.concat([tf.cast(token, x.dtype), pixels], 1)
        # In fp32, so that the table's gradient is summed over the batch in fp32 too.
        rows = table[: x.shape[1] if op == "positions" else 1]
        return tf.cast(tf.cast(x, tf.float32) + rows, x.dtype)

    def layer(self, n: int, node: dict[str, Any], inputs: list[Tensor]) -> Tensor:
        op, x = node["op"], inputs[0]
        if op in PRODUCTS:
            return self.linear(n, node, x)
        if op in TABLES:
            return self.look_up(op, self.parameters[f"w{n}"], x)
        if op == "attention":
            return attend(node, x)
        if op == "batch_norm":
            return self.batch_norm(n, node, x)
        if op == "layer_norm":
            wide = tf.cast(x, tf.float32)
            moments = tf.nn.moments(wide, [-1], keepdims=True)
            affine = self.parameters[f"b{n}"], self.parameters[f"w{n}"]
            return tf.cast(
                tf.nn.batch_normalization(wide, *moments, *affine, node["epsilon"]), x.dtype
            )
        if op == "layer_scale":
            return x * tf.cast(self.parameters[f"w{n}"], x.dtype)
        if op == "pad_channels":
            return tf.pad(x, [(0, 0)] * (len(x.shape) - 1) + [(node["before"], node["after"])])
        if op in PLAIN:
            return PLAIN[op](*inputs)
        if op in ("max_pool", "avg_pool"):
            return pool(node, x)
        if op in ("dropout", "stochastic_depth"):
            shape = None if op == "dropout" else (x.shape[0], 1, 1, 1)[: len(x.shape)]
            return tf.nn.dropout(x, node["rate"], shape) if self.job.drops else x
        raise Unavailable(f"this runner does not know the operation {op}")

    def gradients(self, inputs: Tensor, labels: Tensor) -> tuple[Tensor, list[Tensor], Any]:
        """Of this device's share of the mean loss, so that sums over devices give the whole.

        Last come a watched step's outputs, and its gradients without weight decay.
        """
        replicas, scale = self.strategy.num_replicas_in_sync, self.job.loss_scale
        watched = self.job.network.watched() if self.job.watches else set()
        outputs = {}

        def see(n: int, value: Tensor) -> None:
            self.noted[n] = Output(value.dtype.name, tuple(value.shape))
            if n in watched:
                outputs[n] = value

        with tf.GradientTape() as tape:
            logits = self.job.network.evaluate(inputs, self.layer, see=see)
            logits = tf.cast(tf.reshape(logits, (-1, logits.shape[-1])), tf.float32)
            loss = (
                tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
                / replicas
            )
            scaled = loss * scale
        if not self.job.training:
            return loss, [], ()
        parameters = list(self.parameters.values())
        # A table that is only looked up has a sparse gradient, and still all its rows are updated.
        dense = map(tf.convert_to_tensor, tape.gradient(scaled, parameters))
        gradients = decayed = [g if scale == 1 else g / scale for g in dense]
        if self.job.settings["optimizer"] != "adamw":
            decay = self.job.settings["weight_decay"] / replicas
            decayed = [g + decay * p for g, p in zip(gradients, parameters)]
        return loss, decayed, (outputs, gradients) if watched else ()

    def step_here(self, inputs: Tensor, labels: Tensor) -> tuple[Tensor, Any]:
        loss, gradients, tensors = self.local_gradients(inputs, labels)
        if self.job.training:
            self.optimizer.apply_gradients(zip(gradients, self.parameters.values()))
        return loss, tensors

    def step_everywhere(self, batch: tuple[Tensor, Tensor]) -> tuple[Tensor, Any]:
        losses, tensors = self.strategy.run(self.step_here, batch)
        return self.strategy.reduce("SUM", losses, axis=None), tensors

    def start_step(self) -> Callable[[], float]:
        loss, _ = self.compiled_step(self.batch)
        return lambda: float(loss)

    def watched_step(self) -> Step:
        loss, tensors = self.compiled_step(self.batch)
        local = self.strategy.experimental_local_results
        own = tf.nest.map_structure(lambda x: x.numpy().astype(np.float32), local(tensors))
        shares = [
            Share(
                rank, outputs, {name: local(p)[rank].numpy() for name, p in self.parameters.items()}
            )
            for rank, (outputs, _) in enumerate(own)
        ]
        sums = map(sum, zip(*(gradients for _, gradients in own)))
        return Step(float(loss), dict(zip(self.parameters, sums)), shares)

    def describe(self) -> dict[str, Any]:
        threading = tf.config.threading
        about = {
            "version": tf.__version__,
            "compiled": self.job.settings["compile"],
            "build": str(tf.version.COMPILER_VERSION),
            "threads": [
                threading.get_intra_op_parallelism_threads(),
                threading.get_inter_op_parallelism_threads(),
            ],
        }
        if self.job.network.attentions():
            about["attention"] = "unfused"
        if self.gpus:
            about["device_name"] = tf.config.experimental.get_device_details(self.gpus[0]).get(
                "device_name", ""
            )
        return about

    def in_effect(self) -> dict[str, Any]:
        local = self.strategy.experimental_local_results
        used = {copy.device for p in self.parameters.values() for copy in local(p)}
        kinds = (tf.DeviceSpec.from_string(name).device_type.lower() for name in used)
        tf32 = tf.config.experimental.tensor_float_32_execution_enabled()
        threading = tf.config.threading
        return {
            **read_off(self.job.network, self.noted, kinds, tf32),
            "mode": "training" if int(self.optimizer.iterations.numpy()) > 0 else "forward",
            "devices": len(used),
            # Where it has not been told, it answers 0.
            "intra_threads": threading.get_intra_op_parallelism_threads() or None,
            "inter_threads": threading.get_inter_op_parallelism_threads() or None,
        }

    def finish(self) -> dict[str, Any]:
        return {
            "parameters_finite": all(
                bool(np.isfinite(p.numpy()).all()) for p in self.parameters.values()
            )
        }
