// The levels that the adapter shows.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { eventually, next, PACKAGE, row, Site } from "./support.js";
import {
  check,
  connect,
  expected,
  LodDriver,
  makeLod,
  open,
  RELEASES,
  runChecks,
  shown,
  THREE,
} from "./three-releases.js";

check("objects and cameras with fixed matrices follow their parents", async (t) => {
  const { lods, frame } = await open(t);
  const objects = [makeLod(0), makeLod(20)];
  const [camera, bystander] = [new THREE.PerspectiveCamera(), new THREE.Group()];
  const [group, rig] = [
    new THREE.Group().add(...objects, bystander),
    new THREE.Group().add(camera),
  ];
  const scene = new THREE.Scene().add(group, rig);
  scene.traverse((object) => {
    object.updateMatrix();
    object.matrixAutoUpdate = false;
  });
  scene.updateMatrixWorld();
  lods.add(scene);
  await frame(camera);
  assert.deepEqual(objects.map(shown), [[0], [1]]);

  group.translateX(20).updateMatrix();
  lods.moved(group);
  await frame(camera);
  assert.deepEqual(objects.map(shown), [[1], [2]]);
  rig.translateX(40).updateMatrix();
  await frame(camera);
  assert.deepEqual(objects.map(shown), [[1], [0]]);
  scene.updateMatrixWorld();
  assert.equal(bystander.matrixWorld.elements[12], 20, "the renderer still sees the move");
});

check("levels out of reach or out of order are walked as by three.js", async (t) => {
  const { lods, agree } = await open(t);
  const distances = [
    [0, 15, Infinity],
    [0, Number.MAX_VALUE],
    [0, 15, NaN],
    [0, 15, 35],
  ];
  const objects = distances.map((each) => makeLod(0, 0, each));
  objects[3].levels[1].distance = 50;
  for (const lod of objects) lods.add(lod, { blend: 0.2 });
  const camera = new THREE.PerspectiveCamera();
  for (const x of [1, 40, 1e9]) await agree(camera.translateX(x), objects);
});

check("an object that is refused goes back to three.js, and holds up no other", async (t) => {
  const refusals = new Map();
  const refused = (error, lod) => refusals.set(lod, error.message);
  const { site, lods, agree } = await open(t, { refused });
  const objects = Array.from({ length: 300 }, (_, i) => makeLod(i % 50));
  const [badPlace, badCosts, badMove] = objects.splice(100, 3);
  const nested = makeLod(0);
  badCosts.levels[1].object.add(nested);
  objects.push(nested);
  const group = new THREE.Group().add(badPlace, ...objects.slice(0, -1), badCosts, badMove);
  badPlace.position.x = NaN;
  lods.add(group, (lod) => ({ costs: lod === badCosts ? [1] : undefined }));
  const camera = new THREE.PerspectiveCamera();
  await agree(camera, objects);

  badMove.position.x = Infinity;
  group.position.x = -20.5;
  lods.moved(group);
  await agree(camera, objects);
  await eventually(() => assert.equal(refusals.size, 3));
  assert.match(refusals.get(badCosts), /costs/);
  for (const lod of [badPlace, badMove]) assert.match(refusals.get(lod), /transform/);
  camera.translateX(-10).updateMatrixWorld();
  badCosts.update(camera);
  assert.deepEqual(shown(badCosts), expected(badCosts, camera));

  site.cut();
  await site.restart("SIGKILL");
  lods.add(badPlace);
  site.reachable = true;
  await agree(camera, objects);
});

check("getCurrentLevel(), clone() and toJSON() are as without lodd", async (t) => {
  const { lods, frame } = await open(t);
  const [lod, camera] = [makeLod(20), new THREE.PerspectiveCamera()];
  lod.updateMatrixWorld();
  lod.update(camera);
  const [json, keys] = [lod.toJSON(), Object.keys(lod)];
  lods.add(lod);
  assert.equal(lod.getCurrentLevel(), 2);
  await frame(camera);
  assert.deepEqual([lod.getCurrentLevel(), lod.toJSON(), Object.keys(lod)], [1, json, keys]);

  // As the renderer does.
  camera.translateX(20).updateMatrixWorld();
  const all = [lod, lod.clone(), new THREE.ObjectLoader().parse(lod.toJSON())];
  for (const each of all) {
    each.updateMatrixWorld();
    if (each.autoUpdate) each.update(camera);
  }
  assert.deepEqual(all.map(shown), [[1], [0], [0]]);
});

function withHysteresis(...widths) {
  const lod = makeLod(0);
  widths.forEach((width, at) => (lod.levels[at + 1].hysteresis = width));
  return lod;
}

