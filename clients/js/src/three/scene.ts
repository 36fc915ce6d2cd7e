import type { Camera as ThreeCamera, LOD, Object3D } from "three";
import type { Client } from "../client.js";
import { IGNORE } from "../core/connection.js";
import type { LoddError } from "../core/error.js";
import type { View } from "../core/view.js";
import type { ViewOptions } from "../protocol.js";
import { LodDriver } from "./driver.js";
import type { FrameOptions } from "./driver.js";
import { LevelHysteresis } from "./hysteresis.js";
import { Publisher } from "./publisher.js";
import { forEachLod } from "./root.js";
import type { RootOptions } from "./root.js";
import { hasTransition } from "./show.js";
import type { Fade } from "./show.js";

export interface LodSceneOptions extends ViewOptions {
  /** The scene is called this, then `~` and something unique. "three" by default. */
  scene?: string;
  /** The view's name, for others to watch. */
  name?: string;
  fade?: Fade;
  /** Hears of an object that the daemon would not take, which three.js then decides. */
  refused?: (error: LoddError, lod: LOD) => void;
  /** Hears, once each, of objects' settings that the view cannot honour. */
  warn?: (message: string) => void;
}

/** Registers a page's own `THREE.LOD` objects with lodd, and lets it choose their levels. */
export class LodScene {
  readonly #client: Client;
  readonly #publisher: Publisher;
  readonly #hysteresis: LevelHysteresis;
  readonly #warn: (message: string) => void;
  readonly #warned = new Set<string>();
  #driver!: LodDriver;
  #hasOtherLevels = false;

  static async open(client: Client, options: LodSceneOptions = {}): Promise<LodScene> {
    const { scene = "three", fade, refused = logRefusal, warn = logWarning, ...rest } = options;
    const lods = new LodScene(client, scene, new LevelHysteresis(rest), refused, warn);
    const publisher = lods.#publisher;
    const prepare = () => publisher.publish();
    // Sparse, because the driver knows what an object with no selection is to show.
    const view = await client.openView(publisher.scene, { sparse: true, ...rest, prepare });
    lods.#driver = new LodDriver(view, { fade });
    view.on("attached", () => lods.#flush());
    return lods;
  }

  private constructor(
    client: Client,
    name: string,
    hysteresis: LevelHysteresis,
    refused: (error: LoddError, lod: LOD) => void,
    warn: (message: string) => void,
  ) {
    this.#client = client;
    this.#hysteresis = hysteresis;
    this.#warn = warn;
    this.#publisher = new Publisher(client, name, (error, lod) => {
      this.#release(lod);
      // Apart, so that a listener that throws cannot stop the others' objects from being sent.
      queueMicrotask(() => refused(error, lod));
    });
  }

  get view(): View {
    return this.#driver.view;
  }

  /** Takes over every LOD in and under `object`. Call it again after changing levels or parent. */
  add(object: Object3D, options: RootOptions | ((lod: LOD) => RootOptions) = {}): void {
    forEachLod(object, (lod) => {
      const own = typeof options === "function" ? options(lod) : options;
      this.#publisher.add(lod, own);
      this.#hysteresis.add(lod, own);
      this.#driver.bind(lod.id, lod, own);
      if (hasTransition(lod) && !this.view.options.blend) {
        this.#warnOnce("an LOD has `transition`, which needs a view that is opened with `blend`");
      }
      this.#hasOtherLevels = true;
    });
  }

  /** Gives every LOD in and under `object` back to three.js. */
  remove(object: Object3D): void {
    forEachLod(object, (lod) => this.#release(lod));
  }

  /** Says that `object` has moved, and all that is under it. */
  moved(object: Object3D): void {
    forEachLod(object, (lod) => this.#publisher.moved(lod));
  }

  /** Call it every frame. It sends what was added, removed and moved, and then the camera. */
  update(camera: ThreeCamera, extras: FrameOptions = {}): void {
    this.#flush();
    // three.js divides distances by the zoom. A screen size has that in its lens already.
    const { zoom = 1 } = this.#publisher.isByDistance ? (camera as { zoom?: number }) : {};
    this.#driver.update(camera, { ...extras, bias: (extras.bias ?? 1) * (Math.abs(zoom) || 1) });
  }

  close(): void {
    this.#driver.close();
    this.#client.request("scene.drop", { scene: this.#publisher.scene }, IGNORE);
  }

  #release(lod: LOD): void {
    this.#publisher.remove(lod);
    this.#hysteresis.remove(lod);
    this.#driver.unbind(lod.id);
    this.#hasOtherLevels = true;
  }

  /** It goes on by itself, since a page that draws on demand may not call `update` again. */
  #flush(): void {
    if (!this.view.attached) return;
    if (this.#hasOtherLevels) this.#adoptHysteresis();
    this.#publisher.flush(() => this.#flush());
  }

  #adoptHysteresis(): void {
    this.#hasOtherLevels = false;
    const { relative, shortfall } = this.#hysteresis;
    if (shortfall) this.#warnOnce(shortfall);
    if (relative === this.#publisher.relative) return;
    this.#publisher.relative = relative;
    // It fails only if the view is closed first.
    this.view.set({ hysteresis: { ...this.view.options.hysteresis, relative } }).catch(() => {});
  }

  #warnOnce(message: string): void {
    if (this.#warned.has(message)) return;
    this.#warned.add(message);
    this.#warn(message);
  }
}

function logRefusal(error: LoddError, lod: LOD): void {
  console.error(`lodd refused the LOD with id ${lod.id}, so three.js decides it:`, error, lod);
}

function logWarning(message: string): void {
  console.warn(`lodd: ${message}`);
}
