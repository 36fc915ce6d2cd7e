import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, LoddError } from "lodd";
import { at, eventually, listed, next, row, Site, withTokens } from "./support.js";

async function viewOfRow(t, options, scene = row()) {
  const site = await Site.start(t);
  await site.publisher.publish("row", scene);
  const client = await site.connect();
  return { site, client, view: await client.openView("row", options) };
}

test("a view holds its selections, and each step gives only what changed", async (t) => {
  const { view } = await viewOfRow(t, { sparse: true });
  await view.step(at(0));
  assert.deepEqual(listed(view), [0, 0, 1, 1]);

  const step = next(view, "step");
  view.setCamera(at(40, { seq: 7 }));
  const { changed, seq } = await step;
  assert.equal(seq, 7);
  assert.deepEqual(Object.fromEntries(changed), { 0: null, 1: 1, 3: 0, 4: 0, 5: 0, 6: 1, 7: 1 });
  assert.equal((await view.explain(6)).metric, 20);
});

test("a refusal carries the daemon's code and message, and the view goes on", async (t) => {
  const { client, view } = await viewOfRow(t);
  await assert.rejects(client.openView("nowhere"), { name: "LoddError", code: "not_found" });
  await assert.rejects(view.step(at(NaN)), { code: "bad_request", message: /position/ });
  await assert.rejects(view.set({ blnd: true }), { code: "bad_request", message: /blnd/ });
  await assert.rejects(view.step(at(2n ** 64n)), { code: "bad_request", message: /64 bits/ });
  const refused = next(view, "refused");
  view.setCamera(at(0, { bias: -1 }));
  assert.match((await refused).message, /bias/);
  await view.step(at(0));
  assert.equal(view.selections.size, 8);
  assert.deepEqual(view.options, {});
});

test("connecting fails at once, and says why", async (t) => {
  const [config, { token }] = withTokens(t, { token: {} });
  const site = await Site.start(t, config, { token });
  await assert.rejects(connect(site.url), { code: "unauthorized" });
  await assert.rejects(connect(site.url, { token: `${token}!` }), { code: "unauthorized" });
  await assert.rejects(connect(site.url, { token: "x".repeat(5000) }), { message: /4096 bytes/ });
  assert.equal((await site.connect({ token })).hello.protocol, 1);
  site.cut();
  await assert.rejects(connect(site.url), (error) => {
    return (
      error instanceof LoddError &&
      error.code === "disconnected" &&
      error.message.includes(site.url)
    );
  });
});

test("a scene of many edits arrives whole, and its snapshot as one step", async (t) => {
  const { site, view } = await viewOfRow(t, {}, { $schema: "scene.schema.json", ...row(70_000) });
  const sizes = [];
  view.on("step", ({ changed }) => sizes.push(changed.size));
  await view.step(at(0));
  assert.deepEqual(sizes, [70_000]);

  const faulty = row(5000);
  faulty.roots[4321].heuristics = ["missing"];
  await assert.rejects(site.publisher.publish("row", faulty), {
    message: /^roots\[4321\]/,
    place: ["roots", 4321, "heuristics", 0],
    cause: 'no heuristic named "missing"',
  });
  faulty.roots[4321] = faulty.roots[0];
  await assert.rejects(site.publisher.publish("row", faulty), { message: /^roots\[4321\]/ });
  const scenes = await site.publisher.call("scene.list", {});
  assert.deepEqual(
    scenes.map(({ scene, roots }) => [scene, roots]),
    [["row", 70_000]],
  );
});

test("heuristics, assets and roots that no message would hold are published", async (t) => {
  const site = await Site.start(t, { limits: { message_size: 1 << 20 } });
  const names = Array.from({ length: 2500 }, (_, at) => `n${at}`);
  const long = "x".repeat(900);
  const byName = (make) => Object.fromEntries(names.map((name) => [name, make(name)]));
  const scene = {
    roots: names.map((name) => ({ path: `/${name}`, asset: name, data: long })),
    assets: byName((name) => ({ items: 1, uris: [long + name], heuristics: [name] })),
    heuristics: byName(() => ({ type: "custom", long })),
  };
  assert.equal((await site.publisher.publish("big", scene, { keep: "memory" })).roots, 2500);
  const copy = await site.publisher.follow("big");
  assert.deepEqual(copy.roots.get("/n2499").uris, [`${long}n2499`]);
  await assert.rejects(site.publisher.publish("big", { asets: {} }), { message: /^asets/ });
});

