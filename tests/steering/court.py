"""Steering wired by VISCA bytes to simulated heads, in simulated time."""

from msgspec import msgpack
from msgspec.structs import replace

from streamer.messages.forecast import Forecast, Outcome, Spot
from streamer.messages.steering import Drive, HeadCommand
from streamer.messages.system import Tick
from streamer.messages.vision import Person, Track
from streamer.simulation.head.mechanics import Mechanics
from streamer.simulation.head.visca import ViscaCamera
from streamer.steering.director import AIM_HEIGHT
from streamer.steering.drivers.link import STOP
from streamer.steering.drivers.visca_session import ViscaSession
from streamer.steering.geometry import sight
from streamer.steering.processor import Steering
from streamer.steering.profiles import profile_of
from streamer.steering.settings import GANTRY, HeadSettings, SteeringSettings

HEAD = HeadSettings(name="a", protocol="visca", simulated=True, role="end", subject="far")
STEP = 0.01


def aim_at(x, y):
    return sight(GANTRY, x, y, AIM_HEIGHT)


def track(time, far=None, near=None, others=()):
    places = {"near": near, "far": far}
    players = [Person(side=side, x=at[0], y=at[1]) for side, at in places.items() if at]
    company = [Person(side="far", x=x, y=y) for x, y in others]
    return Track(time=time, frame=0, players=players, others=company)


def forecast(time, y, eta=1.0, side="far", sigma=0.15, strike=2):
    x = 12.0 if side == "far" else -12.0
    spot = Spot(x=x, y=y, z=1.0, eta=eta, sigma_x=0.5, sigma_y=sigma, sigma_eta=0.05)
    return Forecast(
        time=time,
        match="m",
        point="p",
        strike=strike,
        stage="net",
        player=side,
        side=side,
        contact=spot,
        landing=replace(spot, x=0.7 * x, z=0.0, eta=eta / 2),
        outcome=Outcome(0.1, 0.1, 0.8),
        heatmap=[[1 / 168] * 12 for _ in range(14)],
    )


class Court:
    def __init__(self, true_delay=None, **settings):
        head = replace(HEAD, **settings)
        profile = profile_of(head)
        self.steering = Steering(SteeringSettings(), [head])
        self.motors = Mechanics(profile, true_delay or head.delay, head.acceleration)
        self.camera = ViscaCamera(self.motors, header=True)
        self.session = ViscaSession(head.name, profile, header=True)
        self.session.want(STOP)
        self.steps, self.last_tick = 0, -1.0
        self.outputs, self.poses = [], []
        self.unread, self.stalled_until = [], 0.0

    @property
    def now(self):
        return self.steps * STEP

    @property
    def pose(self):
        return self.motors.pose(self.now)

    def send(self, message):
        outputs = list(self.steering.handle(message))
        for output in outputs:
            # Outputs cross processes, so they must pass their own bounds.
            msgpack.decode(msgpack.encode(output), type=type(output))
            if isinstance(output, Drive):
                self.session.want((output.pan, output.tilt, output.zoom))
        self.outputs += outputs
        return outputs

    def command(self, **fields):
        return self.send(HeadCommand(time=self.now, **fields))

    def run(self, seconds, tracks=None):
        """`tracks` makes the track for a time. Returns the poses passed through."""
        start = len(self.poses)
        for _ in range(round(seconds / STEP)):
            self.steps += 1
            if tracks and self.steps % 4 == 0:
                self.send(tracks(self.now))
            if self.now >= self.last_tick + self.steering.tick_period() - 1e-9:
                self.last_tick = self.now
                self.send(Tick(time=self.now))
            self.unread += self.session.outgoing(self.now)
            while self.unread and self.now >= self.stalled_until:
                for reply in self.camera.receive(self.unread.pop(0), self.now):
                    if state := self.session.receive(reply, self.now):
                        self.send(state)
            self.poses.append(self.pose)
        return self.poses[start:]

    def of(self, kind):
        return [output for output in self.outputs if isinstance(output, kind)]


def standing(x, y):
    return lambda time: track(time, far=(x, y))