check("the levels' own hysteresis switches where three.js switches", async (t) => {
  const { lods, frame, warnings } = await open(t);
  const [lod, twin] = [withHysteresis(0.2, 0.2), withHysteresis(0.2, 0.2)];
  lods.add(lod);
  const camera = new THREE.PerspectiveCamera();
  for (const x of [0, 14.9, 15.1, 12.1, 11.9, 14.9, 34.9, 35.1, 28.1, 27.9, 34.9, 99, 20, 11.9]) {
    camera.position.x = x;
    await frame(camera);
    twin.update(camera);
    assert.deepEqual(shown(lod), shown(twin), `at ${x}`);
  }
  assert.deepEqual(warnings, []);
});

check("an object keeps its hysteresis through a crash", async (t) => {
  const { site, lods, frame } = await open(t);
  const [lod, camera] = [withHysteresis(0.2, 0.2), new THREE.PerspectiveCamera()];
  lods.add(lod);
  for (const x of [0, 14.9]) await frame(camera.translateX(x));
  const step = next(lods.view, "step");
  await site.restart("SIGKILL");
  assert.equal((await step).changed.size, 0);
  await frame(camera);
  assert.deepEqual(shown(lod), [0]);
});

check("hysteresis that a view cannot honour is said once", async (t) => {
  const camera = new THREE.PerspectiveCamera();
  for (const [options, relative, warning] of [
    [{}, 0.1 / 1.9, /differ in hysteresis.*the least, 0.1$/],
    [{ hysteresis: { relative: 0.3 } }, 0.3, /the view was given one/],
  ]) {
    const { lods, frame, warnings } = await open(t, options);
    for (let i = 0; i < 2; i++) {
      lods.add(withHysteresis(0.2, 0.1));
      await frame(camera);
    }
    assert.equal(lods.view.options.hysteresis.relative, relative);
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], warning);
  }
});

check("an object's own transition fades as in three.js", async (t) => {
  if (!("transition" in new THREE.LOD())) return t.skip("this release has no transitions");
  const { lods, frame, warnings } = await open(t, { blend: true });
  const [lod, twin] = [withHysteresis(0.25, 0.5), withHysteresis(0.25, 0.5)];
  lod.transition = twin.transition = true;
  lods.add(lod);
  const camera = new THREE.PerspectiveCamera();
  const state = (it) => [shown(it), it.getCurrentLevel(), it.getTransitionProgress().toFixed(4)];
  for (const x of [0, 12, 14.5, 16, 30, 40, 12]) {
    camera.position.x = x;
    await frame(camera);
    twin.update(camera);
    assert.deepEqual(state(lod), state(twin), `at ${x}`);
  }
  assert.deepEqual(warnings, []);

  const plain = await open(t);
  plain.lods.add(twin);
  assert.match(plain.warnings[0], /transition.*blend/);
});

check("levels are those of three.js, and every object always shows one", async (t) => {
  const { site, lods, agree } = await open(t);
  const objects = Array.from({ length: 2500 }, (_, i) =>
    makeLod(3 * (i % 50), 3 * Math.floor(i / 50)),
  );
  const group = new THREE.Group().add(...objects);
  lods.add(group);
  const oneEach = () => assert.ok(objects.every((lod) => shown(lod).length === 1));
  oneEach();
  lods.view.on("step", oneEach);

  for (const camera of [new THREE.PerspectiveCamera(), new THREE.OrthographicCamera()]) {
    camera.position.set(20.3, 4, 31.7);
    await agree(camera, objects);
    camera.zoom = 3;
    camera.updateProjectionMatrix();
    await agree(camera, objects);
  }

  const camera = new THREE.PerspectiveCamera();
  group.position.x = -60.1;
  lods.moved(group);
  await agree(camera, objects);

  for (const upset of [() => site.cut(), () => site.restart("SIGKILL")]) {
    await upset();
    group.position.z -= 40.1;
    lods.moved(group);
    lods.update(camera);
    site.reachable = true;
    await agree(camera, objects);
  }

  lods.remove(objects[0]);
  lods.update(camera);
  assert.equal(objects[0].update, THREE.LOD.prototype.update);
  const sizes = async () => (await site.publisher.call("scene.list", {})).map(({ roots }) => roots);
  await eventually(async () => assert.deepEqual(await sizes(), [2499]));
  lods.close();
  await eventually(async () => assert.deepEqual(await sizes(), []));
});

check("a nested object is decided only while its level shows, under any parent", async (t) => {
  const { lods, settle } = await open(t, { sparse: false });
  const [outer, inner] = [makeLod(0), makeLod(1, 0, [0, 5])];
  outer.levels[0].object.add(inner);
  lods.add(outer);
  const camera = new THREE.PerspectiveCamera();
  const selections = () => [outer, inner].map((lod) => lods.view.selections.get(lod.id));
  await settle(camera, () => assert.deepEqual(selections(), [0, 0]));
  camera.position.x = 20;
  await settle(camera, () => assert.deepEqual(selections(), [1, undefined]));
  outer.levels[1].object.add(inner);
  lods.add(inner);
  await settle(camera, () => assert.deepEqual(selections(), [1, 1]));
});

