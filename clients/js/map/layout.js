// Where a scene lies on the map, and where its camera starts.
import { MapCamera } from "./camera.js";
import { volumeOf } from "./volumes.js";

/** @import { Heuristic, Root } from "../src/protocol.js" */
/** @import { Place, Space } from "./space.js" */

/** @typedef {{ centre: Place, width: number, height: number }} Box */
/** @typedef {{ roots: Root[], heuristics: ReadonlyMap<string, Heuristic> }} Roots */

/** A scene that is published again with its edges moved by less than this share lies as it did. */
const SLACK = 0.1;
/** Among more roots than this, one's volume adds little. */
const MOST_MEASURED = 10_000;

/**
 * @param {Roots} some
 * @param {Space} space
 * @returns {Box} the smallest that holds them all, or a small one if they lie at one point
 */
export function boundsOf({ roots, heuristics }, space) {
  const first = roots.length > 0 ? space.locate(roots[0]) : { east: 0, north: 0 };
  let [west, east, south, north] = [first.east, first.east, first.north, first.north];
  const include = (/** @type {Place} */ place) => {
    west = Math.min(west, place.east);
    east = Math.max(east, place.east);
    south = Math.min(south, place.north);
    north = Math.max(north, place.north);
  };
  for (const root of roots) {
    include(space.locate(root));
    if (roots.length <= MOST_MEASURED) volumeOf(root, heuristics, space).forEach(include);
  }
  const isPoint = west === east && south === north;
  return {
    centre: { east: (west + east) / 2, north: (south + north) / 2 },
    width: isPoint ? 100 : east - west,
    height: isPoint ? 100 : north - south,
  };
}

/** @type {(a: Place, b: Place) => number} */
const between = (a, b) => Math.hypot(a.east - b.east, a.north - b.north);

/** @type {(a: Box, b: Box) => boolean} */
export function differ(a, b) {
  const growth = Math.hypot(a.width - b.width, a.height - b.height) / 2;
  return between(a.centre, b.centre) + growth > SLACK * Math.max(a.width, a.height);
}

/** @type {(place: Place, box: Box) => boolean} */
export function isNear(place, { centre, width, height }) {
  return between(place, centre) <= Math.hypot(width, height) / 2;
}

/**
 * In the middle of the roots, level with a typical one.
 * @param {Roots} some
 * @param {Space} space
 * @param {boolean} isAtRoot puts it at the root nearest to there, so that a sparse view has some
 */
export function centralCamera(some, space, isAtRoot) {
  const { centre, width, height } = boundsOf(some, space);
  const points = some.roots.map((root) => space.locate(root));
  const heights = Float64Array.from(points, (point) => point.height).sort();
  const size = Math.max(width, height);
  const [place = { ...centre, height: heights[heights.length >> 1] ?? 0 }] = isAtRoot
    ? points.sort((a, b) => between(a, centre) - between(b, centre))
    : [];
  const camera = new MapCamera(space, size);
  camera.moveTo(place, size / 1000);
  return camera;
}
