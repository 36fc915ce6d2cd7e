import { IGNORE } from "./connection.js";
import { filled, keyOf, takeAssets } from "./descriptions.js";
import { Emitter } from "./emitter.js";
import { LoddError } from "./error.js";

/** @import { Asset, Edited, FilledRoot, Key, Meta, Page } from "../protocol.js" */
/** @import { Connection } from "./connection.js" */

/**
 * Both lists are empty after an edit of `meta`, heuristics or overrides alone.
 * @typedef {object} Change
 * @property {FilledRoot[]} changed
 * @property {Key[]} removed
 * @property {boolean} reset the scene was read whole, as after it is published again
 */

/**
 * @typedef {object} CopyEvents
 * @property {Change} change
 * @property {LoddError} lost the copy cannot be kept up to date, and why; the client keeps trying
 */

/**
 * @typedef {object} CopyOptions
 * @property {boolean} [moves] false lets positions go stale
 * @property {{ has(key: Key): boolean, keys(): Iterable<Key> }} [only] the keys to keep, in place of
 *   all. Tell `update` of those that come and go.
 */

const KEYS_PER_FETCH = 2000;

/**
 * The daemon follows a scene once for each connection, so its copies must agree.
 * @type {Set<SceneCopy>}
 */
const copies = new Set();

/**
 * A live copy of a scene's roots. It makes one request at a time, so edits that come faster than
 * the link can carry them merge.
 * @extends {Emitter<CopyEvents>}
 */
export class SceneCopy extends Emitter {
  #connection;
  #moves;
  #only;
  #retry;
  #stops;
  /** @type {Map<Key, FilledRoot>} */
  #roots = new Map();
  /** @type {Map<string, Asset>} */
  #assets = new Map();
  /**
   * Of the last edit heard of. The copy is at this revision, but for the three fields below.
   * @type {number | undefined}
   */
  #revision;
  /** @type {Set<Key>} */
  #staleKeys = new Set();
  #allStale = true;
  /**
   * Set by any edit that no `change` has told of yet.
   * @type {Pick<Edited, "meta" | "assets"> | undefined}
   */
  #untold;
  #following = false;
  #busy = false;

  /**
   * The scene's.
   * @type {Meta}
   */
  meta = {};

  /**
   * @param {Connection} connection
   * @param {string} scene
   * @param {CopyOptions} [options]
   */
  static async open(connection, scene, options = {}) {
    const copy = new SceneCopy(connection, scene, options);
    try {
      copy.#busy = true;
      await copy.#follow();
      await copy.#reload();
    } catch (error) {
      copy.close();
      throw error;
    }
    copy.#busy = false;
    void copy.#catchUp();
    return copy;
  }

  /**
   * @private
   * @param {Connection} connection
   * @param {string} scene
   * @param {CopyOptions} options
   */
  constructor(connection, scene, { moves = true, only }) {
    super();
    /** @readonly */
    this.scene = scene;
    this.#connection = connection;
    this.#moves = moves;
    this.#only = only;
    this.#retry = connection.createRetry();
    this.#stops = [
      connection.on("edited", (edited) => edited.scene === scene && this.#hear(edited)),
      connection.on("state", () => {
        this.#following = false;
        if (connection.state === "connected") void this.#catchUp();
      }),
      connection.on("closing", () => this.close()),
    ];
    copies.add(this);
  }

  /** @returns {ReadonlyMap<Key, FilledRoot>} empty while the scene does not exist */
  get roots() {
    return this.#roots;
  }

  /** The revision that `roots` is at, or undefined while it may be behind. */
  get revision() {
    return this.#busy || this.#behind() ? undefined : this.#revision;
  }

  /**
   * Reads or drops those of these keys that have entered or left `only`.
   * @param {Iterable<Key>} keys
   */
  update(keys) {
    for (const key of keys) if (this.#wants(key) !== this.#roots.has(key)) this.#staleKeys.add(key);
    void this.#catchUp();
  }

  close() {
    if (!copies.delete(this)) return;
    this.#following = false;
    this.#retry.reset();
    for (const stop of this.#stops) stop();
    if (this.#peers().length === 0) {
      this.#connection.request("scene.follow", { scene: this.scene, stop: true }, IGNORE);
    }
  }

  #peers() {
    return [...copies].filter(
      (it) => it.#connection === this.#connection && it.scene === this.scene,
    );
  }

  /** @param {Key} key */
  #wants(key) {
    return this.#only?.has(key) ?? true;
  }

