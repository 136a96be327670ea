"""From a table of shots to model files: train, adapt to players, score and export."""

import copy
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
import torch

from streamer.errors import StreamerError
from streamer.forecast import shots as col
from streamer.forecast.model import INTERFACE, Design, Model
from streamer.forecast.shots import Floats
from streamer.inference import Card, read_card, write_card
from trainers.forecast import export, scoring
from trainers.forecast.batches import BOUNCE_STAGE, Batches
from trainers.forecast.data import OWN, Shots
from trainers.forecast.gan import Discriminator
from trainers.forecast.network import Network
from trainers.forecast.recipes import Recipe
from trainers.forecast.training import Training

CREDIT = (
    "CourtVision ball tracking ({}), from github.com/ryurko/hawkeye, collected from Infosys "
    "CourtVision. The publisher states no terms."
)
FEWEST_REPLIES = 20
# A trained network is moved gently, whether towards one player or towards new data.
_GENTLY = 0.1
# Of the players, only those with most shots get a network of their own.
_MOST_ADAPTED = 8


@dataclass
class Fit:
    recipe: Recipe
    shots: Shots
    # Shots that are scored and never trained on. They come last.
    held_out: np.ndarray
    folder: Path
    start: Model | None = None
    simulated: bool = False
    careers: dict[str, Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        training = self.shots[~self.held_out]
        self.fixed = scoring.fixed_heat(training)
        if self.recipe.players:
            kept = np.isin(self.shots.player, training.busiest(self.recipe.players))
            self.shots, self.held_out = self.shots[kept], self.held_out[kept]
        if self.recipe.side:
            self.shots, self.held_out = (
                self.shots[self.shots.answered],
                self.held_out[self.shots.answered],
            )
        self.training = self.shots[~self.held_out]
        if (self.training.trusted & self.training.answered).sum() < FEWEST_REPLIES:
            raise StreamerError(f"training needs at least {FEWEST_REPLIES} replies")
        if self.start:
            known = ((name, self.start.career(name)) for name in self.start.design.players)
            self.careers = {name: career for name, career in known if career is not None}
        names = {*self.training.player.tolist(), *self.training.opponent.tolist(), *self.careers}
        self.players = sorted(names - {""})

    def run(self) -> Card:
        """Writes forecast.onnx, its card, and a copy of each for every adapted player."""
        self.folder.mkdir(parents=True, exist_ok=True)
        recipe = self.recipe
        torch.manual_seed(recipe.seed)
        network = Network(recipe, len(self.players))
        judge = Discriminator(recipe) if recipe.adversarial else None
        if self.start:
            export.read_weights(network, self.start.path)
        rate = recipe.rate * (_GENTLY if self.start else 1)
        self._train("forecast", network, judge, self.training, recipe.epochs, rate)
        scored = self.held_out & scoring.is_scored(self.shots)
        answers, adapted = self._answer(network, scored), {}
        for n, player in enumerate(
            self.training.busiest(_MOST_ADAPTED * bool(recipe.adapt_epochs))
        ):
            own = copy.deepcopy(network)
            if own.semantic:
                own.semantic.requires_grad_(False)
            name, rate = f"forecast-player-{n + 1}", recipe.rate * _GENTLY
            self._train(
                name, own, copy.deepcopy(judge), self.training, recipe.adapt_epochs, rate, player
            )
            theirs = self.shots.player == player
            for whole, part in zip(answers, self._answer(own, scored & theirs), strict=True):
                whole[theirs[scored]] = part
            self._write(own, name, {}, {})
            adapted[player] = f"{name}.onnx"
        return self._write(network, "forecast", self._scores(self.shots[scored], answers), adapted)

    def _train(
        self,
        name: str,
        network: Network,
        judge: Discriminator | None,
        shots: Shots,
        epochs: int,
        rate: float,
        player: str | None = None,
    ) -> None:
        chosen = np.flatnonzero(shots.trusted & (shots.player == player if player else True))
        batches, checkpoint = Batches(network, shots, self.players), self.folder / f"{name}.pt"
        trained = bool(player or self.start)
        training = Training(batches, chosen, epochs, rate, checkpoint, judge, self.careers, trained)
        training.run(player or "All players")

    @torch.no_grad()
    def _answer(self, network: Network, chosen: np.ndarray) -> scoring.Answers:
        """Forecasts in time order, each from the memories as they stood before it."""
        batches, parts = Batches(network.eval(), self.shots, self.players), []
        if chosen.any():
            batches.remember(self.careers)
        for rows in torch.from_numpy(np.flatnonzero(chosen)).split(self.recipe.batch):
            at_net, at_bounce = (
                network(
                    batches.inputs(rows.numpy(), col.rewind(self.shots.rows[rows.numpy()], stage))
                )
                for stage in (BOUNCE_STAGE - 1, BOUNCE_STAGE)
            )
            heat, outcome = at_bounce.heat.softmax(1), at_bounce.outcome.softmax(1)
            parts.append((heat, outcome, at_net.spots[:, :2], at_bounce.spots[:, :2]))
        return scoring.Answers(*(torch.cat(column).numpy() for column in zip(*parts, strict=True)))

    def _scores(self, shots: Shots, answers: scoring.Answers) -> dict[str, object]:
        if not len(shots):
            return {"held_out": "nothing: see tools.evaluate forecast"}
        fixed = scoring.Answers(self.fixed[shots.rows[:, col.LEFT_HANDED].astype(int)])
        return {
            "held_out": ", ".join(shots.tournaments()),
            "replies": len(shots),
            "model": scoring.score(shots, answers, self.fixed),
            "intervals": scoring.intervals(shots, answers, self.fixed),
            "fixed_heat_map": scoring.score(shots, fixed, self.fixed),
        }

    def _write(
        self, network: Network, name: str, scores: dict[str, object], adapted: dict[str, str]
    ) -> Card:
        recipe, rows, path = self.recipe, self.training.rows, self.folder / f"{name}.onnx"
        batches = Batches(network, self.training, self.players)
        if not recipe.side:
            batches.remember(self.careers)
        careers = batches.snapshots.careers
        inputs = export.write(network, path, [careers[p] for p in self.players if careers])
        before = self.start.design if self.start else None
        lefties = self.training.player[rows[:, col.LEFT_HANDED] == 1].tolist()
        design = Design(
            interface=INTERFACE,
            **{key: getattr(recipe, key) for key in ("side", "state", "leaves", "levels")},
            episodic=recipe.episodic,
            semantic=recipe.semantic,
            speed=bool(before and before.speed) or not np.isnan(rows[:, col.SPEED]).all(),
            feet=bool(before and before.feet) or not np.isnan(rows[:, col.FEET : col.REPLY]).all(),
            players=self.players,
            left_handed=sorted({*lefties, *(before.left_handed if before else ())} - {""}),
            matches=sorted({*self.training.match.tolist(), *(before.matches if before else ())}),
            adapted=adapted,
        )
        tournaments = self.training.tournaments()
        data = (
            "The user's own recordings."
            if OWN in tournaments
            else CREDIT.format(", ".join(tournaments))
        )
        if self.start:
            data = f"{read_card(self.start.path, 'forecast').data} Fine-tuned on: {data}"
        settings = msgspec.to_builtins(design) | {"recipe": msgspec.to_builtins(recipe)}
        card = Card(
            task="forecast", inputs=inputs, data=data, simulated=self.simulated, scores=scores,
            settings=settings,
        )  # fmt: skip
        write_card(path, card)
        return card
