// What a web viewer does without lodd: three.js's LOD.update on every root, for every camera.
//
//     node bench/three.mjs ROOTS
//
// Builds the `plain` workload, and prints the median nanoseconds per camera.
import { LOD, MathUtils, Object3D, PerspectiveCamera } from "three";

const AREA_PER_ROOT = 100;
const THRESHOLDS = [50, 150, 500];
const HEURISTICS = 64;
const HYSTERESIS = 1;
const STRIDE = 0.25;
const TURN = MathUtils.degToRad(0.5);
const WARM_UP_MS = 300;
const MEASURE_MS = 1000;
const LEAST_SAMPLES = 5;
const UPDATES_PER_SAMPLE = 100_000;

/**
 * @param {number} count
 * @param {number} side
 */
function buildRoots(count, side) {
  // An object for each level of a million roots would not fit the heap. Sharing them spares three.js
  // cache misses that a real scene has, so the figure errs in its favour.
  const items = Array.from({ length: THRESHOLDS.length + 1 }, () => new Object3D());
  return Array.from({ length: count }, (_, at) => {
    const scale = 0.5 + (at % HEURISTICS) / (HEURISTICS - 1);
    const lod = new LOD();
    lod.addLevel(items[0], 0);
    THRESHOLDS.forEach((threshold, level) =>
      lod.addLevel(items[level + 1], threshold * scale, HYSTERESIS / (threshold * scale)),
    );
    lod.position.set(MathUtils.seededRandom() * side, 0, MathUtils.seededRandom() * side);
    lod.updateMatrixWorld();
    return lod;
  });
}

/**
 * Gives the median nanoseconds per camera.
 * @param {LOD[]} roots
 * @param {PerspectiveCamera} camera
 * @param {number} milliseconds
 */
function fly(roots, camera, milliseconds) {
  const steps = Math.ceil(UPDATES_PER_SAMPLE / roots.length);
  const samples = [];
  const end = performance.now() + milliseconds;
  while (samples.length < LEAST_SAMPLES || performance.now() < end) {
    const start = performance.now();
    for (let step = 0; step < steps; step++) {
      camera.rotateY(TURN).translateZ(-STRIDE).updateMatrixWorld();
      for (const lod of roots) lod.update(camera);
    }
    samples.push(((performance.now() - start) * 1e6) / steps);
  }
  return samples.sort((a, b) => a - b)[samples.length >> 1];
}

const count = Number(process.argv[2]);
if (!Number.isInteger(count) || count < 1) {
  console.error("usage: node bench/three.mjs ROOTS");
  process.exit(2);
}
MathUtils.seededRandom(1);
const side = Math.sqrt(count * AREA_PER_ROOT);
const roots = buildRoots(count, side);
const camera = new PerspectiveCamera();
camera.position.set(side / 2, 2, side / 2);
fly(roots, camera, WARM_UP_MS);
console.log(Math.round(fly(roots, camera, MEASURE_MS)));
