"""`lodctl backup` and `lodctl restore`, and the methods behind them."""

import contextlib
import functools
import itertools
import random
import resource
import shutil
import signal
import stat
import threading

import backups
import msgpack
import pytest
from commands import Lodctl, answer, impostor, offline
from editing import DATA, Editor, contents, fill, make_fixture_calls, read_pages, read_while_editing
from faults import Faults
from harness import Refused, wait_until
from secure import scoped_tokens, secret_of, sign_in
from stored import read_scene, read_scenes, root


@pytest.fixture
def daemon(start, tmp_path):
    return start(state_dir=tmp_path / "state")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups" / "scenes.backup"


def wait_for_scenes(client, names):
    """Staged scenes go a moment after their connection."""
    wait_until(lambda: [each["scene"] for each in client.call("scene.list")] == sorted(names))


def test_every_stored_scene_comes_back_and_nothing_else(start, tmp_path, daemon, client, file):
    make_fixture_calls(client)
    client.call("scene.register", scene="é" * 127, meta={"long": "name"})
    client.call("scene.register", scene="empty")
    expected = contents(client)
    client.call("scene.register", scene="city", owned=True, roots=[root("/guest")])
    client.call("scene.register", scene="passing", keep="memory")
    revisions = {each["scene"]: each["revision"] for each in client.call("scene.list")}
    saved = Lodctl(daemon.address).json("backup", file)
    assert saved == [{"scene": name, "revision": revisions[name]} for name in expected]
    assert offline(tmp_path).json("restore", "--check", file) == saved
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    other = start(state_dir=tmp_path / "other")
    viewer = other.connect()
    before = viewer.call("scene.register", scene="empty", keep="memory", roots=[root("/old")])
    viewer.call("scene.register", scene="bystander", roots=[root("/stays")])
    view = viewer.open_view("empty")
    assert viewer.look(view, [0, 0, 0]) == {"/old": 0}
    expected |= contents(viewer, ["bystander"])
    restored = {each["scene"]: each for each in Lodctl(other.address).json("restore", file)}
    assert restored["empty"]["revision"] > before["revision"]
    assert restored["city"]["roots"] == len(expected["city"]["roots"])
    viewer.call("ping")
    assert viewer.selections[view] == {}
    other.kill()
    assert contents(start(state_dir=tmp_path / "other").connect()) == expected


def test_a_backup_of_each_format_is_restored(start):
    fresh, daemon = start().connect(), start()
    make_fixture_calls(fresh)
    Lodctl(daemon.address)("restore", DATA / "backup" / "format-1.backup")
    assert contents(daemon.connect()) == contents(fresh)


def test_what_only_an_earlier_release_accepted_is_restored(start, tmp_path, file):
    shutil.copytree(DATA / "store" / "format-1-screen-error", tmp_path / "old")
    old, new = start(state_dir=tmp_path / "old"), start(state_dir=tmp_path / "new")
    Lodctl(old.address)("backup", file)
    Lodctl(new.address)("restore", file)
    scene = read_scene(new.connect(), "s")
    assert new.connect().refusal("scene.register", scene="t", heuristics=scene["heuristics"])
    new.stop()
    assert contents(start(state_dir=tmp_path / "new").connect()) == contents(old.connect())


@pytest.mark.parametrize("seed", range(2))
def test_pages_add_up_to_one_revision_whatever_comes_between(start, file, seed):
    daemon = start(config={"limits": {"message_size": 200_000}})
    editor = Editor(daemon.connect(), seed)
    reader = daemon.connect()
    for _ in range(4):
        pages, expected = read_while_editing(reader, editor)
        assert backups.add_up(pages) == expected
        file.write_bytes(backups.pack_file([page | {"scene": "copy"} for page in pages]))
        Lodctl(daemon.address)("restore", file)
        assert contents(reader, ["copy"])["copy"] == expected | {"revision": None}


