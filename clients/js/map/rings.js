/** @import { Explanation, Extent, Root, Selection, Vec3 } from "../src/protocol.js" */
/** @import { MapEye } from "./eyes.js" */
/** @import { Place, Point, Space } from "./space.js" */

/**
 * Where a camera that moves away makes a root change to `item`.
 * @typedef {{ item: Selection, threshold: number, exact: boolean, outline: Place[] }} Ring
 */

/**
 * Of a heuristic that measures to a place.
 * @typedef {{ type: string, thresholds?: number[], center?: Vec3, radius?: number, extent?: Extent, projection?: string, vanish?: boolean, outside?: string }} Fields
 */

const POINTS = 128;
/** @type {Extent} */
const UNIT_EXTENT = [
  [-1, -1, -1],
  [1, 1, 1],
];

/**
 * The rings of the heuristic that decided, at the camera's height. They only illustrate: the
 * daemon makes every selection. A screen size has none without a perspective lens to measure it by.
 * @param {Root} root
 * @param {Explanation} explanation
 * @param {Space} space
 * @param {MapEye} [eye]
 * @param {number} [maxError] the view's, if that is known
 * @returns {Ring[]}
 */
export function ringsOf(root, { heuristic, bias }, space, eye, maxError) {
  if (!heuristic) return [];
  const {
    type,
    thresholds = [],
    center,
    radius: ownRadius = 0,
    extent,
    projection,
    vanish,
  } = /** @type {Fields} */ (heuristic.definition);
  const locate = (/** @type {Vec3 | undefined} */ local) => space.locate(root, local);
  /** @type {(target: Point[], reach: (threshold: number) => number, exact: boolean) => Ring[]} */
  const around = (target, reach, exact) =>
    thresholds.flatMap((threshold, at) => {
      const outline = outlineAround(target, reach(threshold) * bias, eye?.point.height);
      const last = countItems(root) - 1;
      const item = vanish && at === thresholds.length - 1 ? "none" : Math.min(at + 1, last);
      return outline ? [{ item, threshold, exact, outline }] : [];
    });

  const isBox = extent && !isEmpty(extent);
  const target = (isBox ? cornersOf(extent) : [center]).map(locate);
  if (type === "distance") return around(target, (threshold) => threshold, true);
  const pixel = eye?.pixelSize;
  if (type === "screen_error" && pixel && maxError) {
    const surface = ownRadius / bias;
    return around(target, (error) => scaleOf(root) * (error / (maxError * pixel) + surface), true);
  }
  const windowArea = eye?.windowArea;
  if (type !== "screen_size" || !windowArea || isEmpty(extent ?? UNIT_EXTENT)) return [];
  const [min, max] = (extent ?? UNIT_EXTENT).map(locate);
  const radius =
    Math.hypot(max.east - min.east, max.north - min.north, max.height - min.height) / 2;
  const middle = {
    east: (min.east + max.east) / 2,
    north: (min.north + max.north) / 2,
    height: (min.height + max.height) / 2,
  };
  // An outline's size depends on the side that it is seen from, so its sphere's stands in.
  const exact = projection !== "projectedExtent";
  return around([middle], (size) => radius * Math.sqrt(Math.PI / (size * windowArea)), exact);
}

/** @param {Root} root */
export function countItems({ items }) {
  return typeof items === "number" ? items : items.length;
}

/**
 * That of its transform's longest axis.
 * @param {Root} root
 */
export function scaleOf({ transform: m }) {
  return m ? Math.max(...[0, 4, 8].map((at) => Math.hypot(...m.slice(at, at + 3)))) : 1;
}

/** @param {Extent} extent */
export function isEmpty([min, max]) {
  return min.some((least, axis) => least > max[axis]);
}

/**
 * @param {Extent} extent
 * @returns {Vec3[]}
 */
export function cornersOf(extent) {
  return Array.from({ length: 8 }, (_, corner) => [
    extent[corner & 1][0],
    extent[(corner >> 1) & 1][1],
    extent[corner >> 2][2],
  ]);
}

/**
 * The places at `height` that are `distance` from an upright box or a point, if there are any.
 * @param {Point[]} corners
 * @param {number} distance
 * @param {number | undefined} height
 */
export function outlineAround(corners, distance, height) {
  const heights = corners.map((corner) => corner.height);
  const rise =
    height === undefined
      ? 0
      : Math.max(Math.min(...heights) - height, height - Math.max(...heights), 0);
  if (!Number.isFinite(distance) || distance <= rise) return undefined;
  const radius = Math.sqrt(distance ** 2 - rise ** 2);
  return Array.from({ length: POINTS }, (_, at) => {
    const [east, north] = [Math.sin, Math.cos].map((f) => f((2 * Math.PI * at) / POINTS));
    const along = (/** @type {Place} */ place) => place.east * east + place.north * north;
    const corner = corners.reduce((a, b) => (along(b) > along(a) ? b : a));
    return { east: corner.east + east * radius, north: corner.north + north * radius };
  });
}
