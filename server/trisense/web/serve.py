"""Runs the application on Granian."""

import ipaddress
import socket
from functools import partial
from pathlib import Path

from flask import Flask
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from trisense.release import Release
from trisense.web.app import create_app
from trisense_schema.errors import TrisenseError


def free_address(host: str, port: int) -> str:
    """The host's IP address. Granian would share a port with another Granian without a word."""
    try:
        choices = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(choices, key=lambda choice: choice[0] != socket.AF_INET)
        socket.create_server(address, family=family).close()
    except OSError as error:
        raise TrisenseError(
            f"Cannot listen on {host} port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    return str(address[0])


def serve(release: Path, host: str, address: str, port: int, workers: int) -> None:
    trusted = None
    if ipaddress.ip_address(address).is_loopback:
        trusted = ["localhost", "127.0.0.1", "[::1]", address, host]
    server = Granian(
        "trisense",
        address,
        port,
        interface=Interfaces.WSGI,
        workers=workers,
        blocking_threads=4,
        log_level=LogLevels.warning,
        log_access=False,  # URLs hold patients' variants.
        respawn_failed_workers=True,
        workers_kill_timeout=5,
    )
    server.serve(target_loader=partial(_load, release, trusted), wrap_loader=False)


def _load(release: Path, trusted_hosts: list[str] | None) -> Flask:
    return create_app(Release(release), trusted_hosts)
