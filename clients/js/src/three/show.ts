import type { LOD, Object3D } from "three";
import type { Selection } from "../protocol.js";
import type { Vanishing } from "./vanishing.js";

/** Told the weight of each level that is shown: 1, or less while it blends with a neighbour. */
export type Fade = (level: Object3D, weight: number) => void;

/** Whether three.js cross-fades this object by itself, as it can from r188. */
export function hasTransition(lod: LOD): boolean {
  return "transition" in lod && lod.transition === true;
}

/**
 * Sets the visibility of all of an object's levels at once. With no selection it shows what a sparse
 * view leaves out: the last level, or none if it can vanish. With no way to fade it shows the nearest.
 */
export function show(
  lod: LOD,
  given: Selection | undefined,
  fade?: Fade,
  vanishing?: Vanishing,
): void {
  const last = Math.max(lod.levels.length - 1, 0);
  const selection = given ?? (vanishing ? "none" : last);
  const wanted = typeof selection === "number" ? selection : selection === "all" ? 0 : last;
  const lower = Math.floor(wanted);
  // Only a root that vanishes is ever a fraction past its last level.
  const fadesOut = wanted > lower && (lower === last || lower === vanishing?.fadingLevel);
  const blend = fade || hasTransition(lod) ? wanted : Math.round(wanted);
  const index = Math.min(fadesOut ? lower : blend, last);
  const weightOf = (level: number): number => {
    if (typeof selection === "string") return selection === "all" ? 1 : 0;
    // three.js's own transitions are between two levels, so they cannot fade one out.
    if (fadesOut) return level === index ? 1 - ((fade ? wanted : Math.round(wanted)) - lower) : 0;
    return Math.max(1 - Math.abs(index - level), 0);
  };

  // What getCurrentLevel() and getTransitionProgress() return. three.js has no setters for them.
  const current = hasTransition(lod) ? Math.floor(index) : Math.round(index);
  Object.assign(lod, { _currentLevel: current });
  if (hasTransition(lod)) Object.assign(lod, { _transitionProgress: index - current });

  // Two levels may share an object, so none is hidden after one is shown.
  for (const { object } of lod.levels) object.visible = false;
  lod.levels.forEach(({ object }, level) => {
    const weight = weightOf(level);
    if (weight === 0) return;
    object.visible = true;
    fade?.(object, weight);
  });
}
