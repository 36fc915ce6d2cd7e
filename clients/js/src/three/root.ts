import type { LOD, Object3D } from "three";
import type { Heuristic, Root } from "../protocol.js";

export interface RootOptions {
  /** In place of the levels' own distances. */
  heuristics?: Heuristic[];
  /** Each level fades in over this share of its distance, for views with `blend`. */
  blend?: number;
  /** One for each level, for views with a `budget`. */
  costs?: number[];
}

export function isLod(object: Object3D): object is LOD {
  return "isLOD" in object;
}

/** A `THREE.LOD` as a root, keyed by the object's `id`. Its world matrix must be up to date. */
export function rootOf(lod: LOD, { heuristics, blend, costs }: RootOptions = {}): Root {
  return {
    path: pathOf(lod),
    id: lod.id,
    items: lod.levels.map((_, level) => String(level)),
    heuristics: heuristics ?? [byDistance(lod, blend)],
    transform: [...lod.matrixWorld.elements],
    costs,
  };
}

function byDistance(lod: LOD, blend?: number): Heuristic {
  const thresholds = lod.levels.slice(1).map((level) => level.distance);
  return {
    type: "distance",
    thresholds,
    blend_thresholds: blend ? thresholds.map((threshold) => threshold * (1 + blend)) : undefined,
  };
}

/** `/7/0/12` is the LOD with id 12, somewhere inside level 0 of the LOD with id 7. */
function pathOf(lod: LOD): string {
  let path = `/${lod.id}`;
  for (let child: Object3D = lod; child.parent; child = child.parent) {
    const { parent } = child;
    const level = isLod(parent) ? parent.levels.findIndex(({ object }) => object === child) : -1;
    if (level >= 0) path = `/${parent.id}/${level}${path}`;
  }
  return path;
}
