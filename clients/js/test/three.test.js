import assert from "node:assert/strict";
import { test } from "node:test";
import { cameraOf, LodDriver, LodScene } from "lodd/three";
import * as THREE from "three";
import { eventually, row, Site } from "./support.js";

function makeLod(x, z = 0, distances = [0, 15, 35]) {
  const lod = new THREE.LOD();
  for (const distance of distances) lod.addLevel(new THREE.Group(), distance);
  lod.position.set(x, 0, z);
  return lod;
}

function shown(lod) {
  return lod.levels.flatMap(({ object }, level) => (object.visible ? [level] : []));
}

/** What three.js would show by itself. */
function expected(lod, camera) {
  lod.updateWorldMatrix(true, false);
  const twin = makeLod(
    0,
    0,
    lod.levels.map((level) => level.distance),
  );
  twin.matrixWorld.copy(lod.matrixWorld);
  twin.update(camera);
  return shown(twin);
}

async function open(t, options) {
  const site = await Site.start(t);
  const lods = await LodScene.open(await site.connect(), { refused: assert.ifError, ...options });
  const settle = (camera, check) =>
    eventually(() => {
      lods.update(camera);
      check();
    });
  const agree = (camera, objects) =>
    settle(camera, () =>
      assert.deepEqual(
        objects.map(shown),
        objects.map((lod) => expected(lod, camera)),
      ),
    );
  return { site, lods, settle, agree };
}

test("a lens has the frustum of its camera, with zoom and offsets", () => {
  const cameras = [
    Object.assign(new THREE.PerspectiveCamera(50, 1.5, 0.5, 90), { filmOffset: 4 }),
    new THREE.OrthographicCamera(-3, 9, 7, -1, 0.5, 90),
  ];
  for (const camera of cameras) {
    camera.zoom = 2.5;
    camera.setViewOffset(300, 200, 120, 30, 100, 90);
    camera.position.set(1, 2, 3);
    new THREE.Group().add(camera).rotateY(1).translateX(5);
    camera.lookAt(9, -4, 2);

    const { position, rotation, lens } = cameraOf(camera);
    assert.equal(lens.orthographic, camera === cameras[1]);
    const [left, bottom, right, top] = lens.window;
    for (const [x, y, edge] of [
      [left, bottom, -1],
      [right, top, 1],
    ]) {
      const corner = new THREE.Vector3(x, y, -1)
        .applyQuaternion(new THREE.Quaternion(...rotation))
        .add(new THREE.Vector3(...position))
        .project(camera);
      assert.ok(Math.hypot(corner.x - edge, corner.y - edge) < 1e-9, corner.toArray().join());
    }
  }
  assert.equal(cameraOf(new THREE.ArrayCamera(cameras)).cameras.length, 2);
});

test("levels are those of three.js, and every object always shows one", async (t) => {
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
  assert.equal(objects[0].autoUpdate, true);
  const sizes = async () => (await site.publisher.call("scene.list", {})).map(({ roots }) => roots);
  await eventually(async () => assert.deepEqual(await sizes(), [2499]));
  lods.close();
  await eventually(async () => assert.deepEqual(await sizes(), []));
});

test("a nested object is decided only while its level shows, under any parent", async (t) => {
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

test("a blend shows both levels with their weights", async (t) => {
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

test("a screen size counts the zoom once", async (t) => {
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

test("objects can be bound to a scene that someone else published", async (t) => {
  const site = await Site.start(t);
  await site.publisher.publish("row", row(3));
  const driver = new LodDriver(await (await site.connect()).openView("row"));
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
