import { Quaternion, Vector3 } from "three";
import type { ArrayCamera, OrthographicCamera, PerspectiveCamera } from "three";
import type { Camera, Eye, Lens } from "../protocol.js";

export type ThreeCamera = PerspectiveCamera | OrthographicCamera | ArrayCamera;

/** The largest coordinate that the daemon takes. It stands in for an infinite far plane. */
const FARTHEST = 1e15;

const position = new Vector3();
const rotation = new Quaternion();
const scale = new Vector3();

/** A three.js camera as lodd takes it. An `ArrayCamera`, as in WebXR, gives one eye for each. */
export function cameraOf(camera: ThreeCamera): Camera {
  camera.updateWorldMatrix(true, false);
  if ("cameras" in camera && camera.cameras.length > 0) {
    // Eyes keep the world matrices that they were given: WebXR sets those directly.
    return { cameras: camera.cameras.map(eyeOf) };
  }
  return eyeOf(camera);
}

function eyeOf(camera: ThreeCamera): Eye {
  camera.matrixWorld.decompose(position, rotation, scale);
  return {
    position: [position.x, position.y, position.z],
    rotation: [rotation.x, rotation.y, rotation.z, rotation.w],
    lens: lensOf(camera),
  };
}

/** Read from the projection matrix, which has the zoom and every kind of offset worked in. */
function lensOf(camera: ThreeCamera): Lens {
  const m = camera.projectionMatrix.elements;
  const orthographic = m[15] === 1;
  const [x, y] = orthographic ? [-m[12], -m[13]] : [m[8], m[9]];
  return {
    window: [(x - 1) / m[0], (y - 1) / m[5], (x + 1) / m[0], (y + 1) / m[5]],
    near: camera.near,
    far: Math.min(camera.far, FARTHEST),
    orthographic,
  };
}
