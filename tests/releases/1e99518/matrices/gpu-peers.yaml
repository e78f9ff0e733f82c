# The native engine beside PyTorch on one GPU, in mixed precision. PyTorch is the one on the path.
models: [resnet50_v1.5, vgg16]
batch_size: 128
precision: bf16
num_batches: 150
devices: {device: gpu, count: 1}
toolchains:
  native:
  pytorch: {engine: pytorch}
  pytorch-compiled: {engine: pytorch, compile: true}
