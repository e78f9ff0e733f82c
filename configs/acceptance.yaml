# Tests every node of a new partition, and the links between them. docs/acceptance.md is the guide.
#   cnnbench submit acceptance --each-node --set 'slurm={partition: new, time: 120}'
# For nodes with GPUs, add for example: --set 'expect={gpus: 8}'
models: resnet50
probes: [memory_bandwidth, gemm, host_to_device, all_reduce, links]
precision: [fp32, bf16]
num_batches: 20
repeats: 3
exclude:
  # Many CPUs lack bf16, and GPUs train in it.
  - {device: cpu, precision: bf16}
  - {device: gpu, precision: fp32, model: resnet50}
  # These have nothing to measure on the CPUs of one node.
  - {device: cpu, model: host_to_device}
  - {device: cpu, model: links, nodes: 1}
