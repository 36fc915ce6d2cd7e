import { Frustum, Matrix4, Vector3 } from "three";
import type { Camera as ThreeCamera, Object3D } from "three";
import type { Camera } from "../../protocol.js";
import { eyeOf, eyesOf } from "../camera.js";
import type { Matrices } from "../camera.js";
import { worldMatrixOf } from "../world.js";
import type { Viewpoint } from "./bounds.js";

const REST_MS = 500;

const matrix = new Matrix4();
const position = new Vector3();

/** A three.js camera, in the space of the object that holds the scene. */
export class Viewer implements Viewpoint {
  readonly position = new Vector3();
  readonly frustums: Frustum[] = [];
  readonly #eyes: Matrices[] = [];
  isTravelling = false;
  #height?: number;
  #movedAt = -Infinity;

  /** When it will count as resting; Infinity if it does already. */
  get restsAt(): number {
    return this.isTravelling ? this.#movedAt + REST_MS : Infinity;
  }

  get camera(): Camera {
    const eyes = this.#eyes.map((eye) => eyeOf(eye, this.#height));
    return eyes.length === 1 ? eyes[0] : { cameras: eyes };
  }

  /** Gives whether anything differs from the last time. */
  follow(camera: ThreeCamera, scene: Object3D, height: number | undefined, now: number): boolean {
    const toWorld = worldMatrixOf(scene);
    const sources = eyesOf(camera);
    const isFirst = this.#eyes.length === 0;
    let differs = height !== this.#height || sources.length !== this.#eyes.length;
    this.#height = height;
    for (const [at, source] of sources.entries()) {
      const { projectionMatrix, coordinateSystem, reversedDepth } = source;
      const last = this.#eyes.at(at);
      matrix.multiplyMatrices(source.matrixWorldInverse, toWorld);
      if (
        last?.matrixWorldInverse.equals(matrix) &&
        last.projectionMatrix.equals(projectionMatrix)
      ) {
        continue;
      }
      differs = true;
      this.#eyes[at] = {
        matrixWorld: toWorld.clone().invert().multiply(source.matrixWorld),
        matrixWorldInverse: matrix.clone(),
        projectionMatrix: projectionMatrix.clone(),
        coordinateSystem,
        reversedDepth,
      };
      const frustum = (this.frustums[at] ??= new Frustum());
      matrix.premultiply(projectionMatrix);
      frustum.setFromProjectionMatrix(matrix, coordinateSystem, reversedDepth);
    }
    this.#eyes.length = this.frustums.length = sources.length;
    position.setFromMatrixPosition(this.#eyes[0].matrixWorld);
    if (!isFirst && !position.equals(this.position)) this.#movedAt = now;
    this.position.copy(position);
    this.isTravelling = now < this.#movedAt + REST_MS;
    return differs;
  }
}
