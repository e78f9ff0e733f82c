# Every engine beside the native one, each with the allocator that suits it. It expects two conda
# environments and a venv under $CNNBENCH_ENVS; docs/toolchains.md has the commands that make them.
models: [alexnet, resnet50]
batch_size: 32
num_batches: 10
num_warmup_batches: 2
repeats: 3
toolchains:
  native:
  pytorch: &pytorch
    engine: pytorch
    conda: $CNNBENCH_ENVS/torch
    env: &jemalloc
      LD_PRELOAD: $CNNBENCH_ENVS/torch/lib/libjemalloc.so
      MALLOC_CONF: oversize_threshold:1,background_thread:true,metadata_thp:auto,dirty_decay_ms:-1,muzzy_decay_ms:-1,thp:always
  pytorch-compiled:
    <<: *pytorch
    compile: true
    env:
      <<: *jemalloc
      # Without Sleef, conda-forge's build compiles to scalar code.
      LD_PRELOAD: $CNNBENCH_ENVS/torch/lib/libjemalloc.so:$CNNBENCH_ENVS/torch/lib/libsleef.so
  tensorflow: &tensorflow
    engine: tensorflow
    conda: $CNNBENCH_ENVS/tf
    env:
      <<: *jemalloc
      LD_PRELOAD: $CNNBENCH_ENVS/tf/lib/libjemalloc.so
      TF_ENABLE_ONEDNN_OPTS: 1
  tensorflow-xla: {<<: *tensorflow, xla: true}
  jax: {engine: jax, venv: $CNNBENCH_ENVS/jax}
