import type { LOD } from "three";
import type { View } from "../core/view.js";
import type { CameraExtras, Key } from "../protocol.js";
import { cameraOf } from "./camera.js";
import type { ThreeCamera } from "./camera.js";
import { show } from "./show.js";
import type { Fade } from "./show.js";

/** Shows on `THREE.LOD` objects what a view selects. A step is applied whole, between two frames. */
export class LodDriver {
  readonly view: View;
  readonly #fade?: Fade;
  readonly #bound = new Map<Key, LOD>();
  #lastCamera = "";

  /** `fade` is for views with `blend`. */
  constructor(view: View, { fade }: { fade?: Fade } = {}) {
    this.view = view;
    this.#fade = fade;
    view.on("step", ({ changed }) => {
      for (const [key, selection] of changed) {
        const lod = this.#bound.get(key);
        if (lod) show(lod, selection ?? undefined, fade);
      }
    });
  }

  /** Lets the root with this key choose the object's level, in place of three.js. */
  bind(key: Key, lod: LOD): void {
    this.unbind(key);
    this.#bound.set(key, lod);
    lod.autoUpdate = false;
    show(lod, this.view.selections.get(key), this.#fade);
  }

  /** Gives the choice back to three.js. */
  unbind(key: Key): void {
    const lod = this.#bound.get(key);
    if (!lod) return;
    this.#bound.delete(key);
    lod.autoUpdate = true;
    for (const { object } of lod.levels) this.#fade?.(object, 1);
  }

  /** Call it every frame. A camera that stands still sends nothing, unless the view is lockstep. */
  update(camera: ThreeCamera, extras?: CameraExtras): void {
    const next = { ...cameraOf(camera), ...extras };
    const signature = JSON.stringify(next);
    if (signature === this.#lastCamera && !this.view.options.lockstep) return;
    this.#lastCamera = signature;
    this.view.setCamera(next);
  }

  /** Closes the view, and gives every object back to three.js. */
  close(): void {
    this.view.close();
    for (const key of this.#bound.keys()) this.unbind(key);
  }
}
