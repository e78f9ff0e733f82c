"""Prints torchvision's steps with our weights: torchvision_step.py RUNNERS GRAPH.json..."""

import json
import sys
from pathlib import Path

import torch
import torchvision

sys.path.insert(0, sys.argv[1])
from network import Network

for file in sys.argv[2:]:
    graph = json.loads(Path(file).read_text())
    network = Network(graph, 0)
    model = torchvision.models.get_model(graph["name"]).double().train()
    for module in model.modules():
        if isinstance(module, (torch.nn.Dropout, torchvision.ops.StochasticDepth)):
            module.eval()

    # A ConvNeXt block declares its scale before the layers that it follows.
    named = list(model.named_parameters())
    for place in [i for i, (name, _) in enumerate(named) if name.endswith("layer_scale")]:
        named.insert(place + 8, named.pop(place))
    for (name, theirs), (_, values) in zip(named, network.parameters(), strict=True):
        ours = network.make(values, torch)
        ours = ours.permute({1: (0,), 2: (1, 0), 4: (3, 2, 0, 1)}[ours.dim()])
        assert ours.squeeze().shape == theirs.squeeze().shape, name
        theirs.data = ours.reshape(theirs.shape).double().contiguous()

    images = network.make(network.images(4), torch).permute(0, 3, 1, 2).double()
    loss = torch.nn.functional.cross_entropy(model(images), torch.tensor(network.labels(4)))
    loss.backward()
    print(json.dumps({"loss": loss.item(), "norms": [p.grad.norm().item() for _, p in named]}))
