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

/** How a scene's world lies on the map. */
export class Space {
  /** @param {unknown} upAxis the scene's `meta.up_axis` */
  constructor(upAxis) {
    this.zUp = upAxis === "Z" || upAxis === "z";
  }

  /**
   * @param {Vec3} position
   * @returns {Point}
   */
  toMap([x, y, z]) {
    return this.zUp ? { east: x, north: y, height: z } : { east: x, north: -z, height: y };
  }

  /**
   * @param {Point} point
   * @returns {Vec3}
   */
  toWorld({ east, north, height }) {
    return this.zUp ? [east, north, height] : [east, height, -north];
  }

  /**
   * Of a level camera.
   * @param {number} heading in radians, clockwise from north
   * @returns {Quaternion}
   */
  rotation(heading) {
    const [sin, cos] = [Math.sin(-heading / 2), Math.cos(heading / 2)];
    // With Z up it is first tipped up from the ground, by a quarter turn about X.
    return this.zUp ? [cos, sin, sin, cos] : [0, sin, 0, cos];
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