  #behind() {
    return !this.#following || this.#allStale || this.#staleKeys.size > 0 || Boolean(this.#untold);
  }

  /** @param {Edited} edited */
  #hear({ revision, roots, removed, meta, assets, reset }) {
    if (!this.#following) return;
    this.#revision = revision;
    this.#untold = { meta: meta ?? this.#untold?.meta, assets: assets ?? this.#untold?.assets };
    if (reset) {
      this.#allStale = true;
      this.#following = false; // a follow ends with its scene, which may have been dropped
    }
    // Removed keys are looked up too, so that an answer already on its way cannot bring one back.
    for (const key of roots.concat(removed)) if (this.#wants(key)) this.#staleKeys.add(key);
    void this.#catchUp();
  }

  async #catchUp() {
    if (this.#busy) return;
    this.#busy = true;
    try {
      while (copies.has(this) && this.#behind()) {
        if (!this.#following) await this.#follow();
        else if (this.#allStale) await this.#reload();
        else await this.#refresh();
      }
      this.#retry.reset();
    } catch (error) {
      this.#fail(/** @type {LoddError} */ (error));
    } finally {
      this.#busy = false;
    }
  }

  /** @param {LoddError} error */
  #fail(error) {
    if (!copies.has(this)) return;
    this.#following = false;
    if (error.code === "not_found") {
      this.#allStale = true;
      if (this.#revision !== undefined) this.#apply([], {});
      this.#revision = undefined;
    }
    if (this.#connection.state === "connected") this.#retry.schedule(() => void this.#catchUp());
    this.emit("lost", error);
  }

  /** @returns {Promise<void>} */
  #follow() {
    const params = { scene: this.scene, moves: this.#peers().some((it) => it.#moves) };
    return new Promise((resolve, reject) =>
      this.#connection.request("scene.follow", params, {
        resolve: ({ revision }) => {
          this.#allStale ||= revision !== this.#revision;
          this.#revision = revision;
          this.#following = true;
          resolve();
        },
        reject,
      }),
    );
  }

  async #reload() {
    this.#allStale = false;
    this.#staleKeys.clear();
    this.#untold = undefined;
    try {
      const pages = await (this.#only ? this.#readHead() : this.#readPages());
      if (this.#only) this.#staleKeys = new Set([...this.#roots.keys(), ...this.#only.keys()]);
      this.#apply(pages, pages[0].meta ?? {}, this.#only && []);
    } catch (error) {
      this.#allStale = true;
      const replacedMeanwhile = error instanceof LoddError && error.code === "conflict";
      if (!replacedMeanwhile) throw error;
    }
  }

  /** @returns {Promise<Page[]>} all that comes before the roots, which has the assets */
  async #readHead() {
    const pages = await this.#readPages(1, ({ roots }) => roots.length > 0);
    return pages.map((page) => ({ ...page, roots: [] }));
  }

  /**
   * @param {number} [limit] of roots to a page
   * @param {(page: Page) => boolean} [isLast]
   */
  async #readPages(limit, isLast) {
    const pages = [];
    /** @type {number | undefined} */
    let cursor;
    do {
      const page = await this.#connection.call("scene.get", { scene: this.scene, cursor, limit });
      pages.push(page);
      cursor = isLast?.(page) ? undefined : (page.cursor ?? undefined);
    } while (cursor !== undefined);
    return pages;
  }

  async #refresh() {
    const { meta, assets } = this.#untold ?? {};
    this.#untold = undefined;
    /** @type {Key[]} */
    const keys = [];
    for (const key of this.#staleKeys) {
      this.#staleKeys.delete(key);
      if (keys.push(key) === KEYS_PER_FETCH) break;
    }
    try {
      const unwanted = keys.filter((key) => !this.#wants(key));
      const params = { scene: this.scene, roots: keys.filter((key) => this.#wants(key)) };
      const pages = assets && this.#assets.size > 0 ? await this.#readHead() : [];
      if (params.roots.length > 0) pages.push(await this.#connection.call("scene.get", params));
      this.#apply(pages, meta, keys);
      // `only` may have changed meanwhile.
      for (const key of unwanted) if (this.#wants(key)) this.#staleKeys.add(key);
      for (const key of params.roots) if (!this.#wants(key)) this.#staleKeys.add(key);
    } catch (error) {
      // A cut may also have taken the rest of a long `edited`, so these keys are not all.
      this.#allStale = true;
      const tooLargeForOneMessage = error instanceof LoddError && error.code === "limit";
      if (!tooLargeForOneMessage) throw error;
    }
  }

  /**
   * @param {Page[]} pages
   * @param {Meta | undefined} meta
   * @param {Key[]} [sought] any of these that was not read is gone; all keys by default
   */
  #apply(pages, meta, sought) {
    if (!copies.has(this)) return;
    if (!sought) this.#assets.clear();
    const refilled = pages.flatMap(({ assets }) => takeAssets(this.#assets, assets, this.#roots));
    const read = pages.flatMap(({ roots }) => roots.map((root) => filled(root, this.#assets)));
    const found = new Set(read.map(keyOf));
    const removed = (sought ?? [...this.#roots.keys()]).filter(
      (key) => !found.has(key) && this.#roots.delete(key),
    );
    const isLeft = (/** @type {Key} */ key) => !found.has(key) && this.#roots.has(key);
    const changed = read.concat(refilled.filter((root) => isLeft(keyOf(root))));
    for (const root of changed) this.#roots.set(keyOf(root), root);
    this.meta = meta ?? this.meta;
    this.emit("change", { changed, removed, reset: !sought });
  }
}
