// Describing views: the roots that they hold, and what each step says of them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { keyOf } from "lodd";
import { MathUtils } from "three";
import { Selections } from "../src/core/selections.js";
import { at, eventually, next, Site } from "./support.js";

const NOTHING = { added: [], moved: [], edited: [], removed: [] };
const changesOf = ({ added, moved, edited, removed }) => ({ added, moved, edited, removed });

test("a step's parts apply together, and a merged root counts once", () => {
  const held = new Selections();
  const take = (part) => held.take({ roots: [], lods: [], ...part });
  const { roots } = held.descriptions;
  const tree = (id, x = 0) => [`/${id}`, id, "tree", [x, 0, 0]];

  const first = { described: [tree(1), tree(2), tree(3)], roots: [1, 2, 3], lods: [0, 0, 0] };
  assert.equal(take({ ...first, reset: true, more: true }), undefined);
  assert.equal(roots.size, 0);
  const opened = take({ assets: { tree: { items: 2 } }, moved: [1, [5, 0, 0]] });
  assert.deepEqual(changesOf(opened), { ...NOTHING, added: [1, 2, 3] });
  const one = { path: "/1", id: 1, asset: "tree", items: 2, position: [5, 0, 0] };
  assert.deepEqual(roots.get(1), one);

  const merged = take({
    described: [tree(2, 1), tree(4)],
    moved: [1, [6, 0, 0], 2, [7, 0, 0], 3, [8, 0, 0], 9, [0, 0, 0]],
    roots: [3, 4, 9],
    lods: [null, null, null],
  });
  assert.deepEqual(changesOf(merged), { added: [], moved: [1], edited: [2], removed: [3] });
  assert.deepEqual([...roots.keys()], [1, 2]);
  assert.deepEqual(roots.get(2).position, [7, 0, 0]);
});

const TOWN = {
  meta: { base_uri: "https://example.org/town/" },
  heuristics: { near: { type: "distance", thresholds: [15, 35], vanish: true } },
  assets: { tree: { items: 2, uris: ["tree.glb", null], costs: [9, 1], heuristics: ["near"] } },
  roots: [0, 1, 2, 3, 4, 5].map((id) => ({
    path: `/tree/${id}`,
    id,
    asset: "tree",
    position: [10 * id, 0, 0],
  })),
};

const sorted = (keys) => [...keys].sort();

/** A lockstep view of the town from the origin. `step` gives what the next camera does to it. */
async function viewOfTown(t, options) {
  const site = await Site.start(t);
  await site.publisher.publish("town", TOWN);
  const client = await site.connect();
  const all = { describe: true, sparse: true, lockstep: true, name: "player", ...options };
  const view = await client.openView("town", all);
  let last;
  view.on("step", (step) => (last = step));
  const step = async (x = 0) => {
    last = NOTHING;
    await view.step(at(x));
    const lists = Object.entries(changesOf(last)).filter(([, keys]) => keys.length > 0);
    return Object.fromEntries(lists.map(([name, keys]) => [name, sorted(keys)]));
  };
  assert.deepEqual(await step(), { added: [0, 1, 2, 3] });
  return { site, client, view, step };
}

test("a describing view holds what it reports, and says what became of each root", async (t) => {
  const { site, view, step } = await viewOfTown(t);
  const { publisher } = site;
  assert.deepEqual(view.roots.get(1), { ...TOWN.roots[1], ...TOWN.assets.tree });
  assert.deepEqual(view.assets, new Map(Object.entries(TOWN.assets)));
  assert.deepEqual(view.heuristics.get("near").thresholds, [15, 35]);
  assert.deepEqual(await step(40), { added: [4, 5], removed: [0] });

  const tree = view.roots.get(4);
  const transform = [0, 0, -2, 0, 0, 2, 0, 0, 2, 0, 0, 0, 41, 0, 0, 1];
  await publisher.move("town", [0, 4], {
    transforms: [...transform.slice(0, 12), -1, 0, 0, 1, ...transform],
  });
  await publisher.register("town", { roots: [{ ...TOWN.roots[5], data: "felled" }] });
  assert.deepEqual(await step(40), { moved: [4], edited: [5] });
  assert.equal(view.roots.get(4), tree);
  assert.deepEqual([tree.transform, tree.position], [transform, undefined]);

  const bare = { items: 2, heuristics: ["near"] };
  await publisher.register("town", { assets: { tree: bare } });
  assert.deepEqual(await step(40), { edited: [1, 2, 3, 4, 5] });
  assert.deepEqual(view.roots.get(5), { ...TOWN.roots[5], ...bare, data: "felled" });

  await view.set({ describe: false });
  assert.deepEqual(await step(40), { removed: [1, 2, 3, 4, 5] });
  assert.equal(view.selections.size, 5);
  const { roots } = await publisher.evaluate("town", at(-30), { describe: true, sparse: true });
  assert.deepEqual(sorted(roots.keys()), [0]);
  assert.deepEqual(roots.get(0).heuristics, ["near"]);
});

test("move_every holds back the moves of coarse roots, but not the last", async (t) => {
  const { site, view, step } = await viewOfTown(t, { move_every: [1, 4] });
  const moved = [];
  for (let y = 1; y <= 12; y++) {
    await site.publisher.move("town", [0, 2], { positions: [0, y, 0, 20, y, 0] });
    moved.push(...((await step()).moved ?? []));
  }
  assert.equal(moved.filter((key) => key === 0).length, 12);
  assert.ok(moved.filter((key) => key === 2).length <= 4);
  for (let i = 0; i < 4; i++) await step();
  assert.deepEqual(view.roots.get(2).position, [20, 12, 0]);
});

