"""Reaches the real lodd over HTTP and WebSocket, with stock libraries."""

import contextlib
import http.client

import websocket
from harness import TIMEOUT, Client, open_socket

HTTP = ("--http", "127.0.0.1:0")


def open_stream(daemon, tls=None, receive_buffer=None, timeout=TIMEOUT):
    sock = open_socket(daemon.http, receive_buffer)
    sock.settimeout(timeout)
    return tls.wrap_socket(sock, server_hostname="localhost") if tls else sock


def fetch(daemon, path, method="GET", tls=None, timeout=TIMEOUT, **headers):
    """The response, with its body in `text`."""
    with contextlib.closing(http.client.HTTPConnection("localhost")) as connection:
        connection.sock = open_stream(daemon, tls, timeout=timeout)
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


def metrics(daemon, **headers):
    """By name, with any labels as they are written."""
    lines = fetch(daemon, "/metrics", **headers).text.removesuffix("\n").split("\n")
    return {name: float(value) for name, value in (x.rsplit(" ", 1) for x in lines if x[0] != "#")}


class Frames:
    """A WebSocket as the byte stream that it carries. `status` is that of its close frame."""

    def __init__(self, ws):
        self.ws = ws
        self.status = None

    def sendall(self, data):
        self.ws.send_binary(data)

    def recv(self, _size):
        try:
            opcode, data = self.ws.recv_data()
        except websocket.WebSocketConnectionClosedException:
            return b""
        if opcode == websocket.ABNF.OPCODE_CLOSE:
            self.status = int.from_bytes(data[:2], "big")
            return b""
        assert opcode == websocket.ABNF.OPCODE_BINARY
        return data

    def close(self):
        self.ws.shutdown()


def connect(daemon, path="/ws", origin=None, host=None, **stream):
    """A Client over WebSocket. A refusal is a WebSocketBadStatusException."""
    ws = websocket.create_connection(
        f"ws://localhost{path}",
        socket=open_stream(daemon, **stream),
        origin=origin,
        suppress_origin=origin is None,
        host=host,
    )
    daemon.clients.append(Client(Frames(ws)))
    return daemon.clients[-1]


def upgrade_status(daemon, **options):
    try:
        connect(daemon, **options).call("hello", protocol=1)
    except websocket.WebSocketBadStatusException as refusal:
        return refusal.status_code
    return 101


def token_config(folder, **roles):
    """For lodd.yaml. Each role's name leads to its secret."""
    for role, secret in roles.items():
        (folder / role).touch(0o600)
        (folder / role).write_text(secret)
    return [{"name": role, "role": role, "file": folder / role} for role in roles]
