import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Streamer } from "lodd/three";
import * as THREE from "three";
import { squareOf, tileset, TO_EARTH } from "../bench/terrain.js";
import { serve } from "../town/server.js";
import { Shape } from "../town/shape.js";
import { FILE_BYTES, Rig } from "./streaming.js";
import { defer, eventually, next, scratch, Site } from "./support.js";

const BOX = [
  [-1, -1, -1],
  [1, 1, 1],
];

const levels = (thresholds, more) => [{ type: "distance", extent: BOX, thresholds, ...more }];
const TREE = { items: 3, uris: ["full", "simple", "card"], heuristics: levels([20, 40]) };

/** A root with one file, which is its name. */
function thing(name, position, more) {
  const path = `/${name}`;
  return { path, items: 1, uris: [name], heuristics: levels([]), position, ...more };
}

/** A house with two rooms, of which `back` is behind a camera at the origin. */
const HOUSE = [
  {
    path: "/house",
    items: ["inside", "outside"],
    uris: [null, "shell"],
    heuristics: levels([50], { extent: BOX.map((corner) => corner.map((it) => 20 * it)) }),
  },
  thing("front", [0, 0, -10], { path: "/house/inside/front" }),
  thing("back", [0, 0, 10], { path: "/house/inside/back" }),
];

async function open(t, document, options) {
  const site = await Site.start(t);
  await site.publisher.publish("s", document, { keep: "memory" });
  return Object.assign(await Rig.open(t, site, "s", options), { site, publisher: site.publisher });
}

function oneTree(t, options) {
  return open(t, { roots: [{ path: "/tree", ...TREE, position: [0, 0, -10] }] }, options);
}

function positionOf({ matrix }) {
  return new THREE.Vector3().setFromMatrixPosition(matrix);
}

function write(t, name, content) {
  const file = path.join(scratch(t), name);
  fs.writeFileSync(file, content);
  return file;
}

test("the coarsest level comes first, and a level stays until its successor has loaded", async (t) => {
  const rig = await oneTree(t);
  assert.equal(rig.streamer.complete, false);
  await rig.go();
  assert.deepEqual(rig.requested, ["card", "full"]);
  await rig.finish("card");
  assert.deepEqual([rig.drawn, rig.streamer.complete], [["card"], false]);
  await rig.finish("full");
  assert.deepEqual([rig.drawn, rig.streamer.complete], [["full"], true]);
  await rig.go(0, 0, 20);
  assert.deepEqual(rig.drawn, ["full"]);
  await rig.finish("simple");
  assert.deepEqual(rig.drawn, ["simple"]);
});

test("overrides show all levels or none, and an edit keeps the old files until the new load", async (t) => {
  const rig = await oneTree(t);
  const override = async (mode) => {
    await rig.streamer.view.override({ "/": { mode } });
    await rig.go();
    await rig.finishAll();
    return rig.drawn;
  };
  assert.deepEqual(await override("allLOD"), ["card", "full", "simple"]);
  assert.deepEqual(await override("noLOD"), []);
  assert.deepEqual(await override("noOverride"), ["full"]);

  await rig.publisher.register("s", { roots: [thing("tree", [0, 0, -5], { uris: [["a", "b"]] })] });
  await rig.go();
  await rig.finish("a");
  assert.deepEqual(rig.drawn, ["full"]);
  await rig.finish("b");
  assert.deepEqual(rig.drawn, ["a", "b"]);
  await rig.publisher.register("s", { remove: ["/tree"] });
  await rig.go();
  assert.deepEqual([rig.drawn, rig.streamer.stats.drawn], [[], 0]);
});

