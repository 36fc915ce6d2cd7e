import type { LOD, Object3D } from "three";
import type { Client } from "../client.js";
import { IGNORE } from "../core/connection.js";
import type { LoddError } from "../core/error.js";
import type { View } from "../core/view.js";
import type { CameraExtras, ViewOptions } from "../protocol.js";
import type { ThreeCamera } from "./camera.js";
import { LodDriver } from "./driver.js";
import { Publisher } from "./publisher.js";
import { isLod } from "./root.js";
import type { RootOptions } from "./root.js";
import type { Fade } from "./show.js";

export interface LodSceneOptions extends ViewOptions {
  /** The scene is called this, then `~` and something unique. "three" by default. */
  scene?: string;
  /** The view's name, for others to watch. */
  name?: string;
  fade?: Fade;
  /** Hears of objects that the daemon would not take. By default they are logged. */
  refused?: (error: LoddError) => void;
}

/** Registers a page's own `THREE.LOD` objects with lodd, and lets it choose their levels. */
export class LodScene {
  readonly #client: Client;
  readonly #publisher: Publisher;
  readonly #driver: LodDriver;

  static async open(client: Client, options: LodSceneOptions = {}): Promise<LodScene> {
    const { scene = "three", fade, refused = (error) => console.error(error), ...rest } = options;
    const publisher = new Publisher(client, scene, refused);
    const prepare = () => publisher.publish();
    // Sparse, because an object with no selection shows its last level anyway.
    const view = await client.openView(publisher.scene, { sparse: true, ...rest, prepare });
    return new LodScene(client, publisher, new LodDriver(view, { fade }));
  }

  private constructor(client: Client, publisher: Publisher, driver: LodDriver) {
    this.#client = client;
    this.#publisher = publisher;
    this.#driver = driver;
    this.view.on("attached", () => this.#flush());
  }

  get view(): View {
    return this.#driver.view;
  }

  /** Takes over every LOD in and under `object`. Call it again after changing levels or parent. */
  add(object: Object3D, options: RootOptions | ((lod: LOD) => RootOptions) = {}): void {
    forEachLod(object, (lod) => {
      this.#publisher.add(lod, typeof options === "function" ? options(lod) : options);
      this.#driver.bind(lod.id, lod);
    });
  }

  /** Gives every LOD in and under `object` back to three.js. */
  remove(object: Object3D): void {
    forEachLod(object, (lod) => {
      this.#publisher.remove(lod);
      this.#driver.unbind(lod.id);
    });
  }

  /** Says that `object` has moved, and all that is under it. */
  moved(object: Object3D): void {
    forEachLod(object, (lod) => this.#publisher.moved(lod));
  }

  /** Call it every frame. It sends what was added, removed and moved, and then the camera. */
  update(camera: ThreeCamera, extras: CameraExtras = {}): void {
    this.#flush();
    // three.js divides distances by the zoom. A screen size has that in its lens already.
    const zoom = this.#publisher.isByDistance ? camera.zoom : 1;
    this.#driver.update(camera, { ...extras, bias: (extras.bias ?? 1) * zoom });
  }

  close(): void {
    this.#driver.close();
    this.#client.request("scene.drop", { scene: this.#publisher.scene }, IGNORE);
  }

  /** It goes on by itself, since a page that draws on demand may not call `update` again. */
  #flush(): void {
    if (this.view.attached) this.#publisher.flush(() => this.#flush());
  }
}

function forEachLod(object: Object3D, visit: (lod: LOD) => void): void {
  object.traverse((each) => isLod(each) && visit(each));
}
