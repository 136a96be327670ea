import json

import numpy as np
import pytest

from streamer.errors import StreamerError
from streamer.vision.strokes.key_postures import KeyPostures
from streamer.vision.strokes.shapes import KINDS, RATE, normalise
from streamer.vision.strokes.watcher import Handedness
from tests.sources.video.clips import write_video
from tests.vision.strokes.rally import CONTACTS, PLAYED, masks_at
from tests.vision.strokes.test_processor import kinds, silhouettes, spot
from trainers.postures import key_postures, validation
from trainers.postures.bodies import to_bytes
from trainers.postures.clips import Clip, load_clips
from trainers.postures.command import command
from trainers.postures.poses import load_public


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each stroke of the simulated point, filmed against a wall that is empty at first."""
    root = tmp_path_factory.mktemp("clips")
    for take, (kind, contact) in enumerate(zip(PLAYED, CONTACTS, strict=True)):
        frame = round(contact * 25)
        masks = [np.zeros((96, 96), np.uint8)] * 5 + list(masks_at(25)[frame - 20 : frame + 20])
        for name, flip in ((kind.title(), 1), (f"{kind}s - left", -1)):
            pictures = [
                np.dstack([np.kron(m[:, ::flip], np.ones((3, 3), np.uint8))] * 3) for m in masks
            ]
            (root / name).mkdir(exist_ok=True)
            for file in (f"{take}a.mp4", f"{take}b @1.0.mp4"):
                write_video(root / name / file, [60 + picture // 2 for picture in pictures])
    (root / PLAYED[0].title() / "broken.mp4").write_text("not a video")
    return root


def test_clips_are_read_mirrored_and_timed(folder, caplog):
    clips = [clip for clip in load_clips(folder) if clip.kind == "serve"]
    assert "broken.mp4" in caplog.text
    assert [clip.contact for clip in clips] == pytest.approx([1.0] * 4, abs=0.3)
    right, left = (clip.shapes[-10].astype(int) for clip in clips[::2])
    assert np.abs(right - left).sum() < np.abs(right - left[:, ::-1]).sum() / 2


def test_a_model_tuned_on_clips_is_used_by_both_methods(folder, tmp_path):
    command(folder, tmp_path, steps=20)
    card = json.loads((tmp_path / "postures.json").read_text())
    assert card["scores"]["balanced accuracy, held out"]["network"] == 1
    assert not card["simulated"]
    model = tmp_path / "postures.onnx"
    assert kinds(spot(silhouettes(), model=model)) == PLAYED
    assert set(kinds(spot(silhouettes(), model=model, method="key_postures"))) <= set(PLAYED)


def test_key_postures_learn_an_order():
    masks, random = masks_at(25), np.random.default_rng(0)
    shapes = to_bytes(np.array([normalise(mask) for mask in masks]))
    clip = Clip(np.arange(len(masks)) / 25, shapes, "serve", CONTACTS[0])
    model = KeyPostures(key_postures.fit([clip.variant(random) for _ in range(40)]))
    serve = clip.reel().shapes[: round((CONTACTS[0] + 1) * RATE)]
    assert validation.name_clip(model, serve, Handedness("right"))[1] == KINDS.index("serve")
    assert validation.name_clip(model, serve[::-1], Handedness("right"))[1] == validation.NONE


def test_clips_that_end_at_the_contact_still_give_finite_postures():
    masks, random = masks_at(25)[:38], np.random.default_rng(0)
    shapes = to_bytes(np.array([normalise(mask) for mask in masks]))
    clip = Clip(np.arange(len(masks)) / 25, shapes, "serve", CONTACTS[0])
    serve = key_postures.fit([clip.variant(random) for _ in range(10)]).strokes["serve"]
    assert np.isfinite([*np.ravel(serve.precisions), serve.threshold]).all()


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(StreamerError, match="forehand"):
        command(tmp_path, tmp_path / "out")


def test_the_public_data_teaches_a_held_out_video(data):
    clips, takes = load_public(data)
    assert len(clips) == 1350
    two_videos = [clip for clip in clips if clip.group in ("alcaraz", "dimitrov_thiem")][::2]
    scores = validation.hold_out_videos(two_videos, takes, steps=80)
    assert scores["network"]["kind"] > 0.6
