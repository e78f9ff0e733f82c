system: Example
models: lenet
batch_size: 4
num_batches: 3
num_warmup_batches: 1
repeats: 2
precision: [fp32, fp16]
devices: {device: cpu, cores: 1}
toolchains:
  tuned: {env: {HF_TOKEN: made-up-token}}
  library: {kernels: library}
exclude:
  - {toolchain: tuned, precision: fp16}