test("roots move by lists and by typed arrays", async (t) => {
  const { client, view } = await viewOfRow(t);
  const { missing } = await client.move("row", [7, "/row/6", 99], {
    positions: [0, 0, 0, 20, 0, 0, 0, 0, 0],
  });
  assert.deepEqual(missing, [99]);
  await client.move("row", Uint32Array.of(5, 0).subarray(1), {
    transforms: Float32Array.of(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 500, 0, 0, 1),
  });
  await view.step(at(0));
  assert.deepEqual(listed(view), [2, 0, 1, 1, 2, 2, 1, 0]);
});

test("several eyes, bias, relative hysteresis and what-if reach the daemon", async (t) => {
  const { client, view } = await viewOfRow(t, { hysteresis: { relative: 0.25 } });
  await view.step({ cameras: [at(0), at(70)] });
  assert.deepEqual(listed(view), [0, 0, 1, 1, 1, 1, 0, 0]);
  await view.step(at(0, { bias: 2, cut: true }));
  assert.deepEqual(listed(view), [0, 0, 0, 1, 1, 1, 1, 2]);
  await view.step(at(-12, { bias: 2 }));
  assert.equal(view.selections.get(2), 0, "16 is within a quarter of 15");
  assert.deepEqual(listed(await client.evaluate("row", at(70), { sparse: true })), [1, 1, 0, 0]);
});

test("signals and cull: false reach the daemon", async (t) => {
  const roots = [
    {
      path: "/a",
      id: 0,
      items: 2,
      heuristics: [{ type: "signal", signal: "ms", thresholds: [20] }],
    },
    { path: "/b", id: 1, items: 2, heuristics: [{ type: "screen_size", thresholds: [0.01] }] },
  ];
  const { view } = await viewOfRow(t, {}, { roots });
  const facingAway = { position: [0, 0, -5], lens: { fov_y: 60, aspect: 1, near: 0.1, far: 100 } };
  await view.step({ ...facingAway, signals: { ms: 30 } });
  assert.deepEqual(listed(view), [1, 1]);
  await view.set({ cull: false });
  await view.step({ ...facingAway, signals: { ms: 10 } });
  assert.deepEqual(listed(view), [0, 0]);
});

test("a step reports its budget", async (t) => {
  const scene = row();
  for (const root of scene.roots) root.costs = [100, 10, 1];
  const { view } = await viewOfRow(t, { budget: 150 }, scene);
  const steps = [];
  view.on("step", (step) => steps.push(step));
  await view.step(at(0));
  const cost = listed(view).reduce((sum, item) => sum + [100, 10, 1][item], 0);
  assert.ok(cost <= 150 && steps[0].budget.bias < 1);
  assert.deepEqual(steps[0].budget, { bias: steps[0].budget.bias, cost, over: false });

  await view.set({ budget: 3 });
  await view.step(at(0));
  assert.equal(steps.at(-1).budget.over, true);
  await view.set({ budget: null });
  await view.step(at(0));
  assert.equal(steps.at(-1).budget, undefined);
  assert.deepEqual(listed(view), [0, 0, 1, 1, 2, 2, 2, 2]);

  await view.set({ report_cost: true });
  await view.step(at(0));
  assert.deepEqual([steps.at(-1).cost, steps.at(-1).budget], [224, undefined]);
});

test("cameras do not pile up behind a slow link, and a cut is not lost", async (t) => {
  const { site, view } = await viewOfRow(t, { hysteresis: { distance: 1000 } });
  t.mock.method(performance, "now", () => 0);
  site.stall();
  for (let i = 0; i <= 700; i++) view.setCamera(at(i / 10, { cut: i === 350 }));
  site.flow();
  while (view.camera?.position[0] !== 70) await next(view, "camera");
  assert.deepEqual(listed(view), [2, 2, 2, 2, 1, 1, 0, 0]);
  assert.equal((await site.publisher.call("stats", {})).cameras, 3);
});

test("after a cut the view resumes with its hysteresis", async (t) => {
  const { site, client, view } = await viewOfRow(t, { hysteresis: { distance: 4 } });
  await view.step(at(0));
  await view.step(at(7));
  const sticky = [0, 0, 1, 1, 2, 2, 2, 2];
  assert.deepEqual(listed(view), sticky);
  assert.notDeepEqual(listed(await client.evaluate("row", at(7))), sticky);

  const lost = next(view, "lost");
  site.cut();
  assert.equal((await lost).code, "disconnected");
  await assert.rejects(client.call("ping", {}), { code: "disconnected" });
  const overridden = view.override({ "/row/7": { mode: "allLOD" } });
  site.reachable = true;
  await overridden;
  await view.step(at(7));
  assert.deepEqual(listed(view), [...sticky.slice(0, 7), "all"]);
});

