import type { Heuristic, Key, Root, Selection } from "../../protocol.js";
import { Bounds } from "./bounds.js";
import type { Viewpoint } from "./bounds.js";
import { PREFETCH } from "./files.js";
import type { Files } from "./files.js";
import type { Level, Levels } from "./levels.js";
import { Node } from "./node.js";
import type { Pieces } from "./pieces.js";

/** The ranks of loads. Each has a fraction added, for the order within it. */
export const RANK = { cover: 0, inView: 1, ahead: PREFETCH, spare: PREFETCH + 1 };

/** A stand-in is loaded first if it covers this many holes, so that detail comes in stages. */
const MANY_HOLES = 24;

/** What the tree reads of a describing view. */
export interface Described {
  selections: ReadonlyMap<Key, Selection>;
  roots: ReadonlyMap<Key, Root>;
  heuristics: ReadonlyMap<string, Heuristic>;
}

/** The reported roots as a tree. It decides what to load, and what stands in until then. */
export class Tree {
  readonly #view: Described;
  readonly #files: Files;
  readonly #pieces: Pieces;
  readonly #byKey = new Map<Key, Node>();
  readonly #byPath = new Map<string, Node>();
  readonly #dirtyTops = new Set<Node>();
  readonly #waiting = new Set<Node>();
  #isMemoryFull = false;

  constructor(view: Described, files: Files, pieces: Pieces) {
    this.#view = view;
    this.#files = files;
    this.#pieces = pieces;
  }

  /** Takes the view's word for these roots' descriptions. It comes before `select`. */
  describe(keys: Iterable<Key>, levels: Levels): void {
    const nodes: Node[] = [];
    for (const key of keys) {
      const root = this.#view.roots.get(key)!;
      let node = this.#byKey.get(key);
      if (node) this.#dropPath(node);
      else this.#byKey.set(key, (node = new Node(key, root, this.#dirtyTops)));
      this.#byPath.set(root.path, node);
      // Its id has gone to another path, where its children are not.
      if (root.path !== node.root.path) for (const child of node.children) nodes.push(child);
      this.#place(node, root);
      node.levels = levels.of(root);
      nodes.push(node);
    }
    for (const node of nodes) this.#link(node);
  }

