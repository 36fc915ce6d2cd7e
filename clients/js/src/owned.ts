import { inBatches, ROOTS_PER_EDIT } from "./batches.js";
import { IGNORE } from "./core/connection.js";
import type { Connection } from "./core/connection.js";
import { isDisconnection } from "./core/error.js";
import type { LoddError } from "./core/error.js";
import type { Edit, Instance, Key, Moved, Registered, Root, Vec3 } from "./protocol.js";

/**
 * A client's owned roots in one scene, as it last left them. The daemon removes them with the
 * connection, so they are registered again on the next.
 */
export class OwnedRoots {
  readonly #connection: Connection;
  readonly #scene: string;
  readonly #failed: (error: LoddError) => void;
  readonly #retry;
  readonly #roots = new Map<string, Root | Instance>();
  readonly #paths = new Map<number, string>();
  /** The paths that lie under each root's, found when they are needed. */
  #nested?: Map<string, string[]>;
  /** What the scene needs, should it have gone too. */
  #basis: Pick<Edit, "keep" | "meta" | "heuristics" | "assets"> = {};
  /** Whether the scene is this client's to make again, and not another's to wait for. */
  #isOwnScene = false;
  #isRestored = true;
  /** Edits and moves wait for this, so that none overtakes the roots or is undone by them. */
  #restoring?: Promise<void>;

  constructor(connection: Connection, scene: string, failed: (error: LoddError) => void) {
    this.#connection = connection;
    this.#scene = scene;
    this.#failed = failed;
    this.#retry = connection.createRetry();
  }

  /** Sends an edit, and takes note of it if it succeeds. */
  async register(given: Edit): Promise<Registered> {
    const edit = copyOf(given);
    if (this.#restoring) await this.#restoring;
    const sent = this.#connection.call("scene.register", { ...edit, scene: this.#scene });
    const noted = sent.then(({ roots }) => {
      this.#isOwnScene ||= edit.keep !== undefined || roots === edit.roots?.length;
      this.#note(edit);
    });
    const patched = edit.update?.map((patch) => ("id" in patch ? patch.id : patch.path));
    await Promise.all([noted, this.#readBack(patched ?? [])]);
    return sent;
  }

  /** Likewise for a move. It keeps `keys` and `places`. */
  async move(
    keys: Key[],
    column: "positions" | "transforms",
    places: Float64Array,
  ): Promise<Moved> {
    if (this.#restoring) await this.#restoring;
    const params = { scene: this.#scene, roots: keys, [column]: places };
    const sent = this.#connection.call("scene.move", params);
    const size = places.length / keys.length;
    const noted = sent.then(({ missing }) => {
      keys.forEach((key, at) => this.#place(key, [...places.subarray(size * at, size * (at + 1))]));
      // Someone else has removed them.
      if (this.#isRestored) for (const key of missing) this.#forget(key);
    });
    this.#nested ??= this.#findNested();
    const carried = keys.flatMap((key) => this.#nested?.get(this.#pathOf(key)) ?? []);
    await Promise.all([noted, this.#readBack(carried)]);
    return sent;
  }

  /** Registers them all, and tries again until that succeeds or the connection ends. */
  restore(): void {
    this.#retry.reset();
    if (this.#connection.state === "connected") this.#begin();
  }

  clear(): void {
    this.#retry.reset();
    for (const path of this.#roots.keys()) this.#forget(path);
  }

  #begin(): void {
    if (this.#roots.size === 0) return;
    this.#isRestored = false;
    this.#restoring = this.#attempt().finally(() => (this.#restoring = undefined));
  }

  async #attempt(): Promise<void> {
    const [connection, scene] = [this.#connection, this.#scene];
    if (this.#isOwnScene) {
      connection.request("scene.register", { ...this.#basis, scene, if_revision: 0 }, IGNORE);
    }
    try {
      // It fails if there is no scene, which the roots would otherwise create.
      await connection.call("scene.get", { scene, roots: [] });
      const parentsFirst = [...this.#roots.values()].sort((a, b) => a.path.length - b.path.length);
      await inBatches(parentsFirst, (roots) =>
        connection.call("scene.register", { scene, roots, owned: true }),
      );
      this.#isRestored = true;
    } catch (error) {
      if (isDisconnection(error) || connection.state !== "connected") return;
      this.#retry.schedule(() => this.#begin());
      this.#failed(error as LoddError);
    }
  }

  #note({ remove = [], remove_below = [], roots = [], owned, ...rest }: Edit): void {
    const gone = new Set([...remove.map((key) => this.#pathOf(key)), ...remove_below]);
    for (const path of gone.size > 0 ? this.#roots.keys() : []) {
      if ([path, "/", ...ancestorsOf(path)].some((it) => gone.has(it))) this.#forget(path);
    }
    for (const root of roots) {
      this.#forget(root.path);
      if (!owned) continue;
      this.#roots.set(root.path, root);
      if (root.id !== undefined) this.#paths.set(root.id, root.path);
      this.#nested = undefined;
    }
    const { keep, meta, heuristics, assets } = this.#basis;
    this.#basis = {
      keep: rest.keep ?? keep,
      meta: rest.meta ?? meta,
      heuristics: rest.heuristics ? { ...heuristics, ...rest.heuristics } : heuristics,
      assets: rest.assets ? { ...assets, ...rest.assets } : assets,
    };
  }

  /** What a patch or a parent's move makes of a root is for the daemon to say. */
  async #readBack(keys: Key[]): Promise<void> {
    const reads = [];
    for (let first = 0; first < keys.length; first += ROOTS_PER_EDIT) {
      const params = { scene: this.#scene, roots: keys.slice(first, first + ROOTS_PER_EDIT) };
      const read = this.#connection.call("scene.get", params).then(({ roots }) => {
        for (const root of roots) if (this.#roots.has(root.path)) this.#roots.set(root.path, root);
      });
      reads.push(read);
    }
    await Promise.allSettled(reads);
  }

  #place(key: Key, place: number[]): void {
    const root = this.#roots.get(this.#pathOf(key));
    if (!root) return;
    if (place.length === 16) Object.assign(root, { position: undefined, transform: place });
    else if (root.transform) root.transform = [...root.transform.slice(0, 12), ...place, 1];
    else root.position = place as unknown as Vec3;
  }

  #forget(key: Key): void {
    const root = this.#roots.get(this.#pathOf(key));
    if (!root) return;
    this.#roots.delete(root.path);
    if (root.id !== undefined) this.#paths.delete(root.id);
    this.#nested = undefined;
  }

  /** Empty for an id that is not one of these roots'. */
  #pathOf(key: Key): string {
    return typeof key === "string" ? key : (this.#paths.get(key) ?? "");
  }

  #findNested(): Map<string, string[]> {
    const nested = new Map<string, string[]>();
    for (const path of this.#roots.keys()) {
      for (const ancestor of ancestorsOf(path)) {
        if (!nested.get(ancestor)?.push(path)) nested.set(ancestor, [path]);
      }
    }
    return nested;
  }
}

/** As `structuredClone`, which takes longer over an edit than sending it does. */
function copyOf<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  if (Object.getPrototypeOf(value) !== Object.prototype) return structuredClone(value);
  const copy = { ...value };
  for (const key in copy) copy[key] = copyOf(copy[key]);
  return copy;
}

function* ancestorsOf(path: string): Iterable<string> {
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) {
    yield path.slice(0, end);
  }
}
