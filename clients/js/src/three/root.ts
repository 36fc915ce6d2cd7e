import type { LOD, Object3D } from "three";
import type { Heuristic, Root } from "../protocol.js";
import { hasTransition } from "./show.js";
import { worldMatrixOf } from "./world.js";

/** Far beyond any coordinate, and well within a threshold's 32-bit float. */
const OUT_OF_REACH = 1e30;

export interface RootOptions {
  /** In place of the levels' own distances. */
  heuristics?: Heuristic[];
  /** Each level fades in over this share of its distance, for views with `blend`. */
  blend?: number;
  /** One for each level, for views with a `budget`. */
  costs?: number[];
}

function isLod(object: Object3D): object is LOD {
  return "isLOD" in object;
}

/** Visits every LOD in and under `object`. */
export function forEachLod(object: Object3D, visit: (lod: LOD) => void): void {
  object.traverse((each) => isLod(each) && visit(each));
}

/**
 * A `THREE.LOD` as a root, keyed by the object's `id`. With `relative`, a view's hysteresis, each
 * level still begins at its own distance on the way out, as in three.js.
 */
export function rootOf(lod: LOD, options: RootOptions = {}, relative = 0): Root {
  return {
    path: pathOf(lod),
    id: lod.id,
    items: lod.levels.map((_, level) => String(level)),
    heuristics: options.heuristics ?? [byDistance(lod, options.blend ?? 0, 1 - relative)],
    transform: [...worldMatrixOf(lod).elements],
    costs: options.costs,
  };
}

/**
 * The levels after the first, as three.js walks them: none begins before an earlier one, and none
 * comes after one that no camera can reach.
 */
export function reachableLevels(lod: LOD): { distance: number; hysteresis: number }[] {
  let farthest = 0;
  return lod.levels
    .slice(1)
    .map(({ distance, hysteresis }) => {
      farthest = Math.max(farthest, distance);
      return { distance: farthest, hysteresis };
    })
    .filter(({ distance }) => distance < OUT_OF_REACH);
}

function byDistance(lod: LOD, blend: number, scale: number): Heuristic {
  const levels = reachableLevels(lod);
  const ends = levels.map(({ distance }) => scale * distance);
  if (hasTransition(lod)) {
    // Here a level's `hysteresis` is the band before its distance in which it fades in.
    const thresholds = levels.map(({ hysteresis }, at) =>
      Math.max(ends[at] * (1 - hysteresis), ends[at - 1] ?? 0),
    );
    return { type: "distance", thresholds, blend_thresholds: ends };
  }
  return {
    type: "distance",
    thresholds: ends,
    blend_thresholds: blend ? ends.map((threshold) => threshold * (1 + blend)) : undefined,
  };
}

/** `/7/0/12` is the LOD with id 12, somewhere inside level 0 of the LOD with id 7. */
export function pathOf(lod: LOD): string {
  let path = `/${lod.id}`;
  for (let child: Object3D = lod; child.parent; child = child.parent) {
    const { parent } = child;
    const level = isLod(parent) ? parent.levels.findIndex(({ object }) => object === child) : -1;
    if (level >= 0) path = `/${parent.id}/${level}${path}`;
  }
  return path;
}
