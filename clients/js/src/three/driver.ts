import type { Camera as ThreeCamera, LOD } from "three";
import { isEqual } from "../core/equal.js";
import type { View } from "../core/view.js";
import type { CameraExtras, Heuristic, Key } from "../protocol.js";
import { cameraOf } from "./camera.js";
import { show } from "./show.js";
import type { Fade } from "./show.js";
import { preferenceOf, vanishingOf } from "./vanishing.js";
import type { Preference } from "./vanishing.js";

export interface FrameOptions extends CameraExtras {
  /** Of the viewport, in pixels, for `screen_error` heuristics. 1080 by default. */
  height?: number;
}

interface Binding {
  lod: LOD;
  heuristics?: readonly Heuristic[];
  release: () => void;
}

/** Shows on `THREE.LOD` objects what a view selects. A step is applied whole, between two frames. */
export class LodDriver {
  readonly view: View;
  readonly #fade?: Fade;
  readonly #bound = new Map<Key, Binding>();
  #preference: Preference;
  #lastCamera = "";

  /** `fade` is for views with `blend`. */
  constructor(view: View, { fade }: { fade?: Fade } = {}) {
    this.view = view;
    this.#fade = fade;
    this.#preference = preferenceOf(view);
    view.on("camera", () => this.#followPreference());
    view.on("step", ({ changed }) => {
      this.#followPreference();
      for (const key of changed.keys()) this.#show(key);
    });
  }

  /**
   * Lets the root with this key choose the object's level, in place of three.js. Give the root's
   * `heuristics` if it can vanish: a sparse view does not say why it leaves a root out.
   */
  bind(key: Key, lod: LOD, { heuristics }: Pick<Binding, "heuristics"> = {}): void {
    this.unbind(key);
    this.#bound.set(key, { lod, heuristics, release: suspendUpdate(lod) });
    this.#show(key);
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
  update(camera: ThreeCamera, { height, ...extras }: FrameOptions = {}): void {
    const next = { ...cameraOf(camera, height), ...extras };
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

  #show(key: Key): void {
    const binding = this.#bound.get(key);
    if (!binding) return;
    const { lod, heuristics } = binding;
    const vanishing = heuristics && vanishingOf(heuristics, this.#preference);
    show(lod, this.view.selections.get(key), this.#fade, vanishing);
  }

  /** Under another heuristic, a root that is still left out may have to look different. */
  #followPreference(): void {
    const preference = preferenceOf(this.view);
    if (isEqual(preference, this.#preference)) return;
    this.#preference = preference;
    for (const [key, { heuristics }] of this.#bound) if (heuristics) this.#show(key);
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
