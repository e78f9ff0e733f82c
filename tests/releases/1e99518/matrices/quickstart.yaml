# A first look at a machine: under two minutes on two cores.
models: [lenet, alexnet, googlenet, resnet50]
batch_size: 8
num_batches: 10
num_warmup_batches: 2
devices: [cpu]