test("a parent stays until its children in view have loaded, and covers for the others", async (t) => {
  const rig = await open(t, { roots: HOUSE });
  await rig.go(0, 0, 100);
  await rig.finish("shell");
  await rig.go(0, 0, 0);
  assert.deepEqual([rig.drawn, [...rig.loading.keys()]], [["shell"], ["front", "back"]]);
  await rig.finish("front");
  assert.deepEqual(rig.drawn, ["front"]);
  rig.camera.rotateY(Math.PI);
  rig.frame();
  assert.deepEqual(rig.drawn, ["front", "shell"]);
  await rig.finish("back");
  assert.deepEqual(rig.drawn, ["back", "front"]);

  // A new room leaves no hole, so the shell does not come back for it.
  await rig.publisher.register("s", {
    roots: [thing("attic", [0, 0, 15], { path: "/house/inside/attic" })],
  });
  await rig.go();
  assert.deepEqual([rig.drawn, [...rig.loading.keys()]], [["back", "front"], ["attic"]]);
});

test("children stay until their parent has loaded", async (t) => {
  const rig = await open(t, { roots: HOUSE });
  await rig.go();
  await rig.fail("shell");
  await rig.finishAll();
  await rig.go(0, 0, 100);
  assert.deepEqual([rig.drawn, rig.streamer.view.roots.size], [["back", "front"], 1]);
  rig.frame(500);
  await rig.finish("shell");
  assert.deepEqual(rig.drawn, ["shell"]);
});

test("loads go a few at a time, nearest in view first, and are cancelled", async (t) => {
  const places = { behind: 5, far: -300, near: -10, middle: -100 };
  const heuristics = levels([400], { vanish: true });
  const roots = Object.entries(places).map(([name, z]) => thing(name, [0, 0, z], { heuristics }));
  const rig = await open(t, { roots }, { concurrency: 2, sparse: true });
  await rig.go();
  assert.deepEqual(rig.requested, ["near", "middle"]);
  await rig.finish("near");
  assert.deepEqual([...rig.loading.keys()], ["middle", "far"]);
  await rig.go(0, 0, 200);
  assert.deepEqual([rig.cancelled, [...rig.loading.keys()]], [["far"], ["middle", "behind"]]);
  rig.streamer.close();
  assert.deepEqual([rig.loading.size, rig.disposed, rig.errors], [0, ["near"], []]);
});

test("a failed load is tried again, later each time", async (t) => {
  const rig = await open(t, { roots: [thing("a", [0, 0, -5])] });
  await rig.go();
  for (const wait of [500, 1000, 2000]) {
    await rig.fail("a");
    rig.frame(wait - 1);
    assert.equal(rig.loading.size, 0);
    rig.frame(1);
  }
  await rig.finish("a");
  assert.deepEqual([rig.drawn, rig.errors], [["a"], Array(3).fill("cannot load a: no luck")]);
});

test("above the cap, the longest unused files go, and nothing is prefetched", async (t) => {
  const heuristics = levels([50], { vanish: true });
  const roots = [..."abcd"].map((name, at) => thing(name, [200 * at, 0, -10], { heuristics }));
  const rig = await open(t, { roots }, { memory: 3 * FILE_BYTES });
  for (const x of [0, 200, 400, 0, 600]) {
    await rig.go(x, 0, 0);
    await rig.finishAll();
  }
  assert.deepEqual([rig.requested, rig.disposed], [[..."abcd"], ["b"]]);
  assert.equal(rig.streamer.stats.bytes, 3 * FILE_BYTES);

  const none = await open(t, { roots: HOUSE }, { memory: 0 });
  await none.go();
  await none.finishAll();
  assert.deepEqual([none.requested, none.drawn], [["shell", "front"], ["front"]]);
});

test("what lies ahead of a moving camera is prefetched", async (t) => {
  const heuristics = levels([50], { vanish: true });
  const roots = [thing("ahead", [0, 0, -120], { heuristics })];
  const rig = await open(t, { roots }, { lookAhead: 1000 });
  await rig.go();
  rig.time += 250;
  await rig.go(0, 0, -20);
  await eventually(async () => (await rig.go(), assert.deepEqual(rig.requested, ["ahead"])));
  await rig.finish("ahead");
  assert.deepEqual(rig.drawn, []);
  await rig.go(0, 0, -100);
  assert.deepEqual([rig.drawn, rig.requested], [["ahead"], ["ahead"]]);
});