check("a blend shows both levels with their weights", async (t) => {
  const fade = (level, weight) => (level.userData.weight = weight);
  const { lods, settle } = await open(t, { blend: true, fade });
  const lod = makeLod(0, 0, [0, 20]);
  lods.add(lod, { blend: 0.2 });
  const camera = new THREE.PerspectiveCamera();
  camera.position.x = 21;
  await settle(camera, () => assert.deepEqual(shown(lod), [0, 1]));
  assert.deepEqual(
    lod.levels.map(({ object }) => object.userData.weight),
    [0.75, 0.25],
  );
});

check("a screen size counts the zoom once", async (t) => {
  const { lods, settle } = await open(t);
  const lod = makeLod(0, -100, [0, 1]);
  lods.add(lod, { heuristics: [{ type: "screen_size", thresholds: [0.001] }] });
  const camera = new THREE.PerspectiveCamera(90);
  camera.zoom = 3;
  camera.updateProjectionMatrix();
  await settle(camera, () => assert.deepEqual(shown(lod), [0]));
  const size = (Math.PI * 3) / 100 ** 2 / (2 / 3) ** 2;
  assert.ok(Math.abs((await lods.view.explain(lod.id)).metric / size - 1) < 1e-9);
});

check("an object that vanishes shows nothing, though the view leaves it out", async (t) => {
  const { lods, frame } = await open(t, { domains: ["haze", "imaging"] });
  const [tree, tower] = [makeLod(0), makeLod(0)];
  const lasting = { type: "distance", domain: "imaging", thresholds: [15, 35] };
  const vanishing = { ...lasting, domain: "haze", thresholds: [15, 35, 60], vanish: true };
  lods.add(tree, { heuristics: [lasting, vanishing] });
  lods.add(tower, { heuristics: [lasting] });
  const camera = new THREE.PerspectiveCamera();
  const shownFrom = async (x) => {
    camera.position.x = x;
    await frame(camera);
    return [tree, tower].map(shown);
  };
  assert.deepEqual(await shownFrom(100), [[], [2]]);
  assert.deepEqual(await shownFrom(50), [[2], [2]]);
  assert.deepEqual(await shownFrom(70), [[], [2]]);
  assert.equal(lods.view.selections.size, 0);
  await lods.view.set({ domains: ["imaging"] });
  assert.deepEqual(await shownFrom(71), [[2], [2]]);
});

check("a last band fades out, and brings in no other level", async (t) => {
  const weights = new Map();
  const fade = (level, weight) => weights.set(level, weight);
  for (const options of [{ fade }, {}]) {
    const { lods, frame } = await open(t, { blend: true, ...options });
    const objects = [makeLod(0, 0, [0, 1]), makeLod(0, 0, [0, 1, 2, 3])];
    const bands = { thresholds: [10, 40], blend_thresholds: [10, 80] };
    for (const lod of objects) {
      lods.add(lod, { heuristics: [{ type: "distance", ...bands, vanish: true }] });
    }
    const camera = new THREE.PerspectiveCamera();
    for (const [x, weight] of [
      [50, 0.75],
      [70, 0.25],
    ]) {
      camera.position.x = x;
      await frame(camera);
      for (const lod of objects) {
        assert.deepEqual(shown(lod), options.fade || weight > 0.5 ? [1] : []);
        if (options.fade) assert.equal(weights.get(lod.levels[1].object), weight);
      }
    }
  }
});

check("an error on screen goes by the viewport's height", async (t) => {
  const { lods, frame } = await open(t);
  const lod = makeLod(0, -100, [0, 1]);
  lods.add(lod, { heuristics: [{ type: "screen_error", thresholds: [4] }] });
  const camera = new THREE.PerspectiveCamera(90);
  await frame(camera);
  // The error covers 4 / 200 of the height, which is 16 pixels of 800.
  for (const [height, level] of [
    [790, 1],
    [810, 0],
  ]) {
    lods.update(camera, { height });
    await lods.view.explain(lod.id);
    assert.deepEqual(shown(lod), [level]);
  }
});

check("objects can be bound to a scene that someone else published", async (t) => {
  const site = await Site.start(t);
  await site.publisher.publish("row", row(3));
  const driver = new LodDriver(await (await site.connect({}, connect)).openView("row"));
  const objects = [0, 1, 2].map(() => makeLod(0));
  objects.forEach((lod, id) => driver.bind(id, lod));
  const camera = new THREE.PerspectiveCamera();
  for (let frame = 0; frame < 5; frame++) {
    driver.update(camera);
    await driver.view.explain(0);
  }
  assert.deepEqual(objects.map(shown), [[0], [0], [1]]);
  assert.equal((await site.publisher.call("stats", {})).cameras, 1, "a still camera is sent once");
});

runChecks();

test("the oldest release that is tested is the oldest that the package claims", async () => {
  const { peerDependencies } = JSON.parse(fs.readFileSync(path.join(PACKAGE, "package.json")));
  assert.equal(peerDependencies.three, `>=0.${(await import(RELEASES[0])).REVISION}.0`);
});
