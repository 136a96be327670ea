"""CURVE keys: one pair for the service, and a list of the clients that it admits."""

import re
import shutil
from pathlib import Path

import zmq
import zmq.auth

from streamer.errors import StreamerError

SERVICE = "service"
ALLOWED = "allowed"


def make_keys(folder: Path, clients: list[str]) -> list[Path]:
    """Make the pairs that the folder lacks, admit them, and return their secret files."""
    for name in clients:
        if not re.fullmatch(r"\w[\w-]*", name):
            raise StreamerError(f"{name!r} cannot name a key: use letters, digits, - and _")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / ALLOWED).mkdir(exist_ok=True)
    made = []
    for name in (SERVICE, *clients):
        secret = folder / f"{name}.key_secret"
        if not secret.exists():
            secret.touch(mode=0o600)
            public, _ = zmq.auth.create_certificates(folder, name)
            shutil.copy(public, folder / ALLOWED)
            made.append(secret)
    return made


def use_keys(socket: zmq.Socket, folder: Path, listening: bool) -> None:
    """Our own processes and commands connect with the service's pair."""
    try:
        public, secret = zmq.auth.load_certificate(folder / f"{SERVICE}.key_secret")
    except (OSError, ValueError) as error:
        raise StreamerError(f"{folder} has no service key: run `streamer keys {folder}`") from error
    socket.curve_publickey, socket.curve_secretkey = public, secret or b""
    if listening:
        socket.curve_server = True
    else:
        socket.curve_serverkey = public


def admit_allowed(context: zmq.Context, folder: Path) -> None:
    """Without this, CURVE admits anyone who knows the service's public key."""
    from zmq.auth.thread import ThreadAuthenticator

    authenticator = ThreadAuthenticator(context)
    authenticator.start()
    authenticator.configure_curve("*", folder / ALLOWED)
