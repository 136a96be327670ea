"""The ST-GCN of Skublewska-Paszkowska et al. (2020). Tensors are [batch, frame, node, channel]."""

import torch
from torch import Tensor, nn

from streamer.motion.features import FRAMES
from streamer.motion.graph import EDGES, NODES

WIDTHS = (32, 64, 64)
SUMMARY = 64


def adjacency(nodes: list[str]) -> Tensor:
    """Λ^-½ (A + I) Λ^-½, over the nodes in use."""
    links = torch.eye(len(NODES))
    for a, b in EDGES:
        links[a, b] = links[b, a] = 1
    used = [NODES.index(node) for node in nodes]
    links = links[used][:, used]
    scale = links.sum(dim=1).rsqrt()
    return scale[:, None] * links * scale


class Block(nn.Module):
    """A graph convolution, then a convolution over pairs of frames, which halves their number."""

    def __init__(self, links: Tensor, inputs: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("links", links)
        # Learnt links let distant nodes, such as the two wrists, meet within three layers.
        self.extra_links = nn.Parameter(torch.zeros_like(links))
        self.identity = nn.Parameter(0.3 * torch.randn(len(links), outputs))
        self.mix = nn.Linear(4 * inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        paired = torch.cat([x[:, 0::2], x[:, 1::2]], dim=3)
        mixed = self.mix(torch.cat([paired, (self.links + self.extra_links) @ paired], dim=3))
        return torch.relu(self.norm(mixed.flatten(0, 2)).view_as(mixed) + self.identity)


class StrokeNetwork(nn.Module):
    def __init__(
        self, nodes: list[str], graph: Tensor, active: Tensor, classes: int, linear: bool
    ) -> None:
        """`graph` and `active` are training inputs, by which all inputs are standardised.

        `linear` leaves only the last layer, which is the logistic regression baseline.
        """
        super().__init__()
        self.register_buffer("graph_mean", graph.mean(dim=(0, 1)))
        self.register_buffer("graph_scale", 1 / graph.std(dim=(0, 1, 2)).clamp(min=1e-3))
        self.register_buffer("active_mean", active.mean(dim=0))
        self.register_buffer("active_scale", 1 / active.std(dim=0).clamp(min=1e-3))
        widths = (graph.shape[3], *WIDTHS)
        self.summarise = (
            nn.Sequential(nn.Flatten())
            if linear
            else nn.Sequential(
                *(Block(adjacency(nodes), *widths[i : i + 2]) for i in range(len(WIDTHS))),
                # The paper's mean over nodes and frames forgets which limb moved when: keep both.
                nn.Flatten(),
                nn.Dropout(0.2),
                nn.Linear((FRAMES >> len(WIDTHS)) * len(nodes) * WIDTHS[-1], SUMMARY),
                nn.BatchNorm1d(SUMMARY),
                nn.ReLU(),
            )
        )
        summary = graph[0].numel() if linear else SUMMARY
        self.classify = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(summary + active.shape[1], classes)
        )

    def forward(self, graph: Tensor, active: Tensor) -> Tensor:
        """Logits in training, and probabilities afterwards."""
        summary = self.summarise((graph - self.graph_mean) * self.graph_scale)
        active = 0.3 * (active - self.active_mean) * self.active_scale
        logits = self.classify(torch.cat([summary, active], dim=1))
        return logits if self.training else logits.softmax(dim=1)
