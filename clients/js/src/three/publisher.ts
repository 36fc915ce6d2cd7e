import type { LOD } from "three";
import { ROOTS_PER_EDIT } from "../batches.js";
import { uniqueName } from "../client.js";
import type { Client } from "../client.js";
import { isDisconnection } from "../core/error.js";
import type { LoddError } from "../core/error.js";
import { SendWindow } from "../core/send-window.js";
import { forEachLod, pathOf, rootOf } from "./root.js";
import type { RootOptions } from "./root.js";
import { worldMatrixOf } from "./world.js";

interface Entry {
  options: RootOptions;
  /** Where the daemon may have it. */
  path?: string;
}

/**
 * Keeps a scene at the daemon equal to a set of `THREE.LOD` objects. The scene is this
 * connection's own, and goes with it. Behind a slow link, an object's moves merge.
 */
export class Publisher {
  readonly scene: string;
  readonly #client: Client;
  readonly #refused: (error: LoddError, lod: LOD) => void;
  readonly #window = new SendWindow();
  readonly #entries = new Map<LOD, Entry>();
  readonly #removed = new Set<number>();
  readonly #added = new Set<LOD>();
  readonly #moved = new Set<LOD>();
  #relative = 0;

  /** Whether every root so far has gone by its levels' own distances. */
  isByDistance = true;

  /** `refused` hears of each object that the daemon would not take, after it is removed. */
  constructor(client: Client, name: string, refused: (error: LoddError, lod: LOD) => void) {
    this.scene = `${name}~${uniqueName()}`;
    this.#client = client;
    this.#refused = refused;
  }

  /** The view's hysteresis, which thresholds allow for. */
  get relative(): number {
    return this.#relative;
  }

  set relative(relative: number) {
    this.#relative = relative;
    this.#addAgain(this.#entries.keys());
  }

  add(lod: LOD, options: RootOptions): void {
    if (options.heuristics) this.isByDistance = false;
    this.#entries.set(lod, { ...this.#entries.get(lod), options });
    this.#added.add(lod);
  }

  remove(lod: LOD): void {
    if (this.#entries.delete(lod)) this.#removed.add(lod.id);
    this.#added.delete(lod);
    this.#moved.delete(lod);
  }

  moved(lod: LOD): void {
    // It must come after its ancestors, whose moves would take it along from an earlier batch.
    this.#moved.delete(lod);
    if (this.#entries.has(lod)) this.#moved.add(lod);
  }

  /** Makes the scene anew, after it went with a connection. */
  async publish(): Promise<void> {
    await this.#client.publish(this.scene, {}, { keep: "connection" });
    this.#addAgain(this.#entries.keys());
    await this.#sendChanges();
  }

  /** Sends what has changed, unless the link is behind, and then calls `landed`. */
  flush(landed: () => void): void {
    const count = this.#removed.size + this.#added.size + this.#moved.size;
    if (count === 0 || !this.#window.hasRoom) return;
    void this.#sendChanges().then(this.#window.enter()).then(landed);
  }

  #sendChanges(): Promise<unknown> {
    for (const lod of this.#added) {
      const entry = this.#entries.get(lod)!;
      const path = pathOf(lod);
      // An id belongs to one path, so an object with a new parent must first leave the old.
      if (entry.path !== undefined && entry.path !== path) this.#removed.add(lod.id);
      entry.path = path;
    }
    return Promise.all([
      this.#sendRemovals(),
      ...batches(drain(this.#added)).map((lods) => this.#register(lods)),
      ...batches(drain(this.#moved)).map((lods) => this.#move(lods)),
    ]);
  }

  async #sendRemovals(): Promise<void> {
    const remove = drain(this.#removed);
    if (remove.length === 0) return;
    try {
      await this.#client.register(this.scene, { remove, keep: "connection" });
    } catch (error) {
      if (isDisconnection(error)) for (const id of remove) this.#removed.add(id);
    }
  }

  /**
   * The daemon refuses an edit whole, and names one root at most. The rest go again in halves, so
   * that even many bad ones take few round trips.
   */
  async #register(lods: LOD[]): Promise<void> {
    if (lods.length === 0) return;
    const roots = lods.map((lod) => {
      const { options, path } = this.#entries.get(lod)!;
      return { ...rootOf(lod, options, this.#relative), path: path! };
    });
    try {
      await this.#client.register(this.scene, { roots, keep: "connection" });
    } catch (caught) {
      const error = caught as LoddError;
      const isLeft = (lod: LOD) => this.#entries.get(lod)?.path !== undefined;
      // The scene may have outlived the link, with or without these.
      if (isDisconnection(error) || error.code === "closed") return this.#addAgain(lods);

      const [list, at] = error.place ?? [];
      const culprit = lods.length === 1 ? lods[0] : list === "roots" && lods[Number(at)];
      if (culprit && isLeft(culprit)) this.#refuse(error, culprit);
      const left = lods.filter(isLeft);
      const half = left.length >> 1;
      await Promise.all([this.#register(left.slice(0, half)), this.#register(left.slice(half))]);
    }
  }

  async #move(lods: LOD[]): Promise<void> {
    const transforms = new Float64Array(16 * lods.length);
    lods.forEach((lod, at) => transforms.set(worldMatrixOf(lod).elements, 16 * at));
    const ids = Uint32Array.from(lods, (lod) => lod.id);
    // Registering them finds the one at fault, if there is one.
    await this.#client.move(this.scene, ids, { transforms }).catch(() => this.#addAgain(lods));
  }

  #refuse(error: LoddError, lod: LOD): void {
    this.remove(lod);
    // The daemon removes nested roots with it.
    forEachLod(lod, (nested) => this.#addAgain([nested]));
    this.#refused(error, lod);
  }

  #addAgain(lods: Iterable<LOD>): void {
    for (const lod of lods) if (this.#entries.has(lod)) this.#added.add(lod);
  }
}

function drain<Element>(set: Set<Element>): Element[] {
  const elements = [...set];
  set.clear();
  return elements;
}

function batches<Element>(elements: Element[]): Element[][] {
  return Array.from({ length: Math.ceil(elements.length / ROOTS_PER_EDIT) }, (_, at) =>
    elements.slice(at * ROOTS_PER_EDIT, (at + 1) * ROOTS_PER_EDIT),
  );
}
