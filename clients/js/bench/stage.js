// In a page: a small canvas, and a camera above the terrain.
import * as THREE from "three";
import { TO_EARTH } from "./terrain.js";

export const renderer = new THREE.WebGLRenderer({ alpha: true });
renderer.setSize(128, 72);
export const scene = new THREE.Scene().add(new THREE.AmbientLight(0xffffff, 3));
export const camera = new THREE.PerspectiveCamera(60, 16 / 9, 10, 20_000);

/**
 * @param {[east: number, north: number, up: number]} position
 * @param {number} heading from north, in radians
 * @param {number} pitch from straight down
 */
export function look(position, heading, pitch) {
  const turn = new THREE.Euler(pitch, 0, -heading, "ZXY");
  const pose = new THREE.Matrix4().makeRotationFromEuler(turn).setPosition(...position);
  pose.premultiply(TO_EARTH).decompose(camera.position, camera.quaternion, new THREE.Vector3());
  camera.updateMatrixWorld();
}

export function nextFrame() {
  return new Promise(requestAnimationFrame);
}

/** Renders, and counts the pixels that nothing covers. */
export function countHoles() {
  renderer.render(scene, camera);
  const gl = renderer.getContext();
  const { width, height } = renderer.domElement;
  const pixels = new Uint8Array(4 * width * height);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  return pixels.filter((value, at) => at % 4 === 3 && value === 0).length;
}
