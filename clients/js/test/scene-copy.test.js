import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { keyOf } from "lodd";
import { MathUtils } from "three";
import { encode } from "../src/core/codec.js";
import { SceneCopy } from "../dist/core/scene-copy.js";
import { eventually, next, row, Site } from "./support.js";

async function copyOfRow(t, count) {
  const site = await Site.start(t);
  await site.publisher.publish("row", row(count), { keep: "memory" });
  const client = await site.connect();
  return { site, client, copy: await client.follow("row") };
}

async function assertCaughtUp(site, copy) {
  const { roots, revision } = await site.publisher.call("scene.get", { scene: "row" });
  await eventually(() => assert.equal(copy.revision, revision));
  assert.deepEqual(copy.roots, new Map(roots.map((root) => [keyOf(root), root])));
}

test("a copy is read again after a reconnect only if the scene has changed", async (t) => {
  const { site, client, copy } = await copyOfRow(t, 5000);
  assert.equal(copy.roots.size, 5000);
  await site.publisher.move("row", [1], { positions: [1, 2, 3] });
  await eventually(() => assert.deepEqual(copy.roots.get(1).position, [1, 2, 3]));
  const revision = await eventually(() => copy.revision ?? assert.fail("behind"));

  site.cut();
  await next(client, "state");
  assert.equal(copy.revision, undefined);
  site.delivered = 0;
  site.reachable = true;
  await eventually(() => assert.equal(copy.revision, revision));
  assert.ok(site.delivered < 5000, `${site.delivered} bytes`);

  site.cut();
  await site.publisher.register("row", { remove: [2] });
  site.reachable = true;
  assert.deepEqual((await next(copy, "change")).removed, [2]);
  assert.equal(copy.roots.size, 4999);
});

test("a copy empties with its scene, and fills when that returns", async (t) => {
  const { site, copy } = await copyOfRow(t, 8);
  await site.publisher.call("scene.drop", { scene: "row" });
  await eventually(() => assert.equal(copy.roots.size, 0));
  await site.restart();
  await site.publisher.publish("row", row(3));
  await assertCaughtUp(site, copy);
});

test("a copy goes on following a scene that is dropped and made again at once", async (t) => {
  const { site, copy } = await copyOfRow(t, 8);
  site.publisher.call("scene.drop", { scene: "row" });
  await site.publisher.register("row", { ...row(3), keep: "memory" });
  await assertCaughtUp(site, copy);
  await site.publisher.register("row", { remove: [0] });
  await assertCaughtUp(site, copy);
});

test("closing one copy leaves another of the same scene live", async (t) => {
  const { site, client, copy } = await copyOfRow(t, 8);
  (await client.follow("row", { moves: false })).close();
  await client.call("ping", {});
  await site.publisher.move("row", [1], { positions: [1, 2, 3] });
  await assertCaughtUp(site, copy);
});

test("a copy and its events end right after random edits, replacements and cuts", async (t) => {
  const { site, copy } = await copyOfRow(t, 40);
  const mirror = new Map(copy.roots);
  copy.on("change", ({ changed, removed }) => {
    for (const key of removed) assert.ok(mirror.delete(key));
    for (const root of changed) mirror.set(keyOf(root), root);
  });
  MathUtils.seededRandom(6);
  const below = (limit) => Math.floor(MathUtils.seededRandom() * limit);
  const { publisher } = site;
  const actions = [
    () => publisher.move("row", [below(40)], { positions: [below(99), 0, 1] }),
    () => publisher.register("row", { remove: [below(40), `/loose/${below(9)}`] }),
    () => publisher.register("row", { roots: [row(40).roots[below(40)]] }),
    () => publisher.register("row", { roots: [{ path: `/loose/${below(9)}`, items: below(5) }] }),
    () => below(6) === 0 && publisher.publish("row", row(below(40))),
    () => below(6) === 0 && site.cut(),
  ];
  for (let round = 0; round < 15; round++) {
    for (let i = 0; i < 30; i++) {
      await actions[below(actions.length)]();
      site.reachable = true;
      await turn();
    }
    await publisher.register("row", { roots: [{ path: "/round", items: round }] });
    await assertCaughtUp(site, copy);
    assert.deepEqual(mirror, copy.roots);
  }
});

test("a copy fills in assets, and follows their changes", async (t) => {
  const { site, copy } = await copyOfRow(t, 1);
  const roots = ["/a", "/b"].map((path) => ({ path, asset: "tree", position: [1, 2, 3] }));
  const tree = { items: 2, uris: ["fine.glb", null] };
  await site.publisher.register("row", { assets: { tree }, roots });
  await eventually(() => assert.deepEqual(copy.roots.get("/b"), { ...roots[1], ...tree }));

  // The edit lists only a root that does not use the asset.
  const changing = next(copy, "change");
  const other = { path: "/c", items: 1 };
  await site.publisher.register("row", { assets: { tree: { items: 3 } }, roots: [other] });
  assert.deepEqual((await changing).changed.map(keyOf).sort(), ["/a", "/b", "/c"]);
  assert.deepEqual(copy.roots.get("/b"), { ...roots[1], items: 3 });
});

test("a copy can keep only some roots", async (t) => {
  const { site, client, copy: whole } = await copyOfRow(t, 8);
  const only = new Set([1, 2]);
  const copy = await SceneCopy.open(client, "row", { only });
  const agree = async () => {
    await assertCaughtUp(site, whole);
    await eventually(() => assert.equal(copy.revision, whole.revision));
    assert.deepEqual(copy.roots, new Map([...whole.roots].filter(([key]) => only.has(key))));
  };
  await site.publisher.move("row", [1, 3], { positions: [1, 2, 3, 4, 5, 6] });
  await agree();
  only.add(3).delete(1);
  copy.update([1, 3]);
  // It returns while the first change is under way.
  only.add(1);
  copy.update([1]);
  await agree();
  await site.publisher.publish("row", row(2));
  await agree();
});

test("a root's odd data does not end the link", async (t) => {
  const { site, copy } = await copyOfRow(t, 1);
  const data = JSON.parse('{"__proto__": {"admin": true}, "nine long": 1}');
  await site.publisher.register("row", { roots: [{ path: "/odd", items: 1, data }] });
  const odd = await eventually(() => copy.roots.get("/odd").data);
  assert.deepEqual(odd, { '"__proto__"': { admin: true }, "nine long": 1 });
});

test("integers of 64 bits are exact, both ways", async (t) => {
  const { site, copy } = await copyOfRow(t, 1);
  const safe = Number.MAX_SAFE_INTEGER;
  const data = {
    bigints: [2n ** 64n - 1n, 2n ** 53n + 1n, 2n ** 53n, -(2n ** 53n), -(2n ** 63n)],
    numbers: { safe, least: -safe, wide: 2 ** 32, float: 2 ** 60, fraction: 0.5 },
  };
  const before = structuredClone(data);
  const changed = next(copy, "change");
  await site.publisher.register("row", { meta: data, roots: [{ path: "/ids", items: 1, data }] });
  await changed;
  assert.deepEqual([copy.roots.get("/ids").data, copy.meta, data], [before, before, before]);
  // Other languages tell an integer from a float.
  assert.equal(Buffer.from(encode([2 ** 32])).toString("hex"), "91cf0000000100000000");

  const roots = [{ path: "/ids", items: 1, data: [-(2n ** 63n) - 1n] }];
  await assert.rejects(site.publisher.register("row", { roots }), { message: /64 bits/ });
});
