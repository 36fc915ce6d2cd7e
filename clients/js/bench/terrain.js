// A tileset of hills that lies on the Earth: a quadtree with a glb file for each tile.
import { Matrix4, Vector3 } from "three";
import { Shape } from "../town/shape.js";

/** @import { Point } from "../town/shape.js" */

const SIDE = 10_000;
const HIGHEST = 60;
/** Along a tile's side. */
const CELLS = 8;
const EARTH_RADIUS = 6_378_137;

/** From east, north and up to the Earth's frame. */
export const TO_EARTH = (() => {
  const up = new Vector3(0.6, 0.3, 0.7).normalize();
  const east = new Vector3(0, 0, 1).cross(up).normalize();
  const frame = new Matrix4().makeBasis(east, up.clone().cross(east), up);
  return frame.setPosition(up.multiplyScalar(EARTH_RADIUS));
})();

/** @param {number} levels */
export function tileset(levels) {
  /** @type {(level: number, x: number, y: number) => object} */
  const tile = (level, x, y) => {
    const size = SIDE / 2 ** level;
    const [east, north] = [x, y].map((at) => (at + 0.5) * size - SIDE / 2);
    const isLeaf = level === levels - 1;
    return {
      boundingVolume: { box: [east, north, 0, size / 2, 0, 0, 0, size / 2, 0, 0, 0, HIGHEST] },
      geometricError: isLeaf ? 0 : size / 32,
      content: { uri: `models/${level}-${x}-${y}.glb` },
      children: isLeaf
        ? undefined
        : [0, 1, 2, 3].map((at) => tile(level + 1, 2 * x + (at & 1), 2 * y + (at >> 1))),
    };
  };
  const root = { ...tile(0, 0, 0), refine: "REPLACE", transform: TO_EARTH.elements };
  return { asset: { version: "1.1" }, geometricError: 1e6, root };
}

/**
 * The square that a tile's file covers, in metres east and north.
 * @param {string} name
 */
export function squareOf(name) {
  const [level, x, y] = (name.match(/(\d+)-(\d+)-(\d+)\.glb/) ?? []).slice(1).map(Number);
  const size = SIDE / 2 ** level;
  return { level, size, west: x * size - SIDE / 2, south: y * size - SIDE / 2 };
}

/** @param {string} name */
export function glbOf(name) {
  const { level, size, west, south } = squareOf(name);
  if (level === undefined) return undefined;
  /** @type {(column: number, row: number) => Point} in glTF's axes, with Y up */
  const point = (column, row) => {
    const [east, north] = [west + (column * size) / CELLS, south + (row * size) / CELLS];
    return [east, HIGHEST * Math.sin(east / 400) * Math.cos(north / 300), -north];
  };
  const colour = 0x207020 + 0x100c08 * level;
  const shape = new Shape();
  for (let row = 0; row < CELLS; row++) {
    for (let column = 0; column < CELLS; column++) {
      const [a, b] = [point(column, row), point(column + 1, row)];
      const [d, c] = [point(column, row + 1), point(column + 1, row + 1)];
      shape.face(colour, a, b, c, d);
      // Skirts close the cracks between neighbours of different levels.
      const skirt = (/** @type {Point} */ from, /** @type {Point} */ to) =>
        shape.face(colour, to, from, [from[0], -HIGHEST, from[2]], [to[0], -HIGHEST, to[2]]);
      if (row === 0) skirt(a, b);
      if (column === CELLS - 1) skirt(b, c);
      if (row === CELLS - 1) skirt(c, d);
      if (column === 0) skirt(d, a);
    }
  }
  return shape.toGlb();
}
