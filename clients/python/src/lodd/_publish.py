"""Publishing a scene of any size: batched under a staging name, then swapped in by one edit."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from ._scenes import replace
from ._session import Reply, Session, Steps
from .errors import RequestError
from .shapes import Document, Keep, Registered

# Small enough that the daemon's other clients barely notice an edit.
BATCH_ENTRIES = 2000
BATCH_BYTES = 1 << 20


class Batch(NamedTuple):
    section: str  # of the document
    first: int  # the place of its first entry there
    entries: list[bytes]


def publish(
    session: Session,
    scene: str,
    document: Document,
    *,
    keep: Keep | None = None,
    progress: Callable[[int], object] | None = None,
) -> Steps[Registered]:
    """Creates or replaces a whole scene. Viewers never see half of it, and an error leaves the old.

    The document's `roots` may be any iterable. `progress` is given the count of each batch of them.
    """
    if unknown := sorted(document.keys() - {"$schema", *Document.__annotations__}):
        raise RequestError(
            "bad_request", f'unknown key "{unknown[0]}" in the document', unknown[:1]
        )
    staging = f"{scene}~{secrets.token_hex(8)}"
    try:
        empty = {"scene": staging, "keep": "connection", "meta": document.get("meta") or {}}
        yield from session.request("scene.register", empty).wait()
        yield from _fill(session, staging, document, progress)
        return (yield from replace(session, scene, staging, keep=keep))
    except BaseException:
        if session.lost is None:
            session.request("scene.drop", {"scene": staging})
        raise


def _fill(
    session: Session, staging: str, document: Document, progress: Callable[[int], object] | None
) -> Steps[None]:
    # One batch stays in flight, so that the daemon works on it while the next is packed.
    earlier: tuple[Batch, Reply] | None = None
    for batch in _batches(session, document):
        reply = _send(session, staging, batch)
        if earlier is not None:
            yield from _confirm(*earlier, progress)
        earlier = batch, reply
    if earlier is not None:
        yield from _confirm(*earlier, progress)


def _batches(session: Session, document: Document) -> Iterator[Batch]:
    pack = session.packer.pack
    size = min(BATCH_BYTES, session.message_limit // 2)

    def pairs(section: Mapping[str, object] | None) -> Iterator[bytes]:
        return (pack(name) + pack(value) for name, value in (section or {}).items())

    # Each section comes after those that it may name.
    yield from _split("heuristics", pairs(document.get("heuristics")), size)
    yield from _split("assets", pairs(document.get("assets")), size)
    yield from _split("roots", map(pack, document.get("roots") or ()), size)
    yield from _split("overrides", pairs(document.get("overrides")), size)


def _split(section: str, entries: Iterable[bytes], size: int) -> Iterator[Batch]:
    held: list[bytes] = []
    first, room = 0, size
    for entry in entries:
        if held and (len(entry) > room or len(held) == BATCH_ENTRIES):
            yield Batch(section, first, held)
            held, first, room = [], first + len(held), size
        held.append(entry)
        room -= len(entry)
    if held:
        yield Batch(section, first, held)


def _send(session: Session, staging: str, batch: Batch) -> Reply:
    packer = session.packer
    header = packer.pack_array_header if batch.section == "roots" else packer.pack_map_header
    packed = b"".join((header(len(batch.entries)), *batch.entries))
    first_root = batch.first if batch.section == "roots" else 0
    params = {"scene": staging, "keep": "connection", "first_root": first_root, batch.section: None}
    return session.request("scene.register", params, packed=packed)


def _confirm(batch: Batch, reply: Reply, progress: Callable[[int], object] | None) -> Steps[None]:
    yield from reply.wait()
    if batch.section == "roots" and progress is not None:
        progress(len(batch.entries))
