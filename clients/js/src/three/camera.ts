import { Matrix4, Quaternion, Vector3, Vector4 } from "three";
import type { ArrayCamera, Camera as ThreeCamera } from "three";
import type { Camera, Eye, Lens } from "../protocol.js";
import { worldMatrixOf } from "./world.js";

/** The largest coordinate that the daemon takes. It stands in for an infinite far plane. */
const FARTHEST = 1e15;
/** `THREE.WebGPUCoordinateSystem`, which older releases do not export. */
const WEBGPU: number = 2001;

export type Matrices = Pick<
  ThreeCamera,
  "matrixWorld" | "matrixWorldInverse" | "projectionMatrix" | "coordinateSystem" | "reversedDepth"
>;

/**
 * A three.js camera as lodd takes it. An `ArrayCamera`, as in WebXR, gives one eye for each.
 * `height` is that of each eye's viewport in pixels, for `screen_error` heuristics.
 */
export function cameraOf(camera: ThreeCamera, height?: number): Camera {
  const eyes = eyesOf(camera);
  if (eyes[0] === camera) return eyeOf(camera, height);
  return { cameras: eyes.map((each) => eyeOf(each, height)) };
}

/** The camera, or those of an `ArrayCamera`, with their matrices up to date. */
export function eyesOf(camera: ThreeCamera): ThreeCamera[] {
  const { cameras = [] } = camera as Partial<ArrayCamera>;
  // Eyes keep the world matrices that they were given: WebXR sets those directly.
  if (cameras.length > 0) return cameras;
  worldMatrixOf(camera);
  // As the renderer does. Releases differ in whether the view matrix keeps a rig's scale.
  if (camera.parent || camera.matrixWorldAutoUpdate) camera.updateMatrixWorld();
  return [camera];
}

/**
 * Read from the two matrices that three.js draws with, and from none of the camera's settings. So
 * zoom, offsets, mirrors and scale all count, as does a pose that is part of the projection.
 */
export function eyeOf(camera: Matrices, height: number | undefined): Eye {
  const position = new Vector3().setFromMatrixPosition(camera.matrixWorld);
  // Points are measured from `position`, which keeps precision far from the origin.
  const view = camera.matrixWorldInverse.clone().setPosition(0, 0, 0);
  const toClip = camera.projectionMatrix.clone().multiply(view);
  // As on a canvas of no size. Distances need no lens.
  if (!toClip.determinant() || !toClip.elements.every(Number.isFinite)) {
    return { position: position.toArray() };
  }

  const fromClip = toClip.clone().invert();
  const [right, up, depth] = [0, 1, 3].map((row) => rowOf(toClip, row));
  const orthographic = depth.lengthSq() === 0;
  const back = orthographic ? right.cross(up) : depth.negate();
  if (orthographic && back.dot(rowOf(view, 2)) < 0) back.negate();
  const pose = new Matrix4().lookAt(back.normalize(), new Vector3(), up.normalize());
  const rotation = new Quaternion().setFromRotationMatrix(pose);
  // All of a perspective's rays meet in the eye.
  if (!orthographic) pose.setPosition(apexOf(fromClip));

  const lens = lensOf(pose.clone().invert().multiply(fromClip), orthographic, leastDepthOf(camera));
  return {
    position: position.add(new Vector3().setFromMatrixPosition(pose)).toArray(),
    rotation: [rotation.x, rotation.y, rotation.z, rotation.w],
    lens: height ? { ...lens, height } : lens,
  };
}

function rowOf({ elements }: Matrix4, row: number): Vector3 {
  return new Vector3(elements[row], elements[row + 4], elements[row + 8]);
}

function apexOf(fromClip: Matrix4): Vector3 {
  const { x, y, z, w } = new Vector4(0, 0, 1, 0).applyMatrix4(fromClip);
  return new Vector3(x / w, y / w, z / w);
}

/** Where clip space begins. It ends at 1. */
function leastDepthOf(camera: Matrices): number {
  return camera.coordinateSystem === WEBGPU || camera.reversedDepth ? 0 : -1;
}

/** The smallest lens that holds the eight corners of clip space. */
function lensOf(clipToEye: Matrix4, orthographic: boolean, leastDepth: number): Lens {
  const xs: number[] = [];
  const ys: number[] = [];
  const depths: number[] = [];
  for (let corner = 0; corner < 8; corner++) {
    const clip = new Vector4(corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : leastDepth);
    const { x, y, z, w } = clip.applyMatrix4(clipToEye);
    xs.push(x / (orthographic ? w : -z));
    ys.push(y / (orthographic ? w : -z));
    depths.push(w > 0 ? Math.min(Math.max(-z / w, -FARTHEST), FARTHEST) : FARTHEST);
  }
  return {
    window: [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)],
    near: Math.min(...depths),
    far: Math.max(...depths),
    orthographic,
  };
}
