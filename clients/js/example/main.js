// A field of THREE.LOD objects whose levels lodd chooses, with cross-fades.
import { connect } from "lodd";
import { LodScene } from "lodd/three";
import * as THREE from "three";
import { MapControls } from "three/addons/controls/MapControls.js";
import { diagnose } from "./diagnose.js";

const DAEMON = "ws://127.0.0.1:7462/ws";
const RETRY_MS = 1000;
const HELP = matchMedia("(pointer: coarse)").matches
  ? "lodd chooses each level. Drag to move; pinch to zoom and turn."
  : "lodd chooses each level. Drag to move, right-drag to turn, scroll to zoom.";
const LEVELS = [
  { distance: 0, color: 0xffd84d, geometry: new THREE.IcosahedronGeometry(1.5, 5) },
  { distance: 22, color: 0xff7a59, geometry: new THREE.IcosahedronGeometry(1.5, 1) },
  { distance: 38, color: 0xbe68e8, geometry: new THREE.IcosahedronGeometry(1.5, 0) },
  { distance: 58, color: 0x427ce0, geometry: new THREE.OctahedronGeometry(1.5, 0) },
];

export const camera = new THREE.PerspectiveCamera(50, 1, 0.1, 500);
camera.position.set(0, 13, 60);

export const field = new THREE.Group();
for (let x = -10; x <= 10; x++) {
  for (let z = -10; z <= 10; z++) {
    const lod = new THREE.LOD();
    for (const { distance, color, geometry } of LEVELS) {
      const material = new THREE.MeshLambertMaterial({
        color,
        flatShading: true,
        transparent: true,
      });
      lod.addLevel(new THREE.Mesh(geometry, material), distance);
    }
    lod.position.set(5 * x, 0, 5 * z);
    field.add(lod);
  }
}

const sun = new THREE.DirectionalLight(0xffffff, 2.2);
sun.position.set(3, 4, 2);
const scene = new THREE.Scene().add(field, sun, new THREE.AmbientLight(0xffffff, 0.7));
scene.background = new THREE.Color(0x0d1118);

/**
 * Of two blending levels one is always solid, so that the object never turns see-through. The
 * other is drawn over it.
 * @param {THREE.Object3D} level
 * @param {number} weight
 */
function fade(level, weight) {
  const { material } = /** @type {THREE.Mesh<THREE.BufferGeometry, THREE.Material>} */ (level);
  material.opacity = Math.min(2 * weight, 1);
  material.depthWrite = weight >= 0.5;
  level.renderOrder = weight >= 0.5 ? 0 : 1;
}

/** @param {string} text */
function say(text) {
  document.getElementById("status")?.replaceChildren(text);
}

/** @param {string} url */
async function openLods(url) {
  const client = await connect(url);
  const options = { blend: true, blend_steps: 32, fade };
  const lods = await LodScene.open(client, options).catch((/** @type {Error} */ error) => {
    client.close();
    throw error;
  });
  lods.add(field, { blend: 0.2 });
  lods.view.on("step", redraw);
  lods.view.on("lost", (error) => say(`Reconnecting: ${error.message}.`));
  lods.view.on("attached", () => say(HELP));
  say(HELP);
  return lods;
}

/**
 * Until this resolves, three.js chooses the levels. After it, the client reconnects by itself.
 * @param {string} url
 */
async function waitForDaemon(url) {
  for (;;) {
    try {
      return await openLods(url);
    } catch (error) {
      say(await diagnose(url, /** @type {Error} */ (error)));
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** @param {HTMLCanvasElement} canvas */
function rendererFor(canvas) {
  const context = canvas.getContext("webgl2", { antialias: true });
  if (context) return new THREE.WebGLRenderer({ canvas, context });
  document.getElementById("no-webgl")?.removeAttribute("hidden");
  return undefined;
}

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const renderer = rendererFor(canvas);
const controls = new MapControls(camera, canvas);
controls.target.set(0, 0, 32);
controls.update();

/** @type {LodScene | undefined} */
let lods;
let frame = 0;

/** Nothing here moves by itself, so a frame is drawn only when something has changed. */
function redraw() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    lods?.update(camera);
    renderer?.render(scene, camera);
  });
}

/** The style sheet sizes the canvas, and its pixels follow. */
function resize() {
  const { clientWidth: width, clientHeight: height } = canvas;
  camera.aspect = width / height;
  camera.updateProjectionMatrix();
  renderer?.setPixelRatio(devicePixelRatio);
  renderer?.setSize(width, height, false);
  redraw();
}

controls.addEventListener("change", redraw);
new ResizeObserver(resize).observe(canvas);
void waitForDaemon(new URLSearchParams(location.search).get("lodd") ?? DAEMON).then((opened) => {
  lods = opened;
  redraw();
});
