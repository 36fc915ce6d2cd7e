import { connect } from "lodd";
import { Streamer } from "lodd/three";
import * as THREE from "three";
import { MapControls } from "three/addons/controls/MapControls.js";

const SKY = 0xc4dcf0;
const status = /** @type {HTMLElement} */ (document.querySelector("#status"));
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));

/** @param {unknown} error */
function fail(error) {
  status.textContent = `The town cannot be drawn: ${/** @type {Error} */ (error).message}`;
}
addEventListener("error", ({ error }) => fail(error));

const renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
const scene = new THREE.Scene();
scene.background = new THREE.Color(SKY);
// It ends short of where blocks vanish.
scene.fog = new THREE.Fog(SKY, 300, 1000);
const sun = new THREE.DirectionalLight(0xfff2dd, 2.2);
sun.position.set(-2, 3, 1);
scene.add(sun, new THREE.HemisphereLight(0xe6f0ff, 0x8a8570, 1.4));

const camera = new THREE.PerspectiveCamera(50, 1, 4, 1100);
const controls = new MapControls(camera, canvas);
Object.assign(controls, { maxPolarAngle: 1.5, minDistance: 15, maxDistance: 600 });
let isTouring = true;
controls.addEventListener("start", () => (isTouring = false));

const client = await connect(`ws://${location.host}/ws`);
export const streamer = await Streamer.open(client, "town", {
  sparse: true,
  hysteresis: { relative: 0.03 },
  move_every: [1, 1, 2],
  fade: 400,
});
scene.add(streamer.object);

/**
 * Circles the middle of the town.
 * @param {number} seconds
 */
function tour(seconds) {
  const angle = seconds / 22;
  camera.position.setFromCylindricalCoords(480, angle, 85);
  controls.target.setFromCylindricalCoords(390, angle + 0.36, 0);
}

function report() {
  if (client.problem) return `Reconnecting: ${client.problem.message}`;
  const { roots, drawn, bytes } = streamer.stats;
  const [reported, models] = [roots, drawn].map((count) => count.toLocaleString("en"));
  return (
    `${reported} roots in reach, ${models} models in ${renderer.info.render.calls} draw calls, ` +
    `${(bytes / 2 ** 20).toFixed(1)} MiB loaded. Drag to move, right-drag to turn, scroll to zoom.`
  );
}

function fit() {
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(innerWidth, innerHeight, false);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
}
addEventListener("resize", fit);
fit();

let seconds = 0;
let last = 0;
const isStill = matchMedia("(prefers-reduced-motion)");
renderer.setAnimationLoop((time) => {
  // A slow machine gets a slower tour, not one that leaps.
  if (!isStill.matches) seconds += Math.min(time - last, 100) / 1000;
  last = time;
  if (isTouring) tour(seconds);
  controls.update();
  streamer.update(camera, { height: innerHeight });
  renderer.render(scene, camera);
});
setInterval(() => (status.textContent = report()), 500);
