import type { LOD, Object3D } from "three";
import type { Selection } from "../protocol.js";

/** Told the weight of each level that is shown: 1, or less while it blends with a neighbour. */
export type Fade = (level: Object3D, weight: number) => void;

/** Whether three.js cross-fades this object by itself, as it can from r188. */
export function hasTransition(lod: LOD): boolean {
  return "transition" in lod && lod.transition === true;
}

/**
 * Sets the visibility of all of an object's levels at once. With no selection it shows the last
 * level, which is what a sparse view leaves out. With no way to fade it shows the nearest.
 */
export function show(lod: LOD, selection: Selection | undefined, fade?: Fade): void {
  const last = Math.max(lod.levels.length - 1, 0);
  const wanted = selection === "all" ? 0 : typeof selection === "number" ? selection : last;
  const index = Math.min(fade || hasTransition(lod) ? wanted : Math.round(wanted), last);
  const weightOf = (level: number): number => {
    if (typeof selection === "string") return selection === "all" ? 1 : 0;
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
