import type { Camera as ThreeCamera, LOD } from "three";
import type { View } from "../core/view.js";
import type { CameraExtras, Key } from "../protocol.js";
import { cameraOf } from "./camera.js";
import { show } from "./show.js";
import type { Fade } from "./show.js";

/** Shows on `THREE.LOD` objects what a view selects. A step is applied whole, between two frames. */
export class LodDriver {
  readonly view: View;
  readonly #fade?: Fade;
  readonly #bound = new Map<Key, { lod: LOD; release: () => void }>();
  #lastCamera = "";

  /** `fade` is for views with `blend`. */
  constructor(view: View, { fade }: { fade?: Fade } = {}) {
    this.view = view;
    this.#fade = fade;
    view.on("step", ({ changed }) => {
      for (const [key, selection] of changed) {
        const lod = this.#bound.get(key)?.lod;
        if (lod) show(lod, selection ?? undefined, fade);
      }
    });
  }

  /** Lets the root with this key choose the object's level, in place of three.js. */
  bind(key: Key, lod: LOD): void {
    this.unbind(key);
    this.#bound.set(key, { lod, release: suspendUpdate(lod) });
    show(lod, this.view.selections.get(key), this.#fade);
  }

  /** Gives the choice back to three.js. */
  unbind(key: Key): void {
    const binding = this.#bound.get(key);
    if (!binding) return;
    this.#bound.delete(key);
    binding.release();
    for (const { object } of binding.lod.levels) this.#fade?.(object, 1);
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

/**
 * Stops three.js from choosing this object's level, until the returned function is called. Clearing
 * `autoUpdate` would do that too, but `clone()` and `toJSON()` pass it on.
 */
function suspendUpdate(lod: LOD): () => void {
  const own = Object.getOwnPropertyDescriptor(lod, "update");
  Object.defineProperty(lod, "update", { value: doNothing, configurable: true, writable: true });
  return () => {
    if (own) Object.defineProperty(lod, "update", own);
    else Reflect.deleteProperty(lod, "update");
  };
}

function doNothing(): void {}