test("after a cut or a restart, a step has only what differs from before", async (t) => {
  const { site, view } = await viewOfTown(t, { lockstep: false });
  const tree = view.roots.get(1);
  site.cut();
  await site.publisher.move("town", [1], { positions: [11, 0, 0] });
  const roots = [
    { ...TOWN.roots[2], data: 1 },
    { path: "/new", items: 2 },
  ];
  await site.publisher.register("town", { remove: [3], roots, meta: { night: true } });
  await site.restart();
  site.reachable = true;
  const step = await next(view, "step");
  assert.deepEqual(changesOf(step), { added: ["/new"], moved: [1], edited: [2], removed: [3] });
  assert.deepEqual([step.meta, step.reset], [{ night: true }, true]);
  assert.equal(view.roots.get(1), tree);
  assert.deepEqual(tree.position, [11, 0, 0]);

  site.cut();
  site.reachable = true;
  assert.deepEqual(changesOf(await next(view, "step")), NOTHING);
});

test("after a restart, a lockstep view takes no step until its next camera", async (t) => {
  const { site, view, step } = await viewOfTown(t);
  site.cut();
  await site.publisher.move("town", [1], { positions: [11, 0, 0] });
  await site.restart();
  site.reachable = true;
  await view.override({});
  assert.deepEqual(view.roots.get(1).position, [10, 0, 0]);
  assert.deepEqual(await step(), { moved: [1] });
});

/** What a client makes of a view's events alone. */
function mirrorOf(view) {
  const mirror = structuredClone(view.roots);
  view.on("step", ({ added, moved, edited, removed }) => {
    for (const key of added) assert.ok(!mirror.has(key));
    for (const key of [...moved, ...edited]) assert.ok(mirror.has(key));
    for (const key of removed) assert.ok(mirror.delete(key));
    for (const key of [...added, ...edited]) mirror.set(key, structuredClone(view.roots.get(key)));
    for (const key of moved) {
      const { position, transform } = view.roots.get(key);
      delete mirror.get(key)[position ? "transform" : "position"];
      Object.assign(mirror.get(key), position ? { position } : { transform });
    }
  });
  return mirror;
}

test("a view, its watcher and their events are right after random edits and cuts", async (t) => {
  const { site, view } = await viewOfTown(t, { lockstep: false, move_every: [1] });
  const watch = await (await site.connect()).watch("player");
  const mirrors = new Map([view, watch].map((it) => [it, mirrorOf(it)]));
  const { publisher } = site;

  MathUtils.seededRandom(13);
  const below = (limit) => Math.floor(MathUtils.seededRandom() * limit);
  const position = () => [below(900) / 10, below(3), 0.001];
  const transform = () => [0, 0, -1, 0, 0, 1 + below(2), 0, 0, 1, 0, 0, 0, ...position(), 1];
  const pathOf = (n) => (n < 20 ? `/tree/${n}` : `/tree/${n - 20}/fine/nest`);
  const keyFor = (n) => (n < 10 ? n : pathOf(n));
  const levels = () => ({
    items: ["fine", "rough"],
    heuristics: [below(2) ? "near" : { type: "distance", thresholds: [1 + below(50)] }],
    ...(below(2) && { uris: [`${below(9)}.glb`, ["a.glb", "b.glb"]] }),
  });
  const root = (n = below(30)) => ({
    path: pathOf(n),
    ...(n < 10 && { id: n }),
    ...(below(3) ? { asset: ["tree", "rock"][below(2)] } : levels()),
    ...(below(2) ? { position: position() } : { transform: transform() }),
    ...(below(4) === 0 && { data: { age: below(9) } }),
  });
  const world = () => ({
    heuristics: TOWN.heuristics,
    assets: { tree: levels(), rock: levels() },
    roots: Array.from({ length: 30 }, (_, n) => root(n)),
  });
  const near = () => ({ ...TOWN.heuristics.near, thresholds: [below(20), 20 + below(30)] });
  const actions = [
    () => publisher.move("town", [keyFor(below(30))], { positions: position() }),
    () => publisher.move("town", [keyFor(below(30))], { transforms: transform() }),
    () => publisher.register("town", { remove: [keyFor(below(30))] }),
    () => publisher.register("town", { roots: [root()] }),
    () => publisher.register("town", { roots: [root()], assets: { tree: levels() } }),
    () => publisher.register("town", { heuristics: { near: near() }, meta: { hour: below(24) } }),
    () => view.setCamera(at(below(90))),
    () => view.attached && view.step(at(below(90))),
    () => below(8) === 0 && publisher.publish("town", world()),
    () => below(8) === 0 && site.cut(),
  ];

  await publisher.publish("town", world());
  for (let round = 0; round < 25; round++) {
    for (let i = 0; i < 20; i++) {
      await actions[below(actions.length)]();
      site.reachable = true;
    }
    await view.step(at(below(90)));
    const roots = [...view.selections.keys()];
    const page = await publisher.call("scene.get", { scene: "town", roots });
    const { meta = {} } = await publisher.call("scene.get", { scene: "town" });
    const expected = new Map(
      page.roots.map((it) => [keyOf(it), { ...it, ...page.assets?.[it.asset] }]),
    );
    assert.equal(expected.size, roots.length);
    const check = (it) => {
      assert.deepEqual([it.roots, mirrors.get(it), it.meta], [expected, expected, meta]);
      if (page.heuristics.near) assert.deepEqual(it.heuristics.get("near"), page.heuristics.near);
    };
    check(view);
    await eventually(() => check(watch));
  }
});
