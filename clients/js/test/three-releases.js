// Runs checks of the adapter against real daemons, with the oldest and the newest three.js that the
// package claims, and those between that treat matrices differently.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { eventually, PACKAGE, scratch, Site } from "./support.js";

export const RELEASES = ["three-r150", "three-r170", "three-r185", "three"];

/** Those of the release that is being checked. */
export let THREE, connect, cameraOf, LodDriver, LodScene;

/** Loads a copy of the package in which `three` is that release. */
async function use(t, release) {
  const folder = scratch(t);
  const modules = path.join(PACKAGE, "node_modules");
  fs.cpSync(path.join(PACKAGE, "dist"), folder, { recursive: true });
  fs.writeFileSync(path.join(folder, "package.json"), '{"type": "module"}');
  fs.mkdirSync(path.join(folder, "node_modules"));
  for (const [name, target] of Object.entries({
    three: release,
    ws: "ws",
    "@msgpack": "@msgpack",
  })) {
    fs.symlinkSync(path.join(modules, target), path.join(folder, "node_modules", name));
  }
  const load = (file) => import(pathToFileURL(path.join(folder, file)));
  THREE = await import(release);
  ({ connect } = await load("node.js"));
  ({ cameraOf, LodDriver, LodScene } = await load("three/index.js"));
}

const checks = new Map();

/** Adds a test that runs with each release. */
export function check(name, run) {
  checks.set(name, run);
}

export function makeLod(x, z = 0, distances = [0, 15, 35]) {
  const lod = new THREE.LOD();
  for (const distance of distances) lod.addLevel(new THREE.Group(), distance);
  lod.position.set(x, 0, z);
  return lod;
}

export function shown(lod) {
  return lod.levels.flatMap(({ object }, level) => (object.visible ? [level] : []));
}

/** What three.js would show by itself. */
export function expected(lod, camera, updated = new Set()) {
  let top = lod;
  while (top.parent) top = top.parent;
  if (!updated.has(top)) top.updateMatrixWorld(true);
  updated.add(top);
  const twin = new THREE.LOD();
  twin.levels.push(...lod.levels.map((level) => ({ ...level, object: new THREE.Group() })));
  twin.matrixWorld.copy(lod.matrixWorld);
  twin.update(camera);
  return shown(twin);
}

export async function open(t, options) {
  const site = await Site.start(t);
  const client = await site.connect({}, connect);
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const lods = await LodScene.open(client, { refused: assert.ifError, warn, ...options });
  const settle = (camera, check) =>
    eventually(() => {
      lods.update(camera);
      check();
    });
  const agree = (camera, objects) =>
    settle(camera, () => {
      const updated = new Set();
      assert.deepEqual(
        objects.map(shown),
        objects.map((lod) => expected(lod, camera, updated)),
      );
    });
  /** Draws a frame, and waits for all that it sent. */
  const frame = async (camera) => {
    lods.update(camera);
    await client.call("ping", {});
  };
  return { site, lods, settle, agree, frame, warnings };
}

/** Call it after the last `check`. */
export function runChecks() {
  for (const release of RELEASES) {
    test(release, async (t) => {
      await use(t, release);
      for (const [name, run] of checks) await t.test(name, run);
    });
  }
}
