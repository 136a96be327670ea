"""The paper's convolutional networks: perception, the response generator and the discriminator."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamer.forecast import heatmap, picture
from streamer.forecast.features import SIDE_INPUTS, SLOPE
from trainers.forecast.recipes import Recipe

_SIDE_COLUMNS = [SLOPE, *SIDE_INPUTS]
_OPPONENT_WIDTH = 8
_NOISE = 16


def _filters(recipe: Recipe) -> list[int]:
    """C64-C128-C256-C512-C512..., for as many halvings as the image allows."""
    return [recipe.width * min(2**n, 8) for n in range(recipe.side.bit_length() - 1)]


def _halving(channels: list[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in itertools.pairwise(channels):
        layers += nn.Conv2d(before, after, 3, 2, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()
    return nn.Sequential(*layers)


class ImagePerception(nn.Module):
    def __init__(self, recipe: Recipe, players: int) -> None:
        super().__init__()
        filters, k = _filters(recipe), recipe.state
        self.image = nn.Sequential(
            _halving([3, *filters]), nn.Flatten(), nn.Linear(filters[-1], k), nn.ReLU()
        )
        # Row 0 is an opponent never seen.
        self.opponent = nn.Embedding(players + 1, _OPPONENT_WIDTH)
        nn.init.normal_(self.opponent.weight, std=0.1)
        self.join = nn.Linear(k + len(_SIDE_COLUMNS) + _OPPONENT_WIDTH, k)

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        sides = inputs["features"][:, _SIDE_COLUMNS], self.opponent(inputs["opponent"])
        return self.join(torch.cat([self.image(inputs["picture"]), *sides], 1)).tanh()


class ResponseGenerator(nn.Module):
    """Draws the reply in one channel, and the landing point's logits in another."""

    def __init__(self, recipe: Recipe, inputs: int) -> None:
        super().__init__()
        filters = _filters(recipe)[::-1]
        layers: list[nn.Module] = [nn.Linear(inputs + _NOISE, filters[0]), nn.ReLU()]
        layers.append(nn.Unflatten(1, (filters[0], 1, 1)))
        for n, (before, after) in enumerate(itertools.pairwise(filters)):
            layers += (
                nn.ConvTranspose2d(before, after, 3, 2, 1, 1, bias=False),
                nn.BatchNorm2d(after),
            )
            layers += [nn.Dropout(0.5), nn.ReLU()] if n < len(filters) - 5 else [nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.ConvTranspose2d(filters[-1], 2, 3, 2, 1, 1))
        self.blank = nn.Parameter(torch.zeros(2, recipe.side, recipe.side))
        self.blank.data[0] = -3
        self.register_buffer("draws", torch.randn(recipe.draws, 1, _NOISE))
        along, across = (torch.from_numpy(a) for a in picture.pixel_centres(recipe.side))
        rows = along.floor().clamp(max=heatmap.ROWS - 1)
        columns = (across.floor() + heatmap.COLUMNS // 2).clamp(0, heatmap.COLUMNS - 1)
        self.register_buffer("to_rows", (torch.arange(heatmap.ROWS)[:, None] == rows).float())
        self.register_buffer(
            "to_columns", (columns[:, None] == torch.arange(heatmap.COLUMNS)).float()
        )

    def draw(self, code: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        image = self.layers(torch.cat([code, noise], 1)) + self.blank
        landing = image[:, 1].flatten(1).softmax(1).reshape_as(image[:, 1])
        cells = (self.to_rows @ landing @ self.to_columns).flatten(1) + 1e-7
        return image[:, :1].sigmoid(), cells / cells.sum(1, keepdim=True)

    def forward(self, code: Tensor) -> tuple[Tensor, Tensor]:
        """The reply's picture and the heat map's logits. Forecasts average fixed draws of noise."""
        noises = [torch.randn(len(code), _NOISE)] if self.training else self.draws
        drawn = [self.draw(code, noise.expand(code.shape[0], -1)) for noise in noises]
        return drawn[0][0], torch.stack([cells for _, cells in drawn]).mean(0).log()


class Discriminator(nn.Module):
    """Judges patches of a reply, given the incoming shot, and names the shot's class.

    It sees the reply, so its class head only aids training: forecasts never come from it.
    """

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        filters = _filters(recipe)[:4]
        self.patches = _halving([4, *filters])
        self.sides = nn.Linear(len(_SIDE_COLUMNS), filters[-1])
        self.real = nn.Conv2d(filters[-1], 1, 1)
        self.shot_class = nn.Linear(filters[-1], 3)

    def forward(self, inputs: dict[str, Tensor], reply: Tensor) -> tuple[Tensor, Tensor]:
        patches = self.patches(torch.cat([inputs["picture"], reply], 1))
        sides = self.sides(inputs["features"][:, _SIDE_COLUMNS])
        patches = functional.leaky_relu(patches + sides[:, :, None, None], 0.2)
        return self.real(patches), self.shot_class(patches.mean((2, 3)))