test("cameras are spaced out, the last one is sent, and a page that draws on demand hears of it", async (t) => {
  const rig = await oneTree(t, { cameraInterval: 50 });
  const sent = () => rig.streamer.view.camera.position[0];
  await rig.go();
  rig.streamer.on("change", () => rig.frame(10));
  rig.camera.position.x = 1;
  rig.frame();
  const since = rig.time;
  await eventually(() => assert.equal(sent(), 1));
  assert.equal(rig.time - since, 50);
});

test("every frame asks for a step while roots move", async (t) => {
  const rig = await oneTree(t, { cameraInterval: 50 });
  const { mock } = t.mock.method(rig.streamer.view, "setCamera");
  const camerasIn = (frames, elapsed) => {
    const before = mock.callCount();
    for (let frame = 0; frame < frames; frame++) rig.frame(elapsed);
    return mock.callCount() - before;
  };
  await rig.go();
  assert.equal(camerasIn(5, 100), 0);
  await rig.publisher.move("s", ["/tree"], { positions: [1, 0, -10] });
  await rig.go();
  assert.deepEqual([camerasIn(5, 10), camerasIn(5, 1000)], [5, 0]);
});

test("fades share out the pixels, even when cut short, and end by themselves", async (t) => {
  const rig = await oneTree(t, { fade: 400 });
  const shares = () =>
    Object.fromEntries(rig.instances.map(({ url, low, high }) => [url, [low, high]]));
  for (const z of [20, 0]) {
    await rig.go(0, 0, z);
    await rig.finishAll();
  }
  rig.frame(400);
  await rig.go(0, 0, 20);
  rig.frame(100);
  assert.deepEqual(shares(), { simple: [0, 0.25], full: [0.25, 1] });
  await rig.go(0, 0, 100);
  rig.frame(200);
  assert.deepEqual(shares(), { card: [0, 0.5], simple: [0.5, 0.75], full: [0.75, 1] });
  assert.equal(rig.streamer.complete, false);
  rig.frame(200);
  assert.deepEqual([shares(), rig.streamer.complete], [{ card: [0, 1] }, true]);
});

test("an asset's roots are one mesh, and move, to a millimetre on the Earth", async (t) => {
  const far = 6_378_137.123;
  const roots = [0, 1, 2, 3, 4].map((id) => {
    return { path: `/${id}`, id, asset: "tree", position: [far + id, far, -10] };
  });
  const rig = await open(t, { assets: { tree: TREE }, roots });
  await rig.go(far, far, 0);
  await rig.finishAll();
  assert.deepEqual([rig.streamer.object.children.length, rig.requested.length], [1, 2]);

  const mirrored = new THREE.Matrix4().makeScale(-1, 1, 1).setPosition(far - 3.0015, far, -12);
  await rig.publisher.register("s", { remove: [0] });
  await rig.publisher.move("s", [2], { positions: [far + 0.0025, far, -5] });
  await rig.publisher.move("s", [3], { transforms: mirrored.elements });
  await rig.go();
  const offsets = rig.instances.map((it) => (positionOf(it).x - far).toFixed(4));
  assert.deepEqual(offsets.sort(), ["-3.0015", "0.0025", "1.0000", "4.0000"]);
  const signs = rig.streamer.object.children.map((it) => it.matrixWorld.determinant());
  assert.deepEqual(signs, [1, -1]);

  const ray = new THREE.Raycaster(new THREE.Vector3(far + 4, far, 0), new THREE.Vector3(0, 0, -1));
  assert.equal(rig.streamer.rootAt(ray.intersectObject(rig.streamer.object)[0]).id, 4);
});

