"""The training loop, with its checkpoint."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from streamer.errors import StreamerError
from streamer.forecast import picture
from streamer.forecast.shots import OUTCOME, Floats
from trainers.forecast import losses
from trainers.forecast.batches import BOUNCE_STAGE, Batches
from trainers.forecast.gan import Discriminator
from trainers.forecast.network import Network

CHECKPOINT_VERSION = 1
_WARM_UP = 0.03
# With only a few matches, batches shrink so that an epoch still takes some steps.
_FEWEST_STEPS, _SMALLEST_BATCH = 10, 64


def _is_wide(weight: torch.Tensor) -> bool:
    return weight.ndim == 2 and min(weight.shape) > 100


@dataclass
class Training:
    """One run over the rows `chosen`. The other rows only fill the memories."""

    batches: Batches
    chosen: np.ndarray
    epochs: int
    rate: float
    checkpoint: Path
    judge: Discriminator | None = None
    # Habits from before the data begins.
    careers: dict[str, Floats] = field(default_factory=dict)
    # Whether the network has learnt enough for its memories to mean something.
    trained: bool = False
    # A digest of the model that is being fine-tuned.
    origin: str = ""

    def __post_init__(self) -> None:
        self.network: Network = self.batches.network
        self.recipe = self.network.recipe
        self.optimisers = self._optimisers()

    def run(self, title: str) -> None:
        """Resumes from the checkpoint, if there is one."""
        console = Console(stderr=True)
        first = self._resume()
        for epoch in range(first, self.epochs):
            random = np.random.default_rng([self.recipe.seed, epoch])
            torch.manual_seed(self.recipe.seed * 1000 + epoch)
            due = epoch == first or (epoch - 1) % self.recipe.refresh == 0
            if due and (epoch or self.trained):
                self.batches.remember(self.careers, random)
            name = f"{title}, epoch {epoch + 1} of {self.epochs}"
            steps = list(enumerate(self._draw(random)))
            total = 0.0
            for n, (rows, stages) in track(steps, name, console=console, transient=True):
                self._set_rate((epoch + (n + 1) / len(steps)) / self.epochs)
                total += self.step(rows, stages, random)
            console.print(f"{name}: loss {total / len(steps):.4f}", markup=False)
            self._save(epoch + 1)

    def step(self, rows: np.ndarray, stages: np.ndarray, random: np.random.Generator) -> float:
        self.network.train()
        turned, known = self.batches.shots.rows[rows], self.batches.thinned(rows, stages, random)
        # A rally that disagrees with its record has true flights, but a doubtful ending.
        turned[~self.batches.shots.trusted[rows], OUTCOME] = np.nan
        inputs = self.batches.inputs(rows, known, random)
        prediction = self.network(inputs)
        truth = losses.targets(turned, known, inputs["features"].numpy())
        loss = supervised = losses.supervised(prediction, truth)
        if (drawn := prediction.picture) is not None:
            real = torch.from_numpy(picture.reply(turned, self.recipe.side))
            loss = loss + losses.reconstruction(drawn, real)
            if self.judge:
                classes = truth.outcome if self.recipe.class_head else truth.outcome * 0 - 1
                judged = losses.discriminator(self.judge, inputs, real, drawn, classes)
                self._descend(judged, self.judge, self.optimisers[-1:])
                loss = loss + losses.generator(self.judge, inputs, drawn, classes)
        self._descend(loss, self.network, self.optimisers[: -1 if self.judge else None])
        return supervised.item()

    def _descend(
        self, loss: torch.Tensor, module: torch.nn.Module, optimisers: list[torch.optim.Optimizer]
    ) -> None:
        weights = [weight for weight in module.parameters() if weight.requires_grad]
        module.zero_grad()
        loss.backward(inputs=weights)
        torch.nn.utils.clip_grad_norm_(weights, 2.0)
        for optimiser in optimisers:
            optimiser.step()

    def _draw(self, random: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
        rows = random.permutation(self.chosen)
        stages = self.batches.draw_stages(len(rows), random)
        # A ball that was never answered teaches only where it will land.
        useful = self.batches.shots.answered[rows] | (stages < BOUNCE_STAGE)
        few = min(_FEWEST_STEPS, useful.sum() // _SMALLEST_BATCH)
        count = max(1, few, useful.sum() // self.recipe.batch)
        return list(zip(*(np.array_split(a[useful], count) for a in (rows, stages)), strict=True))

    def _optimisers(self) -> list[torch.optim.Optimizer]:
        if self.recipe.side:
            modules: list[torch.nn.Module] = (
                [self.network, self.judge] if self.judge else [self.network]
            )
            return [
                torch.optim.Adam(m.parameters(), betas=(0.5, 0.999), fused=True) for m in modules
            ]
        # Muon's orthogonal steps train the wide layers in a fraction of Adam's epochs.
        weights = list(self.network.parameters())
        wide = [weight for weight in weights if _is_wide(weight)]
        rest = [weight for weight in weights if not _is_wide(weight)]
        optimisers = [torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.05, fused=True)]
        if wide:
            muon = torch.optim.Muon(
                wide, weight_decay=self.recipe.weight_decay, adjust_lr_fn="match_rms_adamw"
            )
            optimisers.append(muon)
        return optimisers

    def _set_rate(self, progress: float) -> None:
        if self.recipe.side:
            # The paper's schedule: a tenth of the rate after the first third.
            share = 1.0 if progress <= 1 / 3 else 0.1
        else:
            share = min(progress / _WARM_UP, 1.01 - progress)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = self.rate * share

    def _parts(self) -> list:
        return [self.network, *self.optimisers, *([self.judge] if self.judge else [])]

    def _identity(self) -> list:
        recipe = msgspec.structs.asdict(self.recipe)
        data = self.batches.shots.fingerprint(), len(self.chosen)
        return [CHECKPOINT_VERSION, recipe, *data, self.origin]

    def _save(self, epoch: int) -> None:
        states = [part.state_dict() for part in self._parts()]
        partial = self.checkpoint.with_suffix(".part")
        torch.save({"identity": self._identity(), "epoch": epoch, "states": states}, partial)
        partial.replace(self.checkpoint)

    def _resume(self) -> int:
        if not self.checkpoint.exists():
            return 0
        try:
            saved = torch.load(self.checkpoint, weights_only=True)
            identity = saved["identity"]
        except Exception as error:  # A damaged file can raise almost anything.
            raise StreamerError(
                f"{self.checkpoint} is damaged: delete it to start afresh"
            ) from error
        if identity != self._identity():
            raise StreamerError(
                f"{self.checkpoint} is from other data or settings: delete it, or use another --out"
            )
        for part, state in zip(self._parts(), saved["states"], strict=True):
            part.load_state_dict(state)
        Console(stderr=True).print(f"Resuming after epoch {saved['epoch']}")
        return saved["epoch"]
