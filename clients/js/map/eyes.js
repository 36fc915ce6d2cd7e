/** @import { Camera, Eye, Quaternion, Vec3 } from "../src/protocol.js" */
/** @import { Place, Space } from "./space.js" */

/** One eye of any camera, as the map draws it. */
export class MapEye {
  #space;
  #position;
  #rotation;
  #lens;

  /**
   * @param {Camera | undefined} camera whose lenses are given as windows, as the daemon gives them
   * @param {Space} space
   */
  static allOf(camera, space) {
    const eyes = !camera ? [] : "cameras" in camera ? camera.cameras : [camera];
    return eyes.map((eye) => new MapEye(eye, space));
  }

  /**
   * @param {Eye} eye
   * @param {Space} space
   */
  constructor({ position, rotation = [0, 0, 0, 1], lens }, space) {
    this.#space = space;
    this.#position = position;
    this.#rotation = rotation;
    this.#lens = lens && "window" in lens ? lens : undefined;
    this.point = space.toMap(position);
  }

  /** Radians clockwise from north, if it has a lens to face any way with. */
  get heading() {
    const { east, north } = this.#space.toMap(rotate([0, 0, -1], this.#rotation));
    return this.#lens && Math.atan2(east, north);
  }

  /** At depth 1, if it has a perspective lens. */
  get windowArea() {
    if (!this.#lens || this.#lens.orthographic) return undefined;
    const [left, bottom, right, top] = this.#lens.window;
    return (right - left) * (top - bottom);
  }

  /** At depth 1, if it has a perspective lens. */
  get pixelSize() {
    if (!this.#lens || this.#lens.orthographic) return undefined;
    const { window, height = 1080 } = this.#lens;
    return (window[3] - window[1]) / height;
  }

  /**
   * The outline of its frustum from above.
   * @param {number} reach how deep to follow it at most
   */
  footprint(reach) {
    if (!this.#lens) return [];
    const { window, near, far, orthographic } = this.#lens;
    const corners = Array.from({ length: 8 }, (_, corner) => {
      const depth = Math.min(Math.max(corner & 4 ? far : near, -reach), reach);
      const spread = orthographic ? 1 : depth;
      const [x, y] = [window[corner & 1 ? 2 : 0], window[corner & 2 ? 3 : 1]];
      const [dx, dy, dz] = rotate([x * spread, y * spread, -depth], this.#rotation);
      const [px, py, pz] = this.#position;
      return this.#space.toMap([px + dx, py + dy, pz + dz]);
    });
    return hullOf(corners);
  }
}

/**
 * @param {Vec3} vector
 * @param {Quaternion} rotation of any length
 * @returns {Vec3}
 */
function rotate([a, b, c], rotation) {
  const [x, y, z, w] = rotation.map((part) => part / Math.hypot(...rotation));
  const [i, j, k] = [2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)];
  return [a + w * i + y * k - z * j, b + w * j + z * i - x * k, c + w * k + x * j - y * i];
}

/**
 * The convex hull, by Andrew's monotone chain.
 * @param {Place[]} places
 */
export function hullOf(places) {
  /** @type {(a: Place, b: Place, c: Place) => boolean} */
  const turnsLeft = (a, b, c) =>
    (b.east - a.east) * (c.north - a.north) > (b.north - a.north) * (c.east - a.east);
  const sorted = [...places].sort((a, b) => a.east - b.east || a.north - b.north);
  return [sorted, [...sorted].reverse()].flatMap((side) => {
    /** @type {Place[]} */
    const chain = [];
    for (const place of side) {
      while (
        chain.length > 1 &&
        !turnsLeft(chain[chain.length - 2], chain[chain.length - 1], place)
      ) {
        chain.pop();
      }
      chain.push(place);
    }
    return chain.slice(0, -1);
  });
}
