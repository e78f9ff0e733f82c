system: Example
models: graphs/every_operation.json
batch_size: 64
data: data
duration: 1s
devices: {device: cpu, cores: 1}