test("the streamer's object may be moved, and the camera is measured from it", async (t) => {
  const rig = await oneTree(t);
  rig.streamer.object.position.set(0, 0, -40);
  rig.streamer.object.scale.setScalar(2);
  await rig.go();
  await rig.finishAll();
  assert.deepEqual(rig.drawn, ["simple"]);
  assert.deepEqual(positionOf(rig.instances[0]).toArray(), [0, 0, -60]);
  rig.streamer.object.position.x = 1;
  rig.streamer.object.updateMatrixWorld();
  assert.deepEqual(positionOf(rig.instances[0]).toArray(), [1, 0, -60]);
});

test("a cut in the network changes nothing on screen", async (t) => {
  const rig = await oneTree(t);
  await rig.go();
  await rig.finishAll();
  const [mesh] = rig.streamer.object.children;
  rig.site.cut();
  await rig.publisher.move("s", ["/tree"], { positions: [1, 0, -10] });
  rig.site.reachable = true;
  await eventually(() => (rig.frame(), assert.equal(positionOf(rig.instances[0]).x, 1)));
  assert.deepEqual([rig.streamer.object.children, rig.requested.length], [[mesh], 2]);
});

test("nor does a crash of the daemon", async (t) => {
  const rig = await oneTree(t, { hysteresis: { distance: 5 } });
  await rig.publisher.publish("s", { roots: [{ path: "/tree", ...TREE }] }, { keep: "disk" });
  for (const z of [30, 44]) {
    await rig.go(0, 0, z);
    await rig.finishAll();
  }
  const before = [[...rig.streamer.object.children], rig.requested.length, ["simple"]];
  const step = next(rig.streamer.view, "step");
  await rig.site.restart("SIGKILL");
  await step;
  await rig.go();
  await rig.finishAll();
  assert.deepEqual([rig.streamer.object.children, rig.requested.length, rig.drawn], before);
});

test("wrong options, and a scene that a sparse view cannot draw, are reported", async (t) => {
  const rig = await oneTree(t, { sparse: true });
  await rig.go();
  assert.match(rig.errors.join(), /^\/tree cannot vanish/);
  const opening = (options) => Streamer.open(rig.client, "s", options);
  await assert.rejects(opening({ concurrency: 0 }), /concurrency: must be a number, 1 or more/);
  await assert.rejects(opening({ blend: true }), /give `fade` instead/);
  await assert.rejects(opening({ fades: 1 }), /fades: unknown key/);
});

test("the nodes of a glb file with MSFT_lod are drawn where the file has them", async (t) => {
  const lod = (...ids) => ({ extensions: { MSFT_lod: { ids } } });
  const coverage = (least) => ({ extras: { MSFT_screencoverage: [least] } });
  const glb = new Shape().box(0xffffff, [0, 0, 0], [1, 1, 1]).toGlb({
    scenes: [{ nodes: [0] }],
    nodes: [
      { translation: [100, 0, 0], children: [1] },
      { mesh: 0, translation: [0, 1, 0], children: [3], ...lod(2), ...coverage(0.001) },
      { mesh: 0, translation: [0, 2, 0] },
      { mesh: 0, translation: [0, 3, 0], ...lod(4), ...coverage(1e-9) },
      { mesh: 0 },
    ],
  });
  const site = await Site.start(t, { scenes: { s: write(t, "a.glb", glb) } });
  const asked = [];
  const server = await serve(site.directHome, (name) => (asked.push(name) > 1 ? glb : undefined));
  defer(t, () => (server.close(), server.closeAllConnections()));
  const baseUri = `http://127.0.0.1:${server.address().port}/models/`;
  const rig = await Rig.open(t, site, "s", { load: undefined, baseUri });

  const placesFrom = async (z) => {
    await rig.go(100, 0, z);
    await eventually(() => (rig.frame(500), assert.ok(rig.streamer.complete)));
    return rig.instances.map((it) => positionOf(it).toArray().join()).sort();
  };
  assert.deepEqual(await placesFrom(10), ["100,1,0", "100,4,0"]);
  assert.deepEqual(await placesFrom(1000), ["100,2,0"]);
  assert.deepEqual([asked.length, rig.errors], [2, [`cannot load ${baseUri}a.glb: HTTP 404`]]);
});

