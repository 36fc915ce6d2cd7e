"""A client for lodd, the level-of-detail decision daemon.

with lodd.connect() as client:
    client.publish("city", document)
    view = client.open_view("city", hysteresis={"distance": 1})
    changes = view.camera({"position": (0, 2, 30)})
"""

from ._address import DEFAULT_ADDRESS
from ._feeds import Changes, Edits, Evaluation
from .aio import AsyncClient, AsyncFollower, AsyncView, connect_async
from .blocking import Client, Follower, View, connect
from .errors import ConnectionLost, LodError, RequestError, ViewClosed
from .shapes import Asset, Camera, Document, Eye, Heuristic, Key, Lens, Root, Selection, ViewOptions

__all__ = [
    "DEFAULT_ADDRESS",
    "Asset",
    "AsyncClient",
    "AsyncFollower",
    "AsyncView",
    "Camera",
    "Changes",
    "Client",
    "ConnectionLost",
    "Document",
    "Edits",
    "Evaluation",
    "Eye",
    "Follower",
    "Heuristic",
    "Key",
    "Lens",
    "LodError",
    "RequestError",
    "Root",
    "Selection",
    "View",
    "ViewClosed",
    "ViewOptions",
    "connect",
    "connect_async",
]
