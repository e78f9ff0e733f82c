# A site's own TensorFlow against the packaged one. Put in your module names and environment.
models: [alexnet, vgg11, vgg16, resnet50, vgg19, inception3, resnet101, resnet152]
batch_size: 32
num_batches: 20
repeats: 5
toolchains:
  local:
    engine: tensorflow
    cpu: {modules: [TensorFlow/2.15.1-foss-2023a]}
    gpu: {modules: [TensorFlow/2.15.1-foss-2023a-CUDA-12.1.1]}
  Anaconda:
    engine: tensorflow
    conda: $SCRATCH/envs/tf