  select(keys: Iterable<Key>): void {
    for (const key of keys) {
      const node = this.#byKey.get(key);
      if (!node) continue;
      if (node.selection === "none" && node.parent?.draws(node.item)) {
        node.isExtra = heuristicsOf(node.root, this.#view).some(({ vanish }) => vanish);
      }
      node.selection = this.#view.selections.get(key) ?? null;
      node.touch();
      for (const child of node.children) if (child.selection === null) child.touch();
    }
  }

  move(keys: Iterable<Key>): void {
    for (const key of keys) this.#place(this.#byKey.get(key)!, this.#view.roots.get(key)!);
  }

  isTopLevel(key: Key): boolean {
    return !this.#byKey.get(key)?.parent;
  }

  /** Draws a frame, and queues what is missing. Gives how many roots in view wait for a file. */
  update(viewpoint: Viewpoint): number {
    const hasFilled = this.#files.isFull && !this.#isMemoryFull;
    this.#isMemoryFull = this.#files.isFull;
    for (const node of this.#waiting) {
      if (hasFilled || this.#boundsOf(node).isInView(viewpoint) !== node.isInView) node.touch();
    }
    const visited: Node[] = [];
    for (const top of this.#dirtyTops) {
      // It may have found a parent, or been forgotten, since it was touched.
      if (top.parent || this.#byKey.get(top.key) !== top) continue;
      this.#choose(top, viewpoint);
      top.draw(this.#pieces, true, false, visited);
    }
    this.#dirtyTops.clear();
    for (const node of visited) this.#tidy(node);

    let unloaded = 0;
    for (const node of this.#waiting) unloaded += Number(this.#ask(node, viewpoint));
    return unloaded;
  }

  #choose(node: Node, viewpoint: Viewpoint): void {
    node.want(this.#files);
    for (const child of node.children) if (child.isDirty) this.#choose(child, viewpoint);
    // Most roots have all their files, and so never need their bounds.
    node.isInView = !node.lacksFiles || this.#boundsOf(node).isInView(viewpoint);
    node.choose(this.#isMemoryFull);
  }

  #tidy(node: Node): void {
    node.trim(this.#files);
    if (!node.isFinished && node.isWaiting) this.#waiting.add(node);
    else this.#waiting.delete(node);
    if (!node.isFinished) return;
    this.#byKey.delete(node.key);
    this.#dropPath(node);
    this.#unlink(node);
    // Such as those of a sparse view's root that has gone to its last item.
    for (const child of node.children) this.#link(child);
  }

  /** Gives whether the frame is waiting for a file of this root. */
  #ask(node: Node, viewpoint: Viewpoint): boolean {
    // Detail behind a travelling camera would be out of date before it is seen.
    const isCoarse = viewpoint.isTravelling && !node.isInView;
    if (isCoarse && isBelowUnseenStandIn(node)) return false;
    const remoteness = this.#boundsOf(node).remoteness(viewpoint);
    // Outer roots first, since nothing nested shows until its siblings can.
    const order = 1 - 1 / (1 + node.depth + remoteness);
    const ask = ({ sources }: Level, rank: number): boolean => {
      const files = sources.map((source) => node.fileOf(source));
      for (const file of files) this.#files.ask(file, rank);
      return files.some((file) => !file.content);
    };
    const spare = RANK.spare + remoteness;
    if (node.standIn) {
      const covers = node.isOutermost ? node.isMissingParts : node.wantedHoles >= MANY_HOLES;
      ask(node.standIn, covers && node.isInView ? RANK.cover + order : spare);
    }
    if (isCoarse && node.standIn) return false;
    let isUnloaded = false;
    for (const level of node.wanted) {
      if (ask(level, node.isInView ? RANK.inView + order : spare)) isUnloaded = true;
    }
    return isUnloaded && node.isInView;
  }

  #place(node: Node, root: Root): void {
    node.root = root;
    node.bounds = undefined;
    for (const piece of node.pieces) this.#pieces.move(piece, root);
  }

  #boundsOf(node: Node): Bounds {
    return (node.bounds ??= new Bounds(node.root, heuristicsOf(node.root, this.#view)));
  }

  #link(node: Node): void {
    const { path } = node.root;
    let parent: Node | undefined;
    let end = path.length;
    while (!parent && (end = path.lastIndexOf("/", end - 1)) > 0) {
      parent = this.#byPath.get(path.slice(0, end));
    }
    node.item = parent && path.slice(end + 1).split("/", 1)[0];
    // An edit can put a root below one that was below it, and is still linked so.
    for (let above = parent; above; above = above.parent) {
      if (above.parent === node) this.#orphan(above);
    }
    if (parent !== node.parent) {
      node.parent?.touch();
      this.#unlink(node);
      node.parent = parent;
      node.isExtra = parent?.draws(node.item) ?? false;
      parent?.children.add(node);
    }
    node.touch();
  }

  #orphan(node: Node): void {
    this.#unlink(node);
    node.touch();
  }

  #unlink(node: Node): void {
    node.parent?.children.delete(node);
    node.parent = undefined;
  }

  #dropPath(node: Node): void {
    if (this.#byPath.get(node.root.path) === node) this.#byPath.delete(node.root.path);
  }
}

function isBelowUnseenStandIn({ parent }: Node): boolean {
  if (!parent || parent.isInView) return false;
  return parent.standIn !== undefined || isBelowUnseenStandIn(parent);
}

export function heuristicsOf({ heuristics = [] }: Root, view: Described): Heuristic[] {
  return heuristics.flatMap((it) =>
    typeof it === "string" ? (view.heuristics.get(it) ?? []) : it,
  );
}
