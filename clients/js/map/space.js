/** @import { Quaternion, Root, Vec3 } from "../src/protocol.js" */

/** @typedef {{ east: number, north: number }} Place on the map */
/** @typedef {Place & { height: number }} Point */

/**
 * Rounds to the largest power of ten that is no more than `grain`.
 * @param {number} value
 * @param {number} grain
 */
export function roundTo(value, grain) {
  const exponent = Math.floor(Math.log10(grain));
  return Number(`${BigInt(Math.round(value / 10 ** exponent))}e${exponent}`);
}

/** @type {(a: Vec3, b: Vec3) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/**
 * @param {unknown} value
 * @returns {Vec3 | undefined}
 */
function directionOf(value) {
  if (!Array.isArray(value) || value.length !== 3) return undefined;
  const [x, y, z] = value.map(Number);
  const length = Math.hypot(x, y, z);
  return length > 0 && length < Infinity ? [x / length, y / length, z / length] : undefined;
}

/** How a scene's world lies on the map. North is as near to +Z as it can be, if `up` is given. */
export class Space {
  /** @type {[east: Vec3, north: Vec3, up: Vec3]} */
  #axes;
  /** The map is turned by `#tilt` about X from lying with Y up, and then by `#spin` about Z. */
  #tilt;
  #spin;

  /** @param {Record<string, unknown>} meta the scene's */
  constructor({ up_axis: axis, up }) {
    const given = directionOf(up);
    const [x, y, z] = given ?? (axis === "Z" || axis === "z" ? [0, 0, 1] : [0, 1, 0]);
    const level = Math.hypot(x, y);
    const [cos, sin] = given && level > 0 ? [-y / level, x / level] : [1, 0];
    this.#axes = [
      [cos, sin, 0],
      [-z * sin, z * cos, x * sin - y * cos],
      [x, y, z],
    ];
    this.#tilt = Math.atan2(z, y * cos - x * sin);
    this.#spin = Math.atan2(sin, cos);
  }

  /** @param {Space} other */
  equals(other) {
    return this.#tilt === other.#tilt && this.#spin === other.#spin;
  }

  /**
   * @param {Vec3} position
   * @returns {Point}
   */
  toMap(position) {
    const [east, north, up] = this.#axes;
    return { east: dot(east, position), north: dot(north, position), height: dot(up, position) };
  }

  /**
   * @param {Point} point
   * @returns {Vec3}
   */
  toWorld({ east, north, height }) {
    const [a, b, c] = this.#axes;
    const along = (/** @type {number} */ i) => a[i] * east + b[i] * north + c[i] * height;
    return [along(0), along(1), along(2)];
  }

  /**
   * Of a level camera.
   * @param {number} heading in radians, clockwise from north
   * @returns {Quaternion}
   */
  rotation(heading) {
    const halves = (/** @type {number} */ angle) => [Math.sin(angle / 2), Math.cos(angle / 2)];
    const [[a, b], [c, d], [e, f]] = [-heading, this.#tilt, this.#spin].map(halves);
    const [x, y, z, w] = [c * b, d * a, c * a, d * b];
    return [f * x - e * y, f * y + e * x, f * z + e * w, f * w - e * z];
  }

  /**
   * Where a point in a root's own space lies.
   * @param {Root} root
   * @param {Vec3} [local]
   */
  locate({ position = [0, 0, 0], transform: m }, [x, y, z] = [0, 0, 0]) {
    if (!m) return this.toMap([position[0] + x, position[1] + y, position[2] + z]);
    const along = (/** @type {number} */ i) => m[i] * x + m[i + 4] * y + m[i + 8] * z + m[i + 12];
    return this.toMap([along(0), along(1), along(2)]);
  }
}