def test_a_backup_ends_although_every_root_moves_between_its_pages(start):
    daemon = start(config={"limits": {"message_size": 200_000}})
    client, count = daemon.connect(), 6000
    for first in range(0, count, 2000):
        roots = [root(f"/r{at}", id=at) for at in range(first, first + 2000)]
        client.call("scene.register", scene="s", roots=roots)
    ticks = {}

    def move_all():
        assert len(ticks) < 50
        x = len(ticks) + 1
        moved = client.call(
            "scene.move", scene="s", roots=[*range(count)], positions=[x, 0, 0] * count
        )
        ticks[moved["revision"]] = x

    pages = read_pages(daemon.connect(), "s", move_all)
    scene = backups.add_up(pages)
    assert sum("changes" in page for page in pages) > 1 and len(scene["roots"]) == count
    assert {each["position"][0] for each in scene["roots"].values()} == {ticks[scene["revision"]]}


@pytest.mark.threads
def test_lodctl_backs_up_beside_an_editor(daemon, client, file):
    count = 3000
    fill(client, "s", count, data="x" * 500)
    paths, ticks, is_done = [f"/r{at}" for at in range(0, count, 10)], {}, threading.Event()

    def move():
        x = len(ticks)
        moved = client.call("scene.move", scene="s", roots=paths, positions=[x, 1, 0] * len(paths))
        ticks[moved["revision"]] = x

    def move_on():
        while not is_done.is_set():
            move()

    move()
    mover = threading.Thread(target=move_on)
    mover.start()
    try:
        Lodctl(daemon.address)("backup", file)
    finally:
        is_done.set()
        mover.join()
    scene = backups.add_up(backups.unpack_file(file.read_bytes()))
    assert len(scene["roots"]) == count
    assert {scene["roots"][path]["position"][0] for path in paths} == {ticks[scene["revision"]]}


@pytest.mark.threads
def test_a_reader_holds_up_no_replace_or_drop(daemon, client, file):
    fill(client, "s", 2000, data="x" * 500)
    reader, leaver = daemon.connect(), daemon.connect()
    abandoned = reader.call("backup.read", scene="s")
    leaver.call("backup.read", scene="s")
    leaver.close()
    fill(client, "next", 3)
    client.call("scene.replace", **{"scene": "s", "from": "next"})
    again = reader.call("backup.read", scene="s", page=1)
    assert (abandoned["last"], again["page"]) == (False, 0)
    last = reader.call("backup.read", scene="s", page=1)
    expected = contents(client)

    reader.call("backup.read", scene="s")
    client.call("scene.drop", scene="s")
    assert reader.refusal("backup.read", scene="s", page=1).code == "not_found"
    file.write_bytes(backups.pack_file([abandoned, again, last, abandoned | {"scene": "gone"}]))
    Lodctl(daemon.address)("restore", file)
    assert contents(client) == expected


@pytest.mark.plain
def test_a_reader_that_stops_is_given_up_before_it_holds_too_much(start):
    daemon = start()
    client, reader = daemon.connect(), daemon.connect()
    fill(client, "s", 1)
    reader.call("backup.read", scene="s")
    for at in range(70):
        asset = {"items": 1, "uris": ["x" * 1_000_000]}
        client.call("scene.register", scene="s", assets={f"a{at}": asset})
    assert reader.refusal("backup.read", scene="s", page=1).code == "limit"
    assert client.call("stats")["buffer_memory_bytes"] < 10_000_000


@pytest.mark.plain
def test_a_failed_allocation_never_gives_a_wrong_backup_or_half_a_restore(start, tmp_path):
    faults = Faults.create(tmp_path)
    daemon = start(state_dir=tmp_path / "faulty", env=faults.env)
    checker = daemon.connect()
    pairs = [{"scene": name, "from": f"{name}~"} for name in "ab"]
    for countdown in itertools.count(1):
        client = daemon.connect()
        for name in ("a", "b"):
            fill(checker, name, 1, data="old")
            roots = [root("/r0", data="new")]
            checker.call("scene.register", scene=f"{name}~", keep="memory", roots=roots)
        client.call("ping")
        faults.arm("allocation", countdown)
        pages = None
        with contextlib.suppress(Refused, ConnectionError):
            edit = {"scene": "a", "overrides": {"/": {"mode": "indexedLOD", "index": countdown}}}
            pages = read_pages(
                client, "a", functools.partial(client.call, "scene.register", **edit)
            )
            client.call("backup.restore", scenes=pairs)
        has_failed = faults.disarm()
        client.close()
        if pages is not None:
            scene = backups.add_up(pages)
            assert (scene["overrides"], list(scene["roots"])) == (edit["overrides"], ["/r0"])
        checker = daemon.connect()
        for name in ("a", "b"):
            checker.call("scene.register", scene=name)  # waits behind a restore under way
        held = {scene["roots"]["/r0"]["data"] for scene in read_scenes(checker, "ab").values()}
        assert held in ({"old"}, {"new"})
        if not has_failed:
            assert held == {"new"} and countdown > 30
            return


