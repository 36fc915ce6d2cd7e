import asyncio

import pytest

import lodd
from rows import at, row


@pytest.fixture
def run(daemon):
    """Runs a coroutine function, giving it a client of a daemon that has the scene "row"."""

    async def connected(test):
        async with asyncio.timeout(30), await lodd.connect_async(daemon.address) as client:
            await client.publish("row", row(20))
            await test(client)

    return lambda test: asyncio.run(connected(test))


def test_tasks_share_a_client(run):
    async def visit(client, n):
        async with await client.open_view("row", sparse=True) as view:
            return [await view.camera(at(100 * n + x)) for x in (0, 15, 30)]

    @run
    async def _(client):
        visits = await asyncio.gather(*(visit(client, n) for n in range(20)))
        assert visits == [[{n: 0}, {n: 1}, {n: None}] for n in range(20)]
        assert (await client.scenes())[0]["views"] == 0


def test_step_send_and_errors(run):
    @run
    async def _(client):
        one, two = [await client.open_view("row", sparse=True) for _ in range(2)]
        assert await client.step({one: at(0), two: at(115)}) == {one: {0: 0}, two: {1: 1}}
        await one.send(at(200))
        assert await anext(one.changes()) == {0: None, 2: 0}
        with pytest.raises(lodd.RequestError, match="not_found"):
            await client.evaluate("nowhere", at(0))


def test_watching_following_and_resuming(run, other):
    @run
    async def _(client):
        view = other.open_view("row", name="player", sparse=True)
        watcher, follower = await client.watch("player"), await client.follow("row")
        view.camera(at(0))
        assert await anext(watcher.changes()) == {0: 0}
        other.register("row", remove=[5])
        assert (await anext(follower.edits())).removed == {5}

        resumed = await client.resume(view)
        assert await resumed.camera(at(15)) == {0: 1}
        await client.drop("row")
        assert [changes async for changes in watcher.changes()] == [{0: 1}]
        await follower.close()


def test_cancelling_leaves_nothing_behind(run):
    @run
    async def _(client):
        for call in (client.publish("big", row(9000)), client.open_view("row")):
            task = asyncio.create_task(call)
            await asyncio.sleep(0)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
        await client.ping()
        assert [(each["scene"], each["views"]) for each in await client.scenes()] == [("row", 0)]


def test_a_lost_connection_wakes_every_waiter(run, daemon):
    @run
    async def _(client):
        view = await client.open_view("row")
        waiters = [asyncio.ensure_future(anext(view.changes())) for _ in range(2)]
        await asyncio.sleep(0)
        daemon.kill()
        errors = await asyncio.gather(*waiters, client.ping(), return_exceptions=True)
        assert [type(error) for error in errors] == [lodd.ConnectionLost] * 3