async function overTerrain(t, options) {
  const file = write(t, "tileset.json", JSON.stringify(tileset(6)));
  const site = await Site.start(t, { scenes: { s: file } });
  const rig = await Rig.open(t, site, "s", { max_error: 32, concurrency: 64, ...options });
  rig.streamer.object.applyMatrix4(TO_EARTH.clone().invert());
  // It looks north and down, and flies east.
  rig.camera.rotation.x = 0.7;
  for (let east = -4500; east <= 4500; east += 500) {
    await rig.go(east, 0, 200);
    await rig.finishAll();
  }
  const { roots, selections } = rig.streamer.view;
  const selected = [...roots].flatMap(([key, { uris }]) => uris[selections.get(key)] ?? []).sort();
  return { rig, selected };
}

test("detail out of view loads only once the camera rests", async (t) => {
  const { rig, selected } = await overTerrain(t);
  assert.ok(rig.streamer.complete);
  assert.ok(selected.some((url) => !rig.requested.includes(url)));
  rig.frame(500);
  await rig.finishAll();
  assert.deepEqual(rig.drawn, selected);
});

test("with memory full, what a flight has passed is dropped", async (t) => {
  const { rig, selected } = await overTerrain(t, { memory: 0 });
  assert.deepEqual(
    rig.drawn.filter((url) => !selected.includes(url)),
    [],
  );
  assert.ok(rig.streamer.stats.bytes < FILE_BYTES * rig.streamer.stats.roots);
});

test("under random flights, loads and failures, the ground in view is always covered", async (t) => {
  const file = write(t, "tileset.json", JSON.stringify(tileset(5)));
  const site = await Site.start(t, { scenes: { s: file } });
  const random = THREE.MathUtils.seededRandom;
  const spread = (width) => (random() - 0.5) * width;
  const ground = Array.from({ length: 256 }, (_, at) => {
    const [east, north] = [at % 16, at >> 4].map((it) => (it - 7.5) * 625);
    return { east, north, point: new THREE.Vector3(east, north, 0).applyMatrix4(TO_EARTH) };
  });

  for (const [seed, fade, memory] of [
    [1, 0, 1e9],
    [2, 160, 1e9],
    [6, 160, 0],
    [4, 0, 30 * FILE_BYTES],
  ]) {
    random(seed);
    const options = { fade, memory, concurrency: 6, max_error: 64, lookAhead: 300 * (seed % 2) };
    const rig = await Rig.open(t, site, "s", options);
    const { camera } = rig;
    const expectCover = () => {
      const toClip = camera.projectionMatrix.clone().multiply(camera.matrixWorldInverse);
      const frustum = new THREE.Frustum().setFromProjectionMatrix(toClip);
      const tiles = rig.instances.map((it) => ({ ...it, ...squareOf(it.url) }));
      for (const { east, north } of ground.filter(({ point }) => frustum.containsPoint(point))) {
        const over = tiles.filter(({ west, south, size }) =>
          [east - west, north - south].every((it) => it > 0 && it < size),
        );
        let covered = 0;
        for (const { low, high } of over.sort((a, b) => a.low - b.low)) {
          if (low <= covered) covered = Math.max(covered, high);
        }
        assert.equal(covered, 1, `seed ${seed}, at ${rig.time} ms: a hole at ${east}, ${north}`);
      }
    };
    const jump = () => {
      camera.position.set(spread(9000), spread(9000), 100 + 6000 * random() ** 3);
      camera.position.applyMatrix4(TO_EARTH);
    };
    const turn = () => camera.lookAt(ground[Math.floor(random() * ground.length)].point);

    jump();
    turn();
    await rig.go();
    await rig.finish("models/0-0-0.glb");
    for (let step = 0; step < 400; step++) {
      const choice = random();
      const urls = [...rig.loading.keys()];
      const url = urls[Math.floor(random() * urls.length)];
      if (choice < 0.15) {
        (choice < 0.05 ? jump : turn)();
        rig.frame();
        expectCover();
        await rig.go();
      } else if (choice < 0.4 || !url) rig.frame(50);
      else if (choice < 0.45) await rig.fail(url);
      else await rig.finish(url);
      expectCover();
    }

    // In the end it draws what the daemon selects, and with room for them, all that is out of view.
    for (let round = 0; round < 3; round++) {
      rig.frame(30_000);
      await rig.finishAll();
    }
    const { roots, selections } = rig.streamer.view;
    const selected = [...roots].flatMap(([key, { uris }]) => uris[selections.get(key)] ?? []);
    assert.ok(rig.streamer.complete);
    if (memory === 1e9) assert.deepEqual(rig.drawn, selected.sort());
    expectCover();
    const yUp = new THREE.Matrix4().makeRotationX(Math.PI / 2).premultiply(TO_EARTH).elements;
    assert.ok(rig.instances[0].matrix.elements.every((it, at) => Math.abs(it - yUp[at]) < 1e-6));

    // Nothing is held once nothing is selected.
    await rig.streamer.view.override({ "/": { mode: "noLOD" } });
    await rig.go();
    rig.frame(1000);
    assert.deepEqual(rig.drawn, []);
    if (memory === 0 && !options.lookAhead) assert.equal(rig.streamer.stats.bytes, 0);
    rig.streamer.close();
  }
});

