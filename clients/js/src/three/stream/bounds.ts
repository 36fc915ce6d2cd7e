import { Matrix4, Vector3 } from "three";
import type { Frustum } from "three";
import type { Extent, Heuristic, Root, Vec3 } from "../../protocol.js";

/** Where the viewer is, in the scene's space. */
export interface Viewpoint {
  position: Vector3;
  frustums: readonly Frustum[];
  /** Its position has changed lately. */
  isTravelling: boolean;
}

const UNIT: Extent = [
  [-1, -1, -1],
  [1, 1, 1],
];

export function placeOf({ transform, position = [0, 0, 0] }: Root, into: Matrix4): Matrix4 {
  return transform ? into.fromArray(transform) : into.makeTranslation(...position);
}

/** The volume that a root's heuristics measure. It orders loads, and decides no selection. */
export class Bounds {
  readonly #centre = new Vector3();
  readonly #axes: Vector3[] = [];
  readonly #radius: number = 0;
  /** Half its diagonal; 0 if no heuristic gives it a volume. */
  readonly #size: number = 0;

  constructor(root: Root, heuristics: readonly Heuristic[]) {
    const place = placeOf(root, new Matrix4());
    for (const heuristic of heuristics) {
      if (!["distance", "screen_size", "screen_error"].includes(heuristic.type)) continue;
      const { center = [0, 0, 0], radius = 0 } = heuristic as { center?: Vec3; radius?: number };
      const { extent = heuristic.type === "screen_size" ? UNIT : [center, center] } = heuristic as {
        extent?: Extent;
      };
      const [min, max] = extent.map((corner) => new Vector3(...corner));
      const half = max.clone().sub(min).divideScalar(2);
      this.#centre.addVectors(min, half);
      this.#axes = [0, 1, 2].map((axis) =>
        new Vector3().setFromMatrixColumn(place, axis).multiplyScalar(half.getComponent(axis)),
      );
      this.#radius = radius * place.getMaxScaleOnAxis();
      this.#size = this.#radius + Math.hypot(...this.#axes.map((axis) => axis.length()));
      if (this.#size > 0) break;
    }
    this.#centre.applyMatrix4(place);
  }

  /** With no volume, it may always be. */
  isInView({ frustums }: Viewpoint): boolean {
    if (this.#size === 0) return true;
    for (const frustum of frustums) if (this.#touches(frustum)) return true;
    return false;
  }

  /** From 0, for what fills the view, towards 1. */
  remoteness({ position }: Viewpoint): number {
    const distance = this.#centre.distanceTo(position);
    return distance / (distance + (this.#size || 1));
  }

  #touches({ planes }: Frustum): boolean {
    for (const plane of planes) {
      let reach = this.#radius;
      for (const axis of this.#axes) reach += Math.abs(plane.normal.dot(axis));
      if (plane.distanceToPoint(this.#centre) < -reach) return false;
    }
    return true;
  }
}
