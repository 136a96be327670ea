"""Simple forecasters to beat. They get the same shots, mirrored for left-handers as ours are."""

from collections import defaultdict

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from torch import Tensor, nn

from streamer.forecast import heatmap
from streamer.forecast import shots as col
from streamer.forecast.features import LINE, SLOPE, features
from streamer.forecast.shots import Floats
from trainers.forecast.data import Shots
from trainers.forecast.losses import class_loss
from trainers.forecast.scoring import Answers, true_contacts

_EPOCHS, _BATCH, _RATE = 10, 512, 5e-3
_OUTPUTS = heatmap.CELLS + len(col.OUTCOMES)
# Running averages start from this many shots of the average player.
_PRIOR_SHOTS = 30


class Baselines:
    """Fitted on the rows `train`, to answer for the rows `test`."""

    def __init__(self, shots: Shots, train: np.ndarray, test: np.ndarray) -> None:
        self._rows, self._train, self._test = shots.rows, train, test
        self._cells = heatmap.landing_cells(shots.rows)
        self._outcomes = np.nan_to_num(shots.rows[:, col.OUTCOME], nan=-1).astype(np.int64)
        self._averages = running_averages(shots, train)

    def perceptron(self) -> Answers:
        """Three layers, on the last three shots and the running averages."""
        torch.manual_seed(0)
        inputs = self._standard()
        layers = nn.Linear(inputs.shape[1], 192), nn.ReLU(), nn.Linear(192, 128), nn.ReLU()
        return self._fit(nn.Sequential(*layers, _head(128)), inputs)

    def lstm(self) -> Answers:
        """Over the last three shots, with the context and the running averages."""
        torch.manual_seed(0)
        inputs = self._standard()
        return self._fit(_Recurrent(inputs.shape[1] - col.STRIKE), inputs)

    def boosting(self) -> Answers:
        """The outcome, and the contact point as an offset from the ball's straight line."""
        options = {"max_iter": 120, "learning_rate": 0.12, "max_bins": 127, "random_state": 0}
        contact, guesses = true_contacts(self._rows), []
        known = self._train & ~np.isnan(contact[:, 0])
        for stage in (1, 2):
            table, line = self._table(stage)
            x, y = (
                HistGradientBoostingRegressor(
                    loss="absolute_error", early_stopping=False, **options
                )
                .fit(table[known], target[known])
                .predict(table[self._test])
                for target in (contact[:, 0], contact[:, 1] - line)
            )
            guesses.append(np.column_stack([x, y + line[self._test]]))
        known = self._train & (self._outcomes >= 0)
        trees = HistGradientBoostingClassifier(l2_regularization=30, **options)
        trees.fit(table[known], self._outcomes[known])
        outcome = np.zeros((self._test.sum(), len(col.OUTCOMES)), np.float32)
        outcome[:, trees.classes_] = trees.predict_proba(table[self._test])
        return Answers(None, outcome, *guesses)

    def _table(self, stage: int) -> tuple[Floats, Floats]:
        """Raw columns, the incoming ball's line and the averages; and the line alone."""
        known = col.rewind(self._rows, stage)
        line = features(known)[:, [LINE, SLOPE]]
        table = np.column_stack([known[:, : col.FEET].clip(-20, 20), line, self._averages])
        table[:, np.isnan(table[self._train]).all(0)] = 0
        return table, line[:, 0]

    def _standard(self) -> Tensor:
        table = self._table(2)[0]
        seen = table[self._train]
        table = (table - np.nanmean(seen, 0)) / (np.nanstd(seen, 0) + 1e-3)
        strike = self._rows[:, [col.STRIKE]]
        flags = strike == [1, 2, 3], strike % 2, np.isnan(table[:, : col.STRIKE : 3])
        return torch.from_numpy(
            np.nan_to_num(np.hstack([table.clip(-5, 5), *flags], dtype=np.float32))
        )

    def _fit(self, network: nn.Module, inputs: Tensor) -> Answers:
        rows = torch.from_numpy(np.flatnonzero(self._train))
        cells, outcomes = torch.from_numpy(self._cells), torch.from_numpy(self._outcomes)
        batches = [b for _ in range(_EPOCHS) for b in rows[torch.randperm(len(rows))].split(_BATCH)]
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.25, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, len(batches))
        for batch in batches:
            heat, outcome = network(inputs[batch]).split(heatmap.CELLS, 1)
            optimiser.zero_grad()
            (class_loss(heat, cells[batch]) + class_loss(outcome, outcomes[batch])).backward()
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            heads = network(inputs[self._test]).split(heatmap.CELLS, 1)
        return Answers(*(logits.softmax(1).numpy() for logits in heads))


def _head(width: int) -> nn.Module:
    """Through a narrow layer, which scores better than a weight per cell."""
    return nn.Sequential(nn.Linear(width, 24), nn.Linear(24, _OUTPUTS))


class _Recurrent(nn.Module):
    def __init__(self, context: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(col.FLIGHT, 64, batch_first=True)
        self.head = nn.Sequential(nn.Linear(64 + context, 128), nn.ReLU(), _head(128))

    def forward(self, inputs: Tensor) -> Tensor:
        oldest_first = inputs[:, : col.STRIKE].reshape(-1, 3, col.FLIGHT).flip(1)
        return self.head(torch.cat([self.lstm(oldest_first)[0][:, -1], inputs[:, col.STRIKE :]], 1))


def running_averages(shots: Shots, train: np.ndarray) -> Floats:
    """Before each shot, the player's mean landing, contact and outcomes, on each wing."""
    reply, outcome = shots.rows[:, col.REPLY :].clip(-20, 20), shots.rows[:, [col.OUTCOME]]
    x, y = reply[:, col.BOUNCE], reply[:, col.BOUNCE + 1]
    ends = np.where(np.isnan(outcome), np.nan, outcome == [0, 1])
    values = np.column_stack([x, y, np.abs(y), reply[:, col.HIT], reply[:, col.HIT + 2], ends])
    values = np.hstack(
        [np.where(wing, values, np.nan) for wing in (reply[:, [1]] < 0, reply[:, [1]] >= 0)]
    )
    seen = ~np.isnan(values)
    values = np.nan_to_num(values)
    values = (values - values[train].sum(0) / np.maximum(seen[train].sum(0), 1)) * seen
    rows_of = defaultdict(list)
    for row, player in enumerate(shots.player.tolist()):
        rows_of[player].append(row)
    averages = np.zeros(values.shape, np.float32)
    for rows in rows_of.values():
        totals, counts = (a[rows].cumsum(0) - a[rows] for a in (values, seen))
        averages[rows] = totals / (counts + _PRIOR_SHOTS)
    return averages
