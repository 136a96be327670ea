"""Perception, then the memories' reads, then the response: for every preset."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from streamer.forecast import habits, heatmap
from streamer.forecast.features import (
    EARLIER_INPUTS,
    FEATURES,
    LINE,
    LINE_X,
    PREVIOUS_INPUTS,
    SCORE_INPUTS,
    SLOPE,
)
from trainers.forecast.gan import ImagePerception, ResponseGenerator
from trainers.forecast.memories import Episodic, Semantic
from trainers.forecast.recipes import Recipe

# The contact's x, y, z and log seconds away, then the landing's x, y and log seconds away.
SPOT_CENTRES = (-12.5, 0.0, 1.1, -0.3, -8.0, 0.0, -0.7)
SPOT_SCALES = (1.5, 0.5, 0.3, 0.4, 2.0, 0.5, 0.4)
SPOTS = len(SPOT_CENTRES)
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Prediction(NamedTuple):
    heat: Tensor
    outcome: Tensor
    spots: Tensor
    # The logs of the spots' Laplace scales.
    spreads: Tensor
    # The traits expected of anyone facing this ball.
    expected: Tensor
    state: Tensor
    # What the episodic memory answered.
    recalled: Tensor | None
    picture: Tensor | None


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.inner, self.outer = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.outer(nn.functional.silu(self.inner(self.norm(x))))


class FeaturePerception(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(FEATURES, width), nn.SiLU(), Block(width))
        scale = torch.ones(FEATURES)
        scale[:4] = torch.tensor([0.3, 5.0, 1.0, 0.15])
        # The score and older shots say little, so they are made harder to learn by heart.
        scale[SCORE_INPUTS] = scale[EARLIER_INPUTS] = 0.35
        scale[PREVIOUS_INPUTS] = 0.7
        self.register_buffer("scale", scale)

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        return self.layers(inputs["features"] * self.scale)


class SmoothHeat(nn.Module):
    """Logits as a blend of a few smooth patterns: a weight per cell would mostly learn chance."""

    def __init__(self, width: int) -> None:
        super().__init__()
        x, y = (torch.from_numpy(centres) for centres in heatmap.cell_centres())
        self.usual = nn.Parameter(-((x - 8.5) ** 2) / 16 - (y.abs() / 4) ** 3)
        at = torch.cartesian_prod(torch.linspace(0, 1, 8), torch.linspace(0, 1, 9))
        apart = (x / 13.5 - at[:, :1]) * 8, (y / 11 + 0.5 - at[:, 1:]) * 9
        self.register_buffer("bumps", torch.exp(-(apart[0] ** 2 + apart[1] ** 2)))
        # Each pattern is a sum of bumps, and starts as a slow wave.
        waves = torch.cartesian_prod(torch.arange(4), torch.arange(5))[1:, None]
        self.patterns = nn.Linear(len(waves), len(at))
        self.patterns.weight.data = torch.cos(torch.pi * waves * at).prod(-1).T.contiguous() / 6
        self.blend = nn.Linear(width, len(waves))
        nn.init.zeros_(self.blend.weight)

    def forward(self, code: Tensor) -> tuple[None, Tensor]:
        return None, self.patterns(self.blend(code)) @ self.bumps + self.usual


class Network(nn.Module):
    def __init__(self, recipe: Recipe, players: int = 0) -> None:
        super().__init__()
        self.recipe = recipe
        k = recipe.state
        seen = k if recipe.side else recipe.width
        read = k * (recipe.episodic + recipe.semantic)
        self.episodic = Episodic(k, recipe.leaves) if recipe.episodic else None
        self.semantic = Semantic(k, recipe.slots) if recipe.semantic else None
        if recipe.side:
            code = seen + read
            self.perception: nn.Module = ImagePerception(recipe, players)
            self.to_state: nn.Module = nn.Identity()
            self.response: nn.Module = ResponseGenerator(recipe, code)
        else:
            code = seen
            self.perception = FeaturePerception(seen)
            self.to_state = nn.Linear(seen, k)
            if recipe.episodic:
                self.inject = nn.Linear(read + habits.READ_WIDTH, seen)
                nn.init.zeros_(self.inject.weight)
            self.deliberate = nn.Sequential(Block(seen), nn.LayerNorm(seen))
            self.dropout = nn.Dropout(recipe.dropout)
            self.response = SmoothHeat(code)
        self.expect = nn.Linear(seen, habits.TRAITS)
        self.summary = nn.Linear(code, 3 + 2 * SPOTS)
        nn.init.zeros_(self.summary.weight)
        self.register_buffer("centres", torch.tensor(SPOT_CENTRES))
        self.register_buffer("scales", torch.tensor(SPOT_SCALES))
        # Each y is an offset from the ball's line, taken at the x just before it.
        is_y = torch.tensor([0.0, 1, 0, 0, 0, 1, 0])
        self.register_buffer("is_y", is_y)
        self.register_buffer("x_of_y", torch.diag(is_y).roll(-1, 0))

    def forward(self, inputs: dict[str, Tensor]) -> Prediction:
        with self._hastily():
            seen = self.perception(inputs).float()
        state = self.to_state(seen)
        reads = []
        if self.episodic:
            reads.append(self.episodic(state, inputs["nodes"]))
        if self.semantic:
            reads.append(self.semantic.reader(state, inputs["slots"]))
        if self.recipe.side:
            code = torch.cat([state, *reads], 1)
        else:
            with self._hastily():
                advice = self.inject(torch.cat([*reads, inputs["habits"]], 1)) if reads else 0
                code = self.deliberate(seen + advice).float()
        picture, heat = self.response(code if self.recipe.side else self.dropout(code))
        outcome, offsets, spreads = self.summary(code).split([3, SPOTS, SPOTS], 1)
        spots = self.centres + offsets * self.scales
        line, slope = (inputs["features"][:, at : at + 1] for at in (LINE, SLOPE))
        spots = spots + self.is_y * line + slope * ((spots.detach() - LINE_X) @ self.x_of_y)
        return Prediction(
            heat,
            outcome,
            spots,
            spreads + self.scales.log(),
            self.expect(seen),
            state,
            reads[0] if reads else None,
            picture,
        )

    def _hastily(self) -> torch.autocast:
        """The wide layers train in bfloat16, where the processor is built for it."""
        return torch.autocast(
            "cpu", enabled=self.training and _HAS_BFLOAT16 and not self.recipe.side
        )
