"""A network to and from its ONNX file."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from streamer.errors import StreamerError
from streamer.forecast import habits
from streamer.forecast.features import FEATURES
from streamer.forecast.model import CAREERS, CELL, SLOTS
from streamer.forecast.shots import Floats
from trainers.export import export_onnx
from trainers.forecast.network import Network

MEANINGS = {
    "features": "the incoming shot, the rally and the score (streamer.forecast.features)",
    "picture": "the perception image (streamer.forecast.picture)",
    "opponent": "the opponent's place in settings.players, from 1; 0 if unknown",
    "nodes": "the top levels of the player's tree: h, u and the newest shot's number",
    "habits": "mean surprises of the player and the opponent (streamer.forecast.habits)",
    "slots": "the semantic memory",
}
_PREFIX = "network."


class _Served(nn.Module):
    """`summary` is the outcome's three probabilities, the spots, and their log spreads."""

    def __init__(self, network: Network, names: list[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        said = self.network(dict(zip(self.names, tensors, strict=True)))
        summary = torch.cat([said.outcome.softmax(1), said.spots, said.spreads], 1)
        outputs = [said.heat.softmax(1), summary, said.state, said.expected]
        semantic = self.network.semantic
        return [*outputs, semantic.writer(said.recalled)] if semantic else outputs


def blank_inputs(network: Network) -> dict[str, Tensor]:
    recipe, inputs = network.recipe, {"features": torch.zeros(2, FEATURES)}
    if recipe.side:
        inputs["picture"] = torch.zeros(2, 3, recipe.side, recipe.side)
        inputs["opponent"] = torch.zeros(2, dtype=torch.int64)
    if recipe.episodic:
        inputs["nodes"] = torch.zeros(2, 2**recipe.levels - 1, 2 * recipe.state + 1)
    if recipe.episodic and not recipe.side:
        inputs["habits"] = torch.zeros(2, habits.READ_WIDTH)
    if recipe.semantic:
        inputs["slots"] = torch.zeros(2, recipe.slots, recipe.state)
    return inputs


def write(network: Network, path: Path, careers: list[Floats]) -> dict[str, str]:
    """Returns the inputs' meanings, for the card."""
    inputs = blank_inputs(network)
    outputs = ["heat", "summary", "state", "expected"] + ["note"] * network.recipe.semantic
    axes = {name: {0: "shots"} for name in (*inputs, *outputs)}
    export_onnx(_Served(network, list(inputs)), inputs, outputs, path, axes)
    weights = network.state_dict()
    arrays = {name: weights[name].numpy() for name in (*CELL, SLOTS) if name in weights}
    if "habits" in inputs and careers:
        arrays[CAREERS] = np.array(careers, np.float16)
    model = onnx.load(path)
    for name, array in arrays.items():
        tensor = onnx.numpy_helper.from_array(array, name)
        model.graph.initializer.append(tensor)
        model.graph.output.append(
            onnx.helper.make_tensor_value_info(name, tensor.data_type, array.shape)
        )
    onnx.save(model, path)
    return {name: MEANINGS[name] for name in inputs}


def read_weights(network: Network, path: Path) -> None:
    """Start from an exported network of the same recipe."""
    arrays = {
        tensor.name.removeprefix(_PREFIX): onnx.numpy_helper.to_array(tensor)
        for tensor in onnx.load(path).graph.initializer
    }
    for name, weight in network.named_parameters():
        if name not in arrays or arrays[name].shape != weight.shape:
            raise StreamerError(
                f"{path} is not a live model of this recipe: it has no {name} to fit"
            )
        weight.data = torch.tensor(arrays[name])
