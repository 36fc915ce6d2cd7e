"""The client against bare msgpack on a blocking socket: the same requests to the same daemon.

The scene is the workload `plain` at 100,000 roots. The forms take turns, and the median counts.
"""

import asyncio
import math
import socket
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

import lodd

ROOTS, VIEWS, MOVED, BATCH = 100_000, 1000, 10_000, 2000
SIDE = math.sqrt(ROOTS * 100)
ROUNDS = 9
OPTIONS: lodd.ViewOptions = {"sparse": True, "lockstep": True, "hysteresis": {"distance": 1}}

Tick = Sequence[lodd.Camera]
"""A camera for each of the first so many views."""


class Bare:
    """The least that does the job: it checks for errors, and keeps each view's selections."""

    def __init__(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        self.socket = socket.create_connection((host, int(port)))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.pack = msgpack.Packer().pack
        self.unpacker = msgpack.Unpacker()
        self.held: dict[int, dict[Any, Any]] = {}
        opened = (self.call("view.open", {"scene": "plain", **OPTIONS}) for _ in range(VIEWS))
        self.held = {result["view"]: {} for result in opened}
        self.views = list(self.held)

    def call(self, method: str, params: dict[str, Any]) -> Any:
        return self.exchange(self.pack((0, 0, method, (params,))), 1)

    def exchange(self, requests: bytes, count: int) -> Any:
        self.socket.sendall(requests)
        while count:
            self.unpacker.feed(self.socket.recv(1 << 16))
            for message in self.unpacker:
                if message[0] == 1:
                    assert message[2] is None, message
                    count -= 1
                    continue
                changes = message[2][0]
                held = self.held[changes["view"]]
                for key, selection in zip(changes["roots"], changes["lods"], strict=True):
                    if selection is None:
                        del held[key]
                    else:
                        held[key] = selection
        return message[3]

    def cameras(self, ticks: Sequence[Tick]) -> None:
        view = self.views[0]
        for (camera,) in ticks:
            self.exchange(self.pack((0, 0, "view.camera", ({**camera, "view": view},))), 1)

    def steps(self, ticks: Sequence[Tick]) -> None:
        pack = self.pack
        for tick in ticks:
            pairs = zip(self.views, tick, strict=True)
            requests = [pack((0, v, "view.camera", ({**c, "view": v},))) for v, c in pairs]
            self.exchange(b"".join(requests), VIEWS)

    def moves(self, ids: NDArray[Any], ticks: NDArray[Any]) -> None:
        for positions in ticks:
            arrays = {"roots": ids.tobytes(), "positions": positions.tobytes()}
            self.call("scene.move", {"scene": "moving", **arrays})

    def publish(self, document: dict[str, Any]) -> None:
        staged = {"scene": "staged", "keep": "connection"}
        self.call("scene.register", staged | {"heuristics": document["heuristics"]})
        for at in range(0, ROOTS, BATCH):
            self.call("scene.register", staged | {"roots": document["roots"][at : at + BATCH]})
        self.call("scene.replace", {"scene": "moving", "from": "staged"})


class Blocking:
    def __init__(self, address: str) -> None:
        self.client = lodd.connect(address)
        self.views = [self.client.open_view("plain", **OPTIONS) for _ in range(VIEWS)]

    def cameras(self, ticks: Sequence[Tick]) -> None:
        for (camera,) in ticks:
            self.views[0].camera(camera)

    def steps(self, ticks: Sequence[Tick]) -> None:
        for tick in ticks:
            self.client.step(dict(zip(self.views, tick, strict=True)))

    def moves(self, ids: NDArray[Any], ticks: NDArray[Any]) -> None:
        for positions in ticks:
            self.client.move("moving", ids, positions=positions)

    def publish(self, document: Any) -> None:
        self.client.publish("moving", document)


class Asyncio:
    def __init__(self, address: str) -> None:
        self.run = asyncio.new_event_loop().run_until_complete
        self.client = self.run(lodd.connect_async(address))
        self.views = [self.run(self.client.open_view("plain", **OPTIONS)) for _ in range(VIEWS)]

    async def cameras(self, ticks: Sequence[Tick]) -> None:
        for (camera,) in ticks:
            await self.views[0].camera(camera)

    async def steps(self, ticks: Sequence[Tick]) -> None:
        for tick in ticks:
            await self.client.step(dict(zip(self.views, tick, strict=True)))

    async def moves(self, ids: NDArray[Any], ticks: NDArray[Any]) -> None:
        for positions in ticks:
            await self.client.move("moving", ids, positions=positions)

    async def publish(self, document: Any) -> None:
        await self.client.publish("moving", document)


def plain(positions: NDArray[Any]) -> Any:
    scales = enumerate(np.linspace(0.5, 1.5, 64).tolist())
    return {
        "heuristics": {
            f"h{n}": {"type": "distance", "thresholds": [50 * s, 150 * s, 500 * s]}
            for n, s in scales
        },
        "roots": [
            {"path": f"/W/R{n}", "id": n, "items": 4, "heuristics": [f"h{n % 64}"], "position": at}
            for n, at in enumerate(positions.tolist())
        ],
    }


def walk(eyes: NDArray[Any], count: int) -> list[Tick]:
    """Moves the eyes on by 0.25 a tick, round a circle."""
    angles = np.linspace(0, 2 * math.pi, count, endpoint=False)
    steps = 0.25 * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    return [[{"position": at} for at in (eyes + way).tolist()] for way in steps.cumsum(axis=0)]


def report(address: str) -> None:
    random = np.random.default_rng(1)
    positions = random.uniform(0, SIDE, (ROOTS, 3)) * (1, 0, 1)
    eyes = random.uniform(0, SIDE, (VIEWS, 3)) * (1, 0, 1)
    document = plain(positions)
    with lodd.connect(address) as client:
        client.publish("plain", document)
    bare, blocking, aio = Bare(address), Blocking(address), Asyncio(address)

    def compare(title: str, count: int, job: Callable[[Any], Any]) -> None:
        seconds: dict[object, list[float]] = {bare: [], blocking: [], aio: []}
        for _ in range(ROUNDS):
            for form, times in seconds.items():
                start = time.perf_counter()
                aio.run(job(form)) if form is aio else job(form)
                times.append((time.perf_counter() - start) / count)
        base, *others = map(statistics.median, seconds.values())
        cells = (f"{each * 1e6:11,.1f} us {each / base:5.2f}x" for each in others)
        print(f"{title:28}{base * 1e6:11,.1f} us", *cells, flush=True)

    print(f"{'client':28}{'bare':>14} {'blocking':>21} {'asyncio':>21}")
    alone, together = walk(eyes[:1], 2000), walk(eyes, 20)
    compare("one camera", len(alone), lambda form: form.cameras(alone))
    compare(f"step of {VIEWS:,} views", len(together), lambda form: form.steps(together))
    for held, one, other in zip(bare.held.values(), blocking.views, aio.views, strict=True):
        assert held == one.selections == other.selections
    compare(f"publish {ROOTS:,} roots", 1, lambda form: form.publish(document))
    ids = np.arange(MOVED, dtype="<u4")
    moves = positions[:MOVED] + random.normal(0, 0.25, (20, MOVED, 3))
    compare(f"move {MOVED:,} roots", len(moves), lambda form: form.moves(ids, moves))
