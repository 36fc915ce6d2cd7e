"""Where a daemon is, and how to talk to it."""

import contextlib
import ipaddress
import ssl
from typing import NamedTuple

DEFAULT_ADDRESS = "127.0.0.1:7461"


class Endpoint(NamedTuple):
    host: str  # the socket's path, where `port` is None
    port: int | None
    tls: ssl.SSLContext | None


def check_fit_for_token(endpoint: Endpoint) -> None:
    """ValueError if a token would cross a network in clear."""
    if endpoint.port is None or endpoint.tls is not None or endpoint.host.lower() == "localhost":
        return
    with contextlib.suppress(ValueError):  # any other name might lead anywhere
        if ipaddress.ip_address(endpoint.host).is_loopback:
            return
    raise ValueError(
        f"{endpoint.host}: a token is not sent in clear beyond this machine: use tls://"
    )


def split_addresses(addresses: str) -> list[str]:
    """Splits at commas. A path may have some, so `unix:` takes all that follows."""
    first, comma, rest = addresses.partition(",")
    return (
        [first, *split_addresses(rest)] if comma and not first.startswith("unix:") else [addresses]
    )


def parse_address(address: str, tls: ssl.SSLContext | None) -> Endpoint:
    """Reads HOST:PORT, [IPV6]:PORT, tls://HOST:PORT or unix:PATH. A context implies TLS."""
    if address.startswith("unix:"):
        if tls is not None:
            raise ValueError(f"{address}: TLS needs a host name to verify")
        return Endpoint(address.removeprefix("unix:"), None, None)

    host, _, port = address.removeprefix("tls://").rpartition(":")
    if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise ValueError(f"{address!r} is not HOST:PORT, tls://HOST:PORT or unix:PATH")
    if tls is None and address.startswith("tls://"):
        tls = ssl.create_default_context()
    return Endpoint(host.removeprefix("[").removesuffix("]"), int(port), tls)
