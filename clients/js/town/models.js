// The town's houses, towers, trees, cars and streets. Each has its levels, finest first.
import { Shape } from "./shape.js";

/** @import { Point } from "./shape.js" */
/** @typedef {{ levels: Shape[], size: Point, thresholds: number[] }} Model */

/** From one street's middle to the next, in metres. */
export const PITCH = 72;
const STREET = 12;
const STOREY = 3.2;
const GLASS = 0x35506b;
/** @type {Point} */
const ORIGIN = [0, 0, 0];

/**
 * @param {number} colour
 * @param {number} storeys
 * @param {number} [tiles] the colour of a pitched roof
 * @returns {Model}
 */
export function building(colour, storeys, tiles) {
  const [width, depth] = tiles ? [10, 8] : [11, 11];
  const height = storeys * STOREY + 0.6;
  const levels = [0, 1, 2].map((level) => {
    const shape = new Shape().box(colour, ORIGIN, [width, height, depth], 0x8d9096);
    if (tiles) shape.roof(tiles, [0, height, 0], [width + 1, 3, depth + 1]);
    if (level === 2) return shape;
    if (tiles) shape.box(0x8a5a48, [2.5, height, 1], [0.9, 3.4, 0.9]);
    else shape.box(0xb4b7bc, [1, height, -1], [4, 2, 3]);
    for (let storey = 0; storey < storeys; storey++) {
      const y = storey * STOREY + 1.2;
      // A thin box through the building shows as a window on two sides.
      for (const along of level === 0 ? [-0.3, 0, 0.3] : [0]) {
        const share = level === 0 ? 0.17 : 0.72;
        shape.box(GLASS, [along * width, y, 0], [share * width, 1.4, depth + 0.2]);
        shape.box(GLASS, [0, y, along * depth], [width + 0.2, 1.4, share * depth]);
      }
      if (level === 0) shape.box(0xf4f1ea, [0, y - 0.2, 0], [width + 0.3, 0.2, depth + 0.3]);
    }
    return shape;
  });
  return { levels, size: [width + 1, height + 3.4, depth + 1], thresholds: [170, 330] };
}

/**
 * @param {number} colour
 * @param {number} height
 * @returns {Model}
 */
export function tree(colour, height) {
  const levels = [9, 5, 3].map((sides, level) => {
    const rings = 5 - level - Number(level === 2);
    /** @type {[number, number][]} */
    const crown = Array.from({ length: rings + 1 }, (_, at) => {
      const angle = (Math.PI * at) / rings;
      const radius = at === rings ? 0 : 3 * Math.sin(angle);
      return [radius, 1.5 + ((height - 1.5) * (1 - Math.cos(angle))) / 2];
    });
    const shape = new Shape().turned(colour, ORIGIN, sides, crown);
    return level === 2 ? shape : shape.box(0x6b4a33, ORIGIN, [0.6, 2.5, 0.6]);
  });
  return { levels, size: [6, height, 6], thresholds: [120, 260] };
}

/**
 * It drives along X.
 * @param {number} colour
 * @returns {Model}
 */
export function car(colour) {
  const body = () => new Shape().box(colour, [0, 0.3, 0], [4.4, 0.8, 1.9]);
  const cabin = () => body().box(GLASS, [-0.3, 1.1, 0], [2.3, 0.6, 1.7], colour);
  const full = cabin().box(0xfff6c8, [2.2, 0.7, 0], [0.1, 0.25, 1.6]);
  for (const x of [-1.4, 1.4]) full.box(0x1c1d20, [x, 0, 0], [0.75, 0.7, 2.05]);
  return { levels: [full, cabin(), body()], size: [4.5, 1.7, 2], thresholds: [100, 250, 600] };
}

/** @param {boolean} isMarked */
export function ground(isMarked) {
  const lot = PITCH - STREET;
  const shape = new Shape().slab(0x4a4d54, ORIGIN, PITCH, PITCH);
  if (!isMarked) return shape.slab(0x86ab62, [0, 0.3, 0], lot, lot);
  shape
    .box(0xbdbab2, ORIGIN, [lot + 2, 0.15, lot + 2])
    .slab(0x86ab62, [0, 0.3, 0], lot - 2, lot - 2);
  for (let along = -27; along <= 27; along += 6) {
    shape.slab(0xe8e4d4, [along, 0.1, PITCH / 2], 2.5, 0.25);
    shape.slab(0xe8e4d4, [PITCH / 2, 0.1, along], 0.25, 2.5);
  }
  return shape;
}
