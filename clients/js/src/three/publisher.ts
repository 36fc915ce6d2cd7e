import type { LOD } from "three";
import { ROOTS_PER_EDIT, uniqueName } from "../client.js";
import type { Client } from "../client.js";
import { isDisconnection } from "../core/error.js";
import type { LoddError } from "../core/error.js";
import type { Root } from "../protocol.js";
import { rootOf } from "./root.js";
import type { RootOptions } from "./root.js";

interface Entry {
  options: RootOptions;
  /** Where the daemon may have it. */
  path?: string;
}

/**
 * Keeps a scene at the daemon equal to a set of `THREE.LOD` objects. The scene is this
 * connection's own, and goes with it. One batch is in flight at a time, so behind a slow link an
 * object's moves merge.
 */
export class Publisher {
  readonly scene: string;
  readonly #client: Client;
  readonly #refused: (error: LoddError) => void;
  readonly #entries = new Map<LOD, Entry>();
  readonly #removed = new Set<number>();
  readonly #added = new Set<LOD>();
  readonly #moved = new Set<LOD>();
  #busy = false;

  /** Whether every root so far has gone by its levels' own distances. */
  isByDistance = true;

  constructor(client: Client, name: string, refused: (error: LoddError) => void) {
    this.scene = `${name}~${uniqueName()}`;
    this.#client = client;
    this.#refused = refused;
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
    if (this.#entries.has(lod)) this.#moved.add(lod);
  }

  /** Makes the scene anew, after it went with a connection. */
  async publish(): Promise<void> {
    const roots = [...this.#entries.keys()].map((lod) => this.#rootOf(lod));
    this.#added.clear();
    this.#removed.clear();
    await this.#client.publish(this.scene, { roots }, { keep: "connection" });
  }

  /** Sends what has changed, unless the last batch is still on its way, and then calls `landed`. */
  flush(landed: () => void): void {
    if (this.#busy || this.#removed.size + this.#added.size + this.#moved.size === 0) return;
    const roots = [...this.#added].map((lod) => this.#rootOf(lod));
    const [remove, added, moved] = [drain(this.#removed), drain(this.#added), drain(this.#moved)];

    const sent: Promise<unknown>[] = [];
    if (remove.length > 0) sent.push(this.#register({ remove }));
    for (const batch of batches(roots)) sent.push(this.#register({ roots: batch }));
    for (const batch of batches(moved)) sent.push(this.#move(batch));

    this.#busy = true;
    void Promise.allSettled(sent).then((outcomes) => {
      this.#busy = false;
      const errors = outcomes.flatMap((it) => ("reason" in it ? [it.reason as LoddError] : []));
      if (errors.some(isDisconnection)) this.#putBack(remove, [...added, ...moved]);
      else errors.forEach(this.#refused);
      landed();
    });
  }

  /** The scene may have outlived the link, with or without what was in flight. */
  #putBack(removed: number[], changed: LOD[]): void {
    for (const id of removed) this.#removed.add(id);
    for (const lod of changed) if (this.#entries.has(lod)) this.#added.add(lod);
  }

  #rootOf(lod: LOD): Root {
    const entry = this.#entries.get(lod)!;
    lod.updateWorldMatrix(true, false);
    const root = rootOf(lod, entry.options);
    // An id belongs to one path, so an object with a new parent must first leave the old.
    if (entry.path !== undefined && entry.path !== root.path) this.#removed.add(lod.id);
    entry.path = root.path;
    return root;
  }

  #register(edit: { remove?: number[]; roots?: Root[] }): Promise<unknown> {
    return this.#client.register(this.scene, { ...edit, keep: "connection" });
  }

  #move(lods: LOD[]): Promise<unknown> {
    const transforms = new Float64Array(16 * lods.length);
    lods.forEach((lod, at) => {
      lod.updateWorldMatrix(true, false);
      transforms.set(lod.matrixWorld.elements, 16 * at);
    });
    const ids = Uint32Array.from(lods, (lod) => lod.id);
    return this.#client.move(this.scene, ids, { transforms });
  }
}

function drain<Element>(set: Set<Element>): Element[] {
  const elements = [...set];
  set.clear();
  return elements;
}

function* batches<Element>(elements: Element[]): Generator<Element[]> {
  for (let first = 0; first < elements.length; first += ROOTS_PER_EDIT) {
    yield elements.slice(first, first + ROOTS_PER_EDIT);
  }
}