test("after a restart the view opens again, as it was last set", async (t) => {
  const { site, view } = await viewOfRow(t);
  await view.set({ sparse: true });
  await view.override({ "/row/0": { mode: "noLOD" }, "/row/1": { mode: "noLOD" } });
  await view.override({ "/row/1": null });
  await view.step(at(0));

  site.cut();
  await site.restart("SIGKILL");
  await site.publisher.register("row", { remove: [3] });
  const step = next(view, "step");
  site.reachable = true;
  assert.deepEqual([...(await step).changed], [[3, null]]);
  assert.deepEqual(listed(view), ["none", 0, 1]);
});

test("a view and its watcher wait for a scene that is dropped and published again", async (t) => {
  const { site, view } = await viewOfRow(t, { name: "player" });
  await view.step(at(0));
  const watch = await (await site.connect()).watch("player");
  assert.equal(watch.scene, "row");
  await watch.explain(0);
  assert.deepEqual(listed(watch), [0, 0, 1, 1, 2, 2, 2, 2]);

  const lost = next(view, "lost");
  await site.publisher.call("scene.drop", { scene: "row" });
  assert.match((await lost).message, /dropped/);
  view.setCamera(at(20));
  await site.publisher.publish("row", row(3));
  await eventually(() => assert.deepEqual(listed(watch), [1, 0, 0]));
});

test("a link that falls silent is replaced, and a quiet one is not", async (t) => {
  const { site } = await viewOfRow(t);
  // The test beats in place of the timer.
  const timers = t.mock.method(globalThis, "setInterval", () => undefined);
  const client = await site.connect({ heartbeat: 400 });
  const [beat, period] = timers.mock.calls[0].arguments;
  assert.equal(period, 400);
  const view = await client.openView("row");
  const problems = [];
  view.on("lost", (error) => problems.push(error.message));

  const requests = t.mock.method(client, "request");
  for (let round = 0; round < 5; round++) {
    for (let i = 0; i < 3; i++) beat();
    await client.call("scene.list", {});
  }
  assert.equal(requests.mock.calls.filter((call) => call.arguments[0] === "ping").length, 5);
  assert.deepEqual(problems, []);

  site.stall();
  const step = view.step(at(70));
  for (let i = 0; i < 3; i++) beat();
  assert.deepEqual(problems, []);
  beat();
  assert.deepEqual(problems, ["the daemon stopped answering"]);
  await step;
  assert.deepEqual(listed(view), [2, 2, 2, 2, 1, 1, 0, 0]);
});

test("views, watches and copies follow the scene's meta", async (t) => {
  const { site, client, view } = await viewOfRow(t, { name: "player" });
  await view.step(at(0));
  const [watch, copy] = [await client.watch("player"), await client.follow("row")];
  const edits = [
    [{ a: 1 }, (meta) => site.publisher.register("row", { meta })],
    [{ b: 2 }, (meta) => site.publisher.register("row", { meta, roots: row(9).roots })],
    [{ c: 3 }, (meta) => site.publisher.publish("row", { ...row(), meta })],
    [{}, () => site.publisher.publish("row", row())],
    [{ d: 4 }, (meta) => (site.cut(), site.publisher.register("row", { meta }))],
  ];
  for (const [meta, edit] of edits) {
    const told = Promise.all([next(view, "step"), next(watch, "step"), next(copy, "change")]);
    const { revision } = await edit(meta);
    site.reachable = true;
    await told;
    await eventually(() => assert.equal(copy.revision, revision));
    assert.deepEqual([view.meta, watch.meta, copy.meta], [meta, meta, meta]);
  }
});

test("a watch can follow the camera, and knows when its owner is away", async (t) => {
  const { site, view } = await viewOfRow(t, { name: "player" });
  const watch = await site.publisher.watch("player", { scene: "row", cameras: true });
  await view.step(at(12, { bias: 2 }));
  await site.publisher.call("ping", {});
  assert.deepEqual([watch.camera.position, watch.camera.bias], [[12, 0, 0], 2]);
  site.cut();
  while (watch.ownerConnected) await next(watch, "camera");
  site.reachable = true;
  while (!watch.ownerConnected) await next(watch, "camera");
});

test("closing frees the daemon's views, and fails what waits", async (t) => {
  const { site, client, view } = await viewOfRow(t);
  const step = view.step(at(0));
  client.close();
  await assert.rejects(step, { code: "closed" });
  await assert.rejects(client.call("ping", {}), { code: "closed" });
  await eventually(async () => {
    const { views, lost_views, connections } = await site.publisher.call("stats", {});
    assert.deepEqual([views, lost_views, connections], [0, 0, 1]);
  });
});