def test_a_damaged_file_is_refused_before_the_daemon_is_reached(tmp_path, file):
    whole = (DATA / "backup" / "format-1.backup").read_bytes()
    pages = backups.unpack_file(whole)
    first = pages[0]
    rng = random.Random(1)
    cases = [(b"", "not a backup"), (b"roots: []\n" * 9, "not a backup")]
    cases += [(whole[:size], "cut short") for size in (16, 20, 99, len(whole) - 8, len(whole) - 1)]
    cases += [
        (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], "or damaged")
        for at in rng.sample(range(16, len(whole)), 5)
    ]
    cases += [
        (whole + b"\0", "or damaged"),
        (backups.seal(whole[:12] + b"\2" + whole[13:-8]), "of format 2"),
        (backups.seal(whole[:-9]), "runs past the end"),
        (backups.pack_file(pages[1:]), "damaged at byte 16: a page is out of order"),
        (backups.pack_file(pages + pages), "twice"),
        (backups.pack_file([first | {"entries": [3, "/a", b"\x92\0"]}]), "damaged at byte 16"),
        (backups.pack_file([first | {"entries": [3, "/a", b"\0", 0, "h", b"\0"]}]), "out of order"),
    ]
    for data, cause in cases:
        file.write_bytes(data)
        errors = offline(tmp_path).failure("restore", file)
        assert errors.startswith(f"lodctl: {file}: ") and cause in errors
    assert "not a regular file" in offline(tmp_path).failure("restore", tmp_path)


def test_a_failed_backup_leaves_the_earlier_one(start, tmp_path, daemon, client, file):
    fill(client, "s", 2000, data="x" * 500)
    ctl = Lodctl(daemon.address)
    ctl("backup", file)
    earlier = file.read_bytes()
    link = file.with_name("latest")
    link.symlink_to(file)

    def limit_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    def hang_up_after_a_page(peer, requests):
        for result in (None, client.call("scene.list"), client.call("backup.read", scene="s")):
            peer.sendall(answer(next(requests), result))

    assert "File too large" in ctl.failure("backup", link, preexec_fn=limit_size)
    assert "no stored scene" in Lodctl(start().address).failure("backup", file)
    with impostor(tmp_path, hang_up_after_a_page) as broken:
        assert 'scene "s"' in broken.failure("backup", file)
    assert file.read_bytes() == earlier and sorted(file.parent.iterdir()) == [link, file]

    fill(client, "t", 1)
    ctl("backup", link)
    with (tmp_path / "piped").open("wb") as piped:
        ctl.run("backup", "-", stdout=piped)
    assert link.is_symlink() and (tmp_path / "piped").read_bytes() == file.read_bytes() != earlier


@pytest.mark.parametrize("in_memory", [False, True])
def test_one_scene_that_cannot_be_restored_stops_them_all(
    start, tmp_path, daemon, client, file, in_memory
):
    for name, count in {"a": 5, "b": 20, "c": 5}.items():
        fill(client, name, count)
    Lodctl(daemon.address)("backup", file)
    (tmp_path / "b.yaml").write_text("{}")
    obstacles = {
        'scene "b" comes from a file': {"scenes": {"b": tmp_path / "b.yaml"}},
        'scene "b": roots': {"limits": {"roots": 10}},
    }
    for at, (cause, config) in enumerate(obstacles.items()):
        target = start(config=config, state_dir=None if in_memory else tmp_path / f"state{at}")
        watcher = target.connect()
        fill(watcher, "a", 1)
        before = read_scenes(watcher)
        assert cause in Lodctl(target.address).failure("restore", file)
        wait_for_scenes(watcher, before)
        assert read_scenes(watcher) == before