test("under random edits of nested roots, it ends by drawing what is selected", async (t) => {
  const site = await Site.start(t);
  const random = THREE.MathUtils.seededRandom;
  const below = (count) => Math.floor(random() * count);
  const anyPath = () =>
    Array.from({ length: 1 + below(3) }, () => `/${below(2)}`).join(random() < 0.8 ? "/a" : "/b");
  const anyRoot = () => ({
    path: anyPath(),
    id: random() < 0.6 ? below(10) : undefined,
    items: ["a", "b"],
    uris: [0, 1].map(() => Array.from({ length: below(3) }, () => `file${below(1e6)}`)),
    heuristics: levels([30, 60], { vanish: true }),
    position: [0, 0, below(60) - 30],
  });
  // The daemon refuses those that clash with the scene.
  const tryTo = (edit) =>
    site.publisher.register("s", edit).catch((error) => assert.ok(error.code));

  for (const seed of [1, 2, 4, 7, 39]) {
    random(seed);
    await site.publisher.publish("s", {}, { keep: "memory" });
    const options = { fade: 100 * (seed % 2), sparse: seed % 4 > 1 };
    const rig = await Rig.open(t, site, "s", options);
    for (let step = 1; step <= 200; step++) {
      const choice = random();
      if (choice < 0.4) await tryTo({ roots: [anyRoot()] });
      else if (choice < 0.5) await tryTo({ remove: [below(10)], roots: [anyRoot()] });
      else if (choice < 0.52) {
        const roots = [anyRoot()];
        await site.publisher.publish("s", { roots }, { keep: "memory" });
      } else if (choice < 0.75) await rig.go(0, 0, below(120) - 60);
      else await rig.finish(...[...rig.loading.keys()].filter(() => random() < 0.5));
      // Several steps may then come before a frame.
      await rig.client.call("ping", {});
      if (step % 25 > 0) continue;

      await rig.go();
      rig.frame(1000);
      await rig.finishAll();
      rig.frame(1000);
      const { roots, selections } = rig.streamer.view;
      const selected = [...roots].flatMap(([key, { uris }]) => [
        ...new Set([uris?.[selections.get(key)] ?? []].flat()),
      ]);
      assert.ok(rig.streamer.complete);
      assert.deepEqual(rig.drawn, selected.sort(), `seed ${seed}, step ${step}`);
    }
    await site.publisher.publish("s", {}, { keep: "memory" });
    await rig.go();
    rig.frame(1000);
    assert.deepEqual([rig.drawn, rig.loading.size], [[], 0]);
    rig.streamer.close();
  }
});
