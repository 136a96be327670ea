import stat

import zmq
import zmq.auth

from tools.court import Court, streamer, until


def test_curve_admits_the_listed_keys_only(tmp_path, rallies):
    keys = tmp_path / "keys"
    streamer("keys", keys, "graphics")
    assert {stat.S_IMODE(path.stat().st_mode) for path in keys.glob("*_secret")} == {0o600}
    service, _ = zmq.auth.load_certificate(keys / "service.key")

    def login(public, secret):
        return {"curve_publickey": public, "curve_secretkey": secret, "curve_serverkey": service}

    with Court(tmp_path, zeromq='keys = "keys"') as court, zmq.Context() as context:
        court.start()
        strangers = []
        for options in ({}, login(*zmq.curve_keypair())):
            for kind, address in ((zmq.SUB, court.outputs), (zmq.XPUB, court.inputs)):
                strangers.append(socket := context.socket(kind))
                for name, value in (
                    options | ({"subscribe": b""} if kind == zmq.SUB else {})
                ).items():
                    setattr(socket, name, value)
                socket.connect(address)
        court.listen("forecast", **login(*zmq.auth.load_certificate(keys / "graphics.key_secret")))
        assert court.replay(rallies, "--speed", "max").wait() == 0
        until(lambda: court.heard["forecast"])
        heard = [socket.poll(0) for socket in strangers]
        context.destroy(linger=0)
        assert heard == [0] * 4
