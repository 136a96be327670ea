"""From a table of shots to model files: train, adapt to players, score and export."""

import copy
from dataclasses import dataclass
from hashlib import sha256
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
    # For the card when nothing is held out: what the same recipe scored when something was.
    twin_scores: dict[str, object] | None = None

    def __post_init__(self) -> None:
        training = self.shots[~self.held_out]
        self.fixed = scoring.fixed_heat(training)
        # An image of the reply needs a reply.
        kept = self.shots.answered | (not self.recipe.side)
        if self.recipe.players:
            kept &= np.isin(self.shots.player, training.busiest(self.recipe.players))
        self.shots, self.held_out = self.shots[kept], self.held_out[kept]
        self.training = self.shots[~self.held_out]
        if self.training.answered.sum() < FEWEST_REPLIES:
            raise StreamerError(f"training needs at least {FEWEST_REPLIES} replies")
        self.careers: dict[str, Floats] = {}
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
        scored, earlier = self.held_out & scoring.is_scored(self.shots), {}
        if self.start:
            export.read_weights(network, self.start.path)
            before = self._scores(self.shots[scored], self._answer(network, scored))
            earlier = {"before_fine_tuning": before.get("model")}
        self._train("forecast", network, judge)
        answers = self._answer(network, scored)
        scores, adapted = self._scores(self.shots[scored], answers), {}
        players = self.training.busiest(_MOST_ADAPTED if recipe.adapt_epochs else 0)
        for n, player in enumerate(players, 1):
            own, name = copy.deepcopy(network), f"forecast-player-{n}"
            if own.semantic:
                own.semantic.requires_grad_(False)
            self._train(name, own, copy.deepcopy(judge), player)
            self.export(own, name, {}, {})
            adapted[player] = f"{name}.onnx"
            theirs = self.shots.player == player
            for whole, part in zip(answers, self._answer(own, scored & theirs), strict=True):
                if part is not None:
                    whole[theirs[scored]] = part
        if adapted and scored.any():
            scores = self._scores(self.shots[scored], answers) | {"unadapted": scores["model"]}
        return self.export(network, "forecast", scores | earlier, adapted)

    def _train(
        self, name: str, network: Network, judge: Discriminator | None, player: str | None = None
    ) -> None:
        recipe, shots, trained = self.recipe, self.training, bool(player or self.start)
        Training(
            Batches(network, shots, self.players),
            chosen=np.flatnonzero(shots.player == player) if player else np.arange(len(shots)),
            epochs=recipe.adapt_epochs if player else recipe.epochs,
            rate=recipe.rate * (_GENTLY if trained else 1),
            checkpoint=self.folder / f"{name}.pt",
            judge=judge,
            careers=self.careers,
            trained=trained,
            origin=sha256(self.start.path.read_bytes()).hexdigest() if self.start else "",
        ).run(player or "All players")

    @torch.no_grad()
    def _answer(self, network: Network, chosen: np.ndarray) -> scoring.Answers:
        """Forecasts in time order, each from the memories as they stood before it."""
        if not chosen.any():
            return scoring.Answers()
        batches, parts = Batches(network.eval(), self.shots, self.players), []
        batches.remember(self.careers)
        for rows in np.array_split(np.flatnonzero(chosen), chosen.sum() // self.recipe.batch + 1):
            at_net, at_bounce = (
                network(batches.inputs(rows, col.rewind(self.shots.rows[rows], stage)))
                for stage in (BOUNCE_STAGE - 1, BOUNCE_STAGE)
            )
            heat, outcome = at_bounce.heat.softmax(1), at_bounce.outcome.softmax(1)
            parts.append((heat, outcome, at_net.spots[:, :2], at_bounce.spots[:, :2]))
        return scoring.Answers(*(torch.cat(column).numpy() for column in zip(*parts, strict=True)))

    def _scores(self, shots: Shots, answers: scoring.Answers) -> dict[str, object]:
        if not len(shots):
            return {"held_out": "nothing", "same_recipe_with_a_hold_out": self.twin_scores}
        fixed = scoring.Answers(self.fixed[shots.rows[:, col.LEFT_HANDED].astype(int)])
        several = len(set(shots.match.tolist())) > 1
        return {
            "held_out": ", ".join(shots.tournaments()),
            "replies": len(shots),
            "model": scoring.score(shots, answers, self.fixed),
            "intervals": scoring.intervals(shots, answers, self.fixed) if several else None,
            "fixed_heat_map": scoring.score(shots, fixed, self.fixed),
        }

    def export(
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
        simulated = any(match.startswith("simulated-") for match in design.matches)
        if self.start:
            data = f"{read_card(self.start.path, 'forecast').data} Fine-tuned on: {data}"
        settings = msgspec.to_builtins(design) | {"recipe": msgspec.to_builtins(recipe)}
        card = Card(
            task="forecast", inputs=inputs, data=data, simulated=simulated, scores=scores,
            settings=settings,
        )  # fmt: skip
        write_card(path, card)
        return card
