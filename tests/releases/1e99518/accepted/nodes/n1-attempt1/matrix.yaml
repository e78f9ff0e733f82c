system: Example
models: lenet
batch_size: 4
num_batches: 3
devices: {device: cpu, cores: 1}
# --set "expect={cores: 64}"
# --set "repeats=2"
