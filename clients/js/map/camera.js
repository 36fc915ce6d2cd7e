/** @import { Camera } from "../src/protocol.js" */
/** @import { Point, Space } from "./space.js" */

const ASPECT = 16 / 9;
export const DEGREE = Math.PI / 180;

/** The camera that the visitor steers. It is always level, so its frustum is a wedge from above. */
export class MapCamera {
  /** Degrees clockwise from north. */
  heading = 0;
  /** Degrees from bottom to top. */
  fov = 60;
  bias = 1;

  /**
   * @param {Point} point
   * @param {number} reach the size of the scene, which sets the near and far planes
   */
  constructor(point, reach) {
    this.point = point;
    this.near = Math.min(reach / 1000, 0.1);
    this.far = Math.max(reach * 100, 1e4);
  }

  /** Half the angle from side to side, in radians. */
  get halfAngle() {
    return Math.atan(this.#halfHeight * ASPECT);
  }

  /** At depth 1. */
  get windowArea() {
    return 4 * this.#halfHeight ** 2 * ASPECT;
  }

  get #halfHeight() {
    return Math.tan((this.fov * DEGREE) / 2);
  }

  /** @param {number} distance */
  advance(distance) {
    this.point.east += Math.sin(this.heading * DEGREE) * distance;
    this.point.north += Math.cos(this.heading * DEGREE) * distance;
  }

  /** @param {number} heading in degrees */
  turnTo(heading) {
    this.heading = ((heading % 360) + 360) % 360;
  }

  /**
   * @param {Space} space
   * @returns {Camera}
   */
  toWire(space) {
    return {
      position: space.toWorld(this.point),
      rotation: space.rotation(this.heading * DEGREE),
      lens: { fov_y: this.fov, aspect: ASPECT, near: this.near, far: Math.min(this.far, 1e15) },
      bias: this.bias,
    };
  }
}
