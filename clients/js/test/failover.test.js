import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { decode, encode } from "@msgpack/msgpack";
import { connect } from "lodd";
import { WebSocketServer } from "ws";
import { at, defer, eventually, listed, next, row, Site } from "./support.js";

const QUICK = { backOff: { first: 5, longest: 50 } };

/** Roots a metre apart, so that many lie within the width of hysteresis. */
function crowd(count) {
  const scene = row(count);
  for (const root of scene.roots) {
    Object.assign(root, { position: [root.id % 100, 0, 0], costs: [9, 3, 1] });
  }
  return scene;
}

async function connectTo(t, sites, options) {
  const client = await connect(
    sites.map(({ url }) => url),
    { ...QUICK, ...options },
  );
  defer(t, () => client.close());
  return client;
}

const siteOf = (client, sites) => sites.find(({ url }) => url === client.url);

for (const [signal, options] of [
  ["SIGTERM", { sparse: true, describe: true }],
  ["SIGKILL", { blend: true, budget: 600 }],
]) {
  test(`a restart by ${signal} changes nothing under a still camera`, async (t) => {
    const site = await Site.start(t, { limits: { message_size: 1 << 16 } });
    await site.publisher.publish("crowd", crowd(options.budget ? 300 : 5000));
    const client = await site.connect();
    const view = await client.openView("crowd", { hysteresis: { distance: 4 }, ...options });
    await view.override({ "/row/9": { mode: "allLOD" } });
    await view.step(at(40));
    await view.step(at(46, { after: 1 }));
    const fresh = await client.evaluate("crowd", at(46), { ...options, describe: false });
    assert.ok(
      [...view.selections].filter(([key, it]) => fresh.selections.get(key) !== it).length > 1,
    );

    const step = next(view, "step");
    await site.restart(signal);
    const { changed, added, moved, edited, removed, reset } = await step;
    assert.deepEqual([[...changed], added, moved, edited, removed], [[], [], [], [], []]);
    assert.ok(reset);
  });

  test(`a flight through a restart by ${signal} is the same as one without`, async (t) => {
    const site = await Site.start(t);
    await site.publisher.publish("crowd", crowd(100));
    const client = await site.connect();
    const fly = async (interruption) => {
      const view = await client.openView("crowd", { hysteresis: { distance: 4 }, sparse: true });
      const steps = [];
      view.on("step", ({ seq, changed }) => changed.size > 0 && steps.push([seq, changed]));
      const interrupted = [];
      for (let seq = 0; seq < 40; seq++) {
        if (seq === 20) interrupted.push(interruption());
        await view.step(at(2 * seq + 3 * (seq % 3), { seq }));
      }
      await Promise.all(interrupted);
      view.close();
      return steps;
    };
    assert.deepEqual(await fly(() => site.restart(signal)), await fly(() => {}));
  });
}

test("a view moves to another daemon, and its watcher finds it there", async (t) => {
  const sites = [await Site.start(t), await Site.start(t), await Site.start(t)];
  for (const site of sites) await site.publisher.publish("crowd", crowd(100));
  const client = await connectTo(t, sites);
  const view = await client.openView("crowd", { name: "player", hysteresis: { distance: 4 } });
  await view.step(at(40));
  await view.step(at(46));
  const before = listed(view);

  const watcher = await connectTo(t, sites);
  await assert.rejects(watcher.watch("nobody"), { code: "not_found" });
  const watch = await watcher.watch("player");
  await watch.explain(0);
  for (let left = 2; left > 0; left--) {
    const steps = Promise.all([next(view, "step"), next(watch, "step")]);
    const lost = siteOf(client, sites);
    await lost.stop("SIGKILL");
    for (const { changed } of await steps) assert.equal(changed.size, 0);
    assert.notEqual(client.url, lost.url);
    assert.equal(watcher.url, client.url);
  }
  assert.deepEqual([listed(view), listed(watch)], [before, before]);
});

test("clients spread over the addresses that answer", async (t) => {
  const sites = [await Site.start(t), await Site.start(t), await Site.start(t)];
  sites[2].cut();
  const clients = await Promise.all(Array.from({ length: 40 }, () => connectTo(t, sites)));
  assert.deepEqual(new Set(clients.map(({ url }) => url)), new Set([sites[0].url, sites[1].url]));

  for (const site of sites) site.cut();
  await assert.rejects(connectTo(t, sites), { code: "disconnected", message: /cannot connect/ });
  await assert.rejects(connect([]), { code: "bad_request" });
  await assert.rejects(connect([sites[0].url, "127.0.0.1:1"]), { message: /127.0.0.1:1 is not/ });
  const patient = connectTo(t, sites, { retry: 600_000 });
  await next(clients[0], "unreachable");
  await next(clients[0], "unreachable");
  sites[2].reachable = true;
  assert.equal((await patient).url, sites[2].url);
});

test("a daemon that is cut off from its database is taken only when no other will do", async (t) => {
  const site = await Site.start(t);
  const cutOff = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  defer(t, () => cutOff.close());
  cutOff.on("connection", (socket) =>
    socket.on("message", (bytes) => {
      const [, id, method] = decode(bytes);
      const refusal = method === "ping" ? { code: "unavailable", message: "no database" } : null;
      socket.send(encode([1, id, refusal, { protocol: 1, limits: {} }]));
    }),
  );
  await once(cutOff, "listening");
  const sites = [site, { url: `ws://127.0.0.1:${cutOff.address().port}/ws` }];
  for (const { url } of sites) {
    const clients = await Promise.all(Array.from({ length: 12 }, () => connectTo(t, sites)));
    assert.deepEqual(new Set(clients.map((client) => client.url)), new Set([url]));
    site.cut();
  }
});

test("with retry, edits that were cut off apply once and in order", async (t) => {
  const site = await Site.start(t);
  const { revision } = await site.publisher.register("row", row());
  const client = await site.connect({ retry: 600_000 });
  const edit = (n, more) => client.register("row", { meta: { n }, ...more });
  site.deafen();
  const applied = edit(1, { if_revision: revision });
  await eventually(async () =>
    assert.deepEqual((await site.publisher.call("scene.get", { scene: "row" })).meta, { n: 1 }),
  );
  site.stall();
  const edits = [applied, edit(2)];
  site.cut();
  await next(client, "state");
  edits.push(edit(3));
  const refused = assert.rejects(edit(4, { if_revision: 0 }), { code: "conflict" });
  await site.restart("SIGKILL");
  site.reachable = true;
  const [first, second, third] = (await Promise.all(edits)).map((it) => it.revision);
  await refused;
  assert.ok(first === revision + 1 && first < second && third === second + 1);
  assert.deepEqual((await client.call("scene.get", { scene: "row" })).meta, { n: 3 });

  const impatient = await site.connect({ retry: 1 });
  site.cut();
  await assert.rejects(impatient.register("row", { meta: {} }), { code: "disconnected" });
  const abandoned = edit(5);
  client.close();
  await assert.rejects(abandoned, { code: "closed" });
});
