// A field of THREE.LOD objects whose levels lodd chooses, with cross-fades.
import { connect } from "lodd";
import { LodScene } from "lodd/three";
import * as THREE from "three";
import { MapControls } from "three/addons/controls/MapControls.js";

const DAEMON = "ws://127.0.0.1:7462/ws";
const HELP = "lodd chooses each level. Drag to move, right-drag to turn, scroll to zoom.";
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
  const lods = await LodScene.open(await connect(url), { blend: true, blend_steps: 32, fade });
  lods.add(field, { blend: 0.2 });
  lods.view.on("step", redraw);
  lods.view.on("lost", (error) => say(`Reconnecting: ${error.message}`));
  lods.view.on("attached", () => say(HELP));
  say(HELP);
  return lods;
}

const renderer = new THREE.WebGLRenderer({ antialias: true });
document.body.append(renderer.domElement);
const controls = new MapControls(camera, renderer.domElement);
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
    renderer.render(scene, camera);
  });
}

function resize() {
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(innerWidth, innerHeight);
  redraw();
}

try {
  lods = await openLods(new URLSearchParams(location.search).get("lodd") ?? DAEMON);
} catch (error) {
  say(`${String(error)}. Start the daemon with: lodd --config example/lodd.yaml`);
}
controls.addEventListener("change", redraw);
addEventListener("resize", resize);
resize();
