system: Example
models: [lenet, graphs/every_operation.json]
batch_size: [4, max]
precision: [fp32, tf32, bf16, fp16]
mode: [training, forward]
kernels: tuned
optimizer: [sgd, momentum, rmsprop, adam]
learning_rate: 0.01
weight_decay: 0
momentum: 0.8
seed: 3
variable_update: distributed_replicated
num_batches: [3, auto]
num_warmup_batches: 1
repeats: 2
image_size: default
num_classes: 10
deterministic: true
data: synthetic
readers: auto
duration: none
timeout: 2h
watchdog: 5m
auto_limit: 30s
slurm: {account: example, time: "10:00", exclusive: false, su_rates: {cpu: 1, gpu: 64}}
expect: {cores: 1, gpus: 0, min_images_per_second: {lenet: 1}}
devices:
  - {device: cpu, cores: 1, intra_threads: 1, inter_threads: 1, nodes: 1, ranks_per_node: 1, label: one}
  - {device: gpu, count: 2, slurm: {partition: gpu}}
  - {device: gpu, ids: [0, 1], each: true}
  - {device: hybrid, count: 1}
toolchains:
  own: {worker: ~/bin/cnnbench-worker, kernels: library, modules: [GCC/14], setup: [ulimit -s 8192]}
  boxed: {engine: pytorch, container: torch.sif, container_runtime: apptainer, compile: true}
  packaged: {engine: tensorflow, conda: tf, xla: true, threads: inherit, gpu: {env: {A: b}}}
  pip: {engine: jax, venv: ~/jax}
  script: {engine: command, command: "run {model} {batch_size} {precision} {num_classes} {deterministic} {optimizer} {mode} {num_batches}", pattern: 'rate (\d+)'}
exclude:
  - {precision: [tf32, fp16], mode: forward}
  - {optimizer: [momentum, rmsprop], batch_size: 4}
  - {toolchain: script, batch_size: max}
  - {toolchain: script, num_batches: auto}
  - {toolchain: script, device: gpu}
