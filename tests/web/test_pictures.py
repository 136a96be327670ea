import cv2
import numpy as np

from streamer.messages.graphics import Truth
from streamer.messages.steering import HeadView
from streamer.messages.vision import Preview
from streamer.simulation import match


async def picture(service, path):
    status, body = await service.get(f"/pictures/{path}")
    assert status == 200
    return cv2.imdecode(np.frombuffer(body, np.uint8), cv2.IMREAD_COLOR).astype(int)


async def test_the_mask_tints_only_the_foreground(service):
    mask = np.zeros((18, 32), np.uint8)
    mask[:, 16:] = 255
    parts = memoryview(bytes([128]) * (64 * 36 * 3 // 2)), mask.reshape(-1).data
    sizes = {"frame_width": 640, "frame_height": 360, "mask_width": 32, "mask_height": 18}
    await service.hear(Preview(time=0, source="main", width=64, height=36, parts=parts, **sizes))
    change = np.abs(await picture(service, "mask/main") - await picture(service, "camera/main"))
    assert change[:, :24].max() < 5 and change[:, 40:, 2].min() > 40
    assert (await service.get("/pictures/camera/other"))[0] == 404


async def test_a_simulated_head_sees_the_player_that_it_points_at(service):
    view = HeadView(
        time=0, head="left", position=(-26, -0.9, 6), pan=0, tilt=-19, field=12, moving=False
    )
    await service.hear(view)
    assert (await service.get("/pictures/head/left"))[0] == 404
    messages = match.messages(size=None, truth=True)
    await service.hear(next(message for message in messages if isinstance(message, Truth)))
    blue, _, red = (await picture(service, "head/left"))[135, 240]
    assert red > blue + 100
