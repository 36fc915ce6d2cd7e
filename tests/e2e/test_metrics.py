"""Durations by method, figures by scene and by token, and the alert rules."""

import json
import re

import pytest
from harness import CHECKOUT, wait_until
from operating import run
from secure import scoped_tokens, secret_of, sign_in
from stored import root
from web import HTTP, fetch, metrics

ALERTS = CHECKOUT / "packaging" / "prometheus" / "alerts.yaml"
DURATION = "lodd_request_duration_seconds"


@pytest.fixture
def daemon(start):
    return start(*HTTP)


def labelled(now, name):
    """The values of a metric with one label, by that label's value."""
    found = (re.fullmatch(rf'{name}{{\w+=(".*")}}', series) for series in now)
    return {json.loads(match[1], strict=False): now[match[0]] for match in found if match}


def buckets(now, method):
    found = (re.fullmatch(rf'{DURATION}_bucket{{method="{method}",le="(.*)"}}', x) for x in now)
    return {float(match[1]): now[match[0]] for match in found if match}


def test_each_call_is_timed_under_its_method(daemon, client):
    client.call("scene.register", scene="s", roots=[root(f"/{at}") for at in range(500)])
    view = client.open_view("s")
    for x in range(3):
        client.look(view, [x, 0, 0])
    client.notify("view.camera", view=view, position=[0, 0, 0])
    client.refusal("view.open", scene="missing")
    client.refusal("no.such.method")

    now = metrics(daemon)
    counts = {method: n for method, n in labelled(now, f"{DURATION}_count").items() if n > 0}
    assert counts == {"scene.register": 1, "view.open": 2, "view.camera": 4}
    for method, count in counts.items():
        within = buckets(now, method)
        assert [*within.values()] == sorted(within.values()) and within[float("inf")] == count
        mean = labelled(now, f"{DURATION}_sum")[method] / count
        least = max([0, *(bound for bound, calls in within.items() if calls == 0)])
        assert least < mean <= min(bound for bound, calls in within.items() if calls == count)
    edit_time = labelled(now, f"{DURATION}_sum")["scene.register"]
    assert edit_time < now["lodd_uptime_seconds"]


def test_a_scene_has_its_own_figures_until_it_is_dropped(daemon, client):
    client.call("scene.register", scene="quiet", keep="connection", roots=[root("/a")])
    client.call("scene.register", scene="busy", roots=[root("/a"), root("/b")])
    client.call("scene.register", scene="busy~staged", keep="connection")
    for x in (1, 2, 3):
        client.call("scene.move", scene="busy", roots=["/a"], positions=[x, 0, 0])
    views = [client.open_view("busy") for _ in range(3)]
    client.call("view.close", view=views.pop())
    for view in views * 2:
        client.look(view, [0, 0, 0])

    now = metrics(daemon)
    expected = {"roots": (2, 1), "views": (2, 0), "cameras_total": (4, 0)}
    for name, (busy, quiet) in (expected | {"edits_total": (1, 1), "moves_total": (3, 0)}).items():
        assert labelled(now, f"lodd_by_scene_{name}") == {"busy": busy, "quiet": quiet}, name
    assert 0 < sum(labelled(now, "lodd_by_scene_memory_bytes").values()) < now["lodd_memory_bytes"]
    client.call("scene.drop", scene="busy")
    assert labelled(metrics(daemon), "lodd_by_scene_roots") == {"quiet": 1}


def test_the_series_are_bounded_and_the_dearest_scenes_have_them(daemon, client):
    for at in range(130):
        client.call("scene.register", scene=f"s{at}")
    client.call("scene.register", scene="s77", roots=[root(f"/{at}") for at in range(20000)])
    now = metrics(daemon)
    shown = labelled(now, "lodd_by_scene_roots")
    assert (len(shown), now["lodd_by_scene_omitted"], shown["s77"]) == (100, 30, 20000)


def test_names_stay_text_and_an_admin_sees_only_its_own(start, tmp_path):
    odd = 'a"} 1\\n\\ 港\u2028{x="'
    scopes = {"all": None, odd + "\n#": [odd], "vault": ["vault"]}
    daemon = start(*HTTP, config={"tokens": scoped_tokens(tmp_path, scopes)})
    for name, (scene,) in list(scopes.items())[1:]:
        client = sign_in(daemon, name)
        client.call("scene.register", scene=scene, roots=[root("/a")])
        client.open_view(scene)
    client.refusal("view.open", scene="other")
    client.close()

    def read(name):
        return metrics(daemon, Authorization=f"Bearer {secret_of(name)}")

    wait_until(lambda: read("all")["lodd_connections"] == 1)
    now = read("all")
    assert labelled(now, "lodd_by_scene_roots") == {odd: 1, "vault": 1}
    expected = {"connections": (1, 0), "views": (1, 0), "messages_total": (2, 3)}
    for name, values in (expected | {"errors_total": (0, 1)}).items():
        assert labelled(now, f"lodd_by_token_{name}") == dict(
            zip(scopes, (0, *values), strict=True)
        )
    for name in (
        "processor_seconds_total",
        "memory_bytes",
        "received_bytes_total",
        "sent_bytes_total",
    ):
        figures = labelled(now, f"lodd_by_token_{name}")
        assert figures["vault"] > figures["all"] == 0
    own = read("vault")
    assert [*labelled(own, "lodd_by_scene_roots"), *labelled(own, "lodd_by_token_views")] == [
        "vault"
    ] * 2
    text = fetch(daemon, "/metrics", Authorization=f"Bearer {secret_of('all')}").text
    assert run("promtool", "check", "metrics", input=text) == ""


def test_the_alerts_fire_when_they_should_and_use_what_lodd_exports(daemon):
    run("promtool", "check", "rules", ALERTS)
    cases = CHECKOUT / "tests" / "data" / "prometheus" / "alerts_test.yaml"
    run("promtool", "test", "rules", cases)
    rules, now = ALERTS.read_text(), metrics(daemon)
    assert {*re.findall(r"alert: (\w+)", rules)} == {
        *re.findall(r'alertname="(\w+)"', cases.read_text())
    }
    assert {*re.findall(r"\blodd_\w+\b(?!\*)", rules)} <= {series.split("{")[0] for series in now}
    assert all(
        float(bound) in buckets(now, "view.camera") for bound in re.findall(r'le="(.*?)"', rules)
    )
