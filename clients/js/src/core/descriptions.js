import { isEqual } from "./equal.js";

/** @import { Asset, Described, Description, FilledRoot, Heuristic, Instance, Key, Place, Root, Selection, Vec3 } from "../protocol.js" */

/**
 * What a step did to a describing view's `roots`. No key is in two of the lists.
 * @typedef {object} RootChanges
 * @property {Key[]} added
 * @property {Key[]} moved only their places differ
 * @property {Key[]} edited they, or their assets, were changed; they may have moved too
 * @property {Key[]} removed
 */

/** @typedef {Map<Key, keyof RootChanges>} Outcomes */
/** @typedef {Described & { roots: Key[], lods: (Selection | null)[], reset?: boolean }} Part */

/**
 * A root's id if it has one, else its path.
 * @param {Pick<Root, "id" | "path">} root
 * @returns {Key}
 */
export function keyOf(root) {
  return root.id ?? root.path;
}

/**
 * A root with its asset's fields, which it shares with the asset's other roots.
 * @param {Root | Instance} root
 * @param {ReadonlyMap<string, Asset>} assets
 * @returns {FilledRoot}
 */
export function filled(root, assets) {
  return "asset" in root ? Object.assign(root, assets.get(root.asset)) : root;
}

/**
 * Takes in assets, and gives new roots for those of `roots` whose asset this changes.
 * @param {Map<string, Asset>} assets
 * @param {Record<string, Asset> | undefined} given
 * @param {ReadonlyMap<Key, FilledRoot>} roots
 */
export function takeAssets(assets, given, roots) {
  /** @type {Map<string | undefined, Asset>} */
  const replaced = new Map();
  for (const [name, asset] of Object.entries(given ?? {})) {
    const old = assets.get(name);
    if (isEqual(old, asset)) continue;
    if (old) replaced.set(name, old);
    assets.set(name, asset);
  }
  /** @type {FilledRoot[]} */
  const refilled = [];
  for (const root of replaced.size > 0 ? roots.values() : []) {
    const old = replaced.get(root.asset);
    if (!old) continue;
    const own = Object.entries(root).filter(([field]) => !(field in old));
    refilled.push(filled(/** @type {Instance} */ (Object.fromEntries(own)), assets));
  }
  return refilled;
}

/** The roots that a describing view reports, and the assets and heuristics that it was sent. */
export class Descriptions {
  /** @type {Map<Key, FilledRoot>} */
  roots = new Map();
  /** @type {Map<string, Asset>} */
  assets = new Map();
  /** @type {Map<string, Heuristic>} */
  heuristics = new Map();

  /**
   * Applies all the parts of one step. A snapshot becomes its difference from what was held.
   * @param {Part[]} parts
   * @returns {RootChanges}
   */
  apply(parts) {
    /** @type {Outcomes} */
    const outcomes = new Map();
    /** @type {Map<Key, FilledRoot> | undefined} */
    let before;
    if (parts[0].reset) {
      if (this.roots.size > 0) before = new Map(this.roots);
      for (const held of [this.roots, this.assets, this.heuristics]) held.clear();
    }
    for (const part of parts) this.#define(part, outcomes);
    for (const { described = [] } of parts) this.#describe(described, outcomes);
    for (const { moved = [] } of parts) this.#move(moved, outcomes);
    if (this.roots.size > 0) for (const part of parts) this.#remove(part, outcomes);
    if (before) this.#compareWith(before, outcomes);

    /** @type {RootChanges} */
    const changes = { added: [], moved: [], edited: [], removed: [] };
    outcomes.forEach((outcome, key) => changes[outcome].push(key));
    return changes;
  }

  /**
   * @param {Part} part
   * @param {Outcomes} outcomes
   */
  #define({ heuristics = {}, assets }, outcomes) {
    for (const [name, it] of Object.entries(heuristics)) this.heuristics.set(name, it);
    for (const root of takeAssets(this.assets, assets, this.roots)) this.#put(root, outcomes);
  }

  /**
   * @param {Description[]} described
   * @param {Outcomes} outcomes
   */
  #describe(described, outcomes) {
    for (const entry of described) {
      const root = Array.isArray(entry) ? instanceOf(entry) : entry;
      this.#put(filled(root, this.assets), outcomes);
    }
  }

  /**
   * @param {FilledRoot} root
   * @param {Outcomes} outcomes
   */
  #put(root, outcomes) {
    const key = keyOf(root);
    const { size } = this.roots;
    if (this.roots.set(key, root).size > size) outcomes.set(key, "added");
    else if (!outcomes.has(key)) outcomes.set(key, "edited");
  }

  /**
   * @param {(Key | Place)[]} moved
   * @param {Outcomes} outcomes
   */
  #move(moved, outcomes) {
    for (let at = 0; at < moved.length; at += 2) {
      const key = /** @type {Key} */ (moved[at]);
      const root = this.roots.get(key);
      if (!root) continue;
      place(root, /** @type {Place} */ (moved[at + 1]));
      if (!outcomes.has(key)) outcomes.set(key, "moved");
    }
  }

  /**
   * @param {Part} part
   * @param {Outcomes} outcomes
   */
  #remove({ roots, lods }, outcomes) {
    roots.forEach((key, at) => {
      if (lods[at] !== null || !this.roots.delete(key)) return;
      if (outcomes.get(key) === "added") outcomes.delete(key);
      else outcomes.set(key, "removed");
    });
  }

  /**
   * Roots that differ at most in their places stay the objects that they were.
   * @param {Map<Key, FilledRoot>} before
   * @param {Outcomes} outcomes
   */
  #compareWith(before, outcomes) {
    for (const [key, old] of before) {
      const root = this.roots.get(key);
      if (!root) outcomes.set(key, "removed");
      else if (!isEqual(unplaced(old), unplaced(root))) outcomes.set(key, "edited");
      else {
        if (isEqual(placeOf(old), placeOf(root))) outcomes.delete(key);
        else outcomes.set(key, "moved");
        if (outcomes.has(key)) place(old, placeOf(root));
        this.roots.set(key, old);
      }
    }
  }
}

/**
 * @param {Extract<Description, unknown[]>} shortForm
 * @returns {Instance}
 */
function instanceOf([path, id, asset, at]) {
  return place(id === null ? { path, asset } : { path, id, asset }, at);
}

/**
 * @template {Root | Instance} Placed
 * @param {Placed} root
 * @param {Place} at
 */
function place(root, at) {
  if (at.length === 3) {
    if (root.transform) delete root.transform;
    root.position = /** @type {Vec3} */ (at);
  } else {
    if (root.position) delete root.position;
    root.transform = at;
  }
  return root;
}

/**
 * @param {FilledRoot} root
 * @returns {Place}
 */
function placeOf({ transform, position }) {
  return transform ?? position ?? [0, 0, 0];
}

/** @param {FilledRoot} root */
function unplaced(root) {
  return { ...root, position: null, transform: null };
}