def test_a_staged_scene_that_is_dropped_is_not_restored_in_part(tmp_path, daemon, client, file):
    fill(client, "s", 2500)
    Lodctl(daemon.address)("backup", file)
    before = read_scenes(client)

    def pass_on_and_drop(peer, requests):
        for at, request in enumerate(requests):
            client.send(msgpack.packb(request))
            peer.sendall(msgpack.packb(client.receive()))
            if at == 0:
                client.call("scene.drop", scene=request[3][0]["scene"])

    with impostor(tmp_path, pass_on_and_drop) as ctl:
        assert "there is no scene named" in ctl.failure("restore", file)
    assert read_scenes(client) == before


def test_a_restore_names_each_scene_once(client):
    fill(client, "x", 1)
    for scenes in ([], [("a", "x"), ("b", "x")], [("a", "x"), ("a", "y")], [("x", "x")]):
        pairs = [{"scene": scene, "from": source} for scene, source in scenes]
        assert client.refusal("backup.restore", scenes=pairs).code == "bad_request"
    pairs = [{"scene": "a", "from": "x"}, {"scene": "b", "from": "missing"}]
    assert client.refusal("backup.restore", scenes=pairs).message.startswith("scenes[1].from: no")
    assert list(read_scenes(client)) == ["x"]


def test_an_admin_keeps_to_its_scenes(start, tmp_path, file):
    tokens = scoped_tokens(tmp_path, {"all": None, "local": ["city"]})
    daemon = start(config={"tokens": tokens}, state_dir=tmp_path / "guarded")
    admin, local = sign_in(daemon, "all"), sign_in(daemon, "local")
    ctl = {name: Lodctl(daemon.address, LODD_TOKEN=secret_of(name)) for name in ("all", "local")}
    fill(admin, "city", 1)
    fill(admin, "vault", 1)
    assert [each["scene"] for each in ctl["local"].json("backup", file)] == ["city"]
    ctl["local"]("restore", file)
    ctl["all"]("backup", file)
    before = read_scenes(admin)
    assert 'scene "vault"' in ctl["local"].failure("restore", file)
    assert local.refusal("backup.read", scene="vault").code == "forbidden"
    for pair in ({"scene": "city", "from": "vault"}, {"scene": "vault", "from": "city"}):
        assert local.refusal("backup.restore", scenes=[pair]).code == "forbidden"
    wait_for_scenes(admin, before)
    assert read_scenes(admin) == before


@pytest.mark.plain
def test_a_restore_is_whole_or_not_at_all_wherever_the_disk_stops(start, tmp_path):
    """From some write on, none reaches the disk, and then the daemon is killed."""
    faults = Faults.create(tmp_path)
    sizes = {"a": 1, "big": 1200, "c": 1}  # one of them takes several writes
    pairs = [{"scene": name, "from": f"{name}~"} for name in sizes]

    def counts(client):
        listing = client.call("scene.list")
        return {each["scene"]: each["roots"] for each in listing if each["keep"] == "disk"}

    def attempt(state, countdown):
        """Returns how many writes there were, or None if the restore was refused."""
        daemon = start(state_dir=state, env=faults.env)
        client = daemon.connect()
        fill(client, "a", 2)
        fill(client, "big", 2)
        old = counts(client)
        for name, count in sizes.items():
            roots = [root(f"/r{at}", data="x" * 4000) for at in range(count)]
            client.call("scene.register", scene=f"{name}~", keep="connection", roots=roots)
        faults.arm("write", countdown, lasting=True)
        try:
            client.call("backup.restore", scenes=pairs)
            writes = countdown - faults.write
        except Refused as refused:
            assert refused.code == "unavailable"
            writes = None
        assert counts(client) == (old if writes is None else sizes)
        daemon.kill()
        faults.disarm()
        again = start(state_dir=state)
        assert counts(again.connect()) in ([old, sizes] if writes is None else [sizes])
        again.stop()
        shutil.rmtree(state)
        return writes

    total = attempt(tmp_path / "whole", 10**9)
    stops = {*range(1, total, total // 6), *(total - back for back in (0, 1, 2, 4, 8, 16, 32))}
    assert None in [attempt(tmp_path / f"state{stop}", stop) for stop in sorted(stops)]
