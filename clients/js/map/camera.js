import { FARTHEST } from "./settings.js";
import { roundTo } from "./space.js";

/** @import { Camera } from "../src/protocol.js" */
/** @import { CameraFields } from "./settings.js" */
/** @import { Place, Point, Space } from "./space.js" */

const ASPECT = 16 / 9;
export const DEGREE = Math.PI / 180;

/** The camera that the visitor steers. It is always level, so its frustum is a wedge from above. */
export class MapCamera {
  #space;
  #near;
  /**
   * `heading` is in degrees clockwise from north, and `fov` in degrees from bottom to top.
   * @type {Readonly<CameraFields>}
   */
  fields = { x: 0, y: 0, z: 0, heading: 0, fov: 60, bias: 1 };

  /**
   * @param {Space} space
   * @param {number} size the scene's, which sets the near plane
   */
  constructor(space, size) {
    this.#space = space;
    this.#near = Math.min(size / 1000, 0.1);
  }

  get point() {
    const { x, y, z } = this.fields;
    return this.#space.toMap([x, y, z]);
  }

  /** @param {Partial<CameraFields>} fields */
  set(fields) {
    this.fields = { ...this.fields, ...fields };
  }

  /**
   * @param {Place & Partial<Point>} place its height stays, unless this has one
   * @param {number} grain how exact the place is, so that the fields get no more digits than that
   */
  moveTo({ east, north, height = this.point.height }, grain) {
    [east, north] = [east, north].map((value) =>
      Math.min(Math.max(roundTo(value, grain), -FARTHEST), FARTHEST),
    );
    const [x, y, z] = this.#space.toWorld({ east, north, height });
    this.set({ x, y, z });
  }

  /** @param {number} distance */
  advance(distance) {
    const { east, north } = this.point;
    const angle = this.fields.heading * DEGREE;
    this.moveTo(
      { east: east + Math.sin(angle) * distance, north: north + Math.cos(angle) * distance },
      Math.abs(distance) / 20,
    );
  }

  /** @param {number} distance */
  climb(distance) {
    const grain = Math.abs(distance) / 20;
    this.moveTo({ ...this.point, height: roundTo(this.point.height + distance, grain) }, grain);
  }

  /** @param {number} heading in degrees */
  turnTo(heading) {
    this.set({ heading: roundTo(((heading % 360) + 360) % 360, 0.1) });
  }

  /** @returns {Camera} */
  toWire() {
    const { x, y, z, heading, fov, bias } = this.fields;
    const top = Math.tan((fov * DEGREE) / 2);
    return {
      position: [x, y, z],
      rotation: this.#space.rotation(heading * DEGREE),
      lens: { window: [-top * ASPECT, -top, top * ASPECT, top], near: this.#near, far: FARTHEST },
      bias,
    };
  }
}
