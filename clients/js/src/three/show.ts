import type { LOD, Object3D } from "three";
import type { Selection } from "../protocol.js";

/** Told the weight of each level that is shown: 1, or less while it blends with a neighbour. */
export type Fade = (level: Object3D, weight: number) => void;

/**
 * Sets the visibility of all of an object's levels at once. With no selection it shows the last
 * level, which is what a sparse view leaves out. With no way to fade it shows the nearest.
 */
export function show(lod: LOD, selection: Selection | undefined, fade?: Fade): void {
  const last = lod.levels.length - 1;
  const shown = selection ?? last;
  const weightOf = (level: number): number => {
    if (typeof shown === "string") return shown === "all" ? 1 : 0;
    const index = Math.min(fade ? shown : Math.round(shown), last);
    return Math.max(1 - Math.abs(index - level), 0);
  };

  // Two levels may share an object, so none is hidden after one is shown.
  for (const { object } of lod.levels) object.visible = false;
  lod.levels.forEach(({ object }, level) => {
    const weight = weightOf(level);
    if (weight === 0) return;
    object.visible = true;
    fade?.(object, weight);
  });
}
