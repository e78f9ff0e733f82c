# The eight networks of the usual HPC centre comparison, on every device of the node.
models: [alexnet, vgg11, vgg16, resnet50, vgg19, inception3, resnet101, resnet152]
batch_size: 32
