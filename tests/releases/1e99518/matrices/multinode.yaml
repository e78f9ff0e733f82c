# Data-parallel training on all the nodes of a job, with one rank on each socket.
models: [resnet50, vgg16]
batch_size: 32
num_batches: 20
variable_update: [replicated, parameter_server]
devices:
  - {device: cpu, nodes: all, ranks_per_node: socket}
