import type { Key, Root, Selection } from "../../protocol.js";
import type { Bounds } from "./bounds.js";
import type { File, Files } from "./files.js";
import { selectedOf } from "./levels.js";
import type { Level, Source } from "./levels.js";
import type { Piece, Pieces } from "./pieces.js";

const NOTHING: readonly never[] = [];

/** How many roots in a subtree have nothing to draw yet, and how many of those are in view. */
interface Lack {
  missing: number;
  holes: number;
}

/** A root that the view reports, or that is drawn until its successor has loaded. */
export class Node {
  readonly key: Key;
  root: Root;
  levels: readonly Level[] = NOTHING;
  /** Null once the view no longer reports it. */
  selection: Selection | null = null;
  bounds?: Bounds;

  parent?: Node;
  /** The name of the parent's item that holds it. */
  item?: string;
  readonly children = new Set<Node>();
  depth = 0;

  wanted: readonly Level[] = NOTHING;
  /** Its coarsest level, if that is coarser than the wanted one. */
  standIn?: Level;
  /** No root above it has a stand-in. */
  isOutermost = true;
  /** What to draw whenever the parent draws the item that holds it. */
  choice: readonly Level[] = NOTHING;
  /** The holes that it would have if it drew `wanted` now. */
  wantedHoles = 0;
  isInView = true;
  /** It came into an item that was drawn already, so its absence leaves no hole. */
  isExtra = false;
  isDirty = false;

  readonly #dirtyTops: Set<Node>;
  readonly #held = new Map<string, File>();
  #lack: Lack = { missing: 0, holes: 0 };
  /** The choice as last drawn; empty while it is hidden. */
  #shown: readonly Level[] = NOTHING;
  #pieces: readonly Piece[] = NOTHING;
  #isVisible = false;
  /** Neither it nor anything below it is drawn. */
  #isBlank = true;
  /** What it draws next covers a hole, and so must not fade in. */
  #isUrgent = false;

  constructor(key: Key, root: Root, dirtyTops: Set<Node>) {
    this.key = key;
    this.root = root;
    this.#dirtyTops = dirtyTops;
  }

  get pieces(): readonly Piece[] {
    return this.#pieces;
  }

  /** Whether a load, or a turn of the camera, could change what it draws. */
  get isWaiting(): boolean {
    if (this.choice !== this.wanted || this.#lack.missing > 0) return true;
    return this.standIn !== undefined && !this.#isLoaded(this.standIn);
  }

  get lacksFiles(): boolean {
    for (const file of this.#held.values()) if (!file.content) return true;
    for (const child of this.children) if (child.#lack.missing > 0) return true;
    return false;
  }

  get isMissingParts(): boolean {
    return this.#lack.missing > 0;
  }

  get isFinished(): boolean {
    return this.selection === null && this.#shown.length === 0;
  }

  /** Has it, and so all above it, decided again in the next frame. */
  touch(): void {
    this.isDirty = true;
    if (!this.parent) this.#dirtyTops.add(this);
    else if (!this.parent.isDirty) this.parent.touch();
  }

  fileChanged(): void {
    this.touch();
  }

  fileOf({ url }: Source): File {
    return this.#held.get(url)!;
  }

  draws(item: string | undefined): boolean {
    return !this.#isBlank && holds(this.#shown, item);
  }

  /** Works out what it wants, after its parent has. */
  want(files: Files): void {
    const { parent, selection, levels } = this;
    this.depth = parent ? parent.depth + 1 : 0;
    this.isOutermost = !parent || (parent.isOutermost && !parent.standIn);
    if (selection !== null) {
      this.wanted = selectedOf(levels, selection);
      const coarser = typeof selection === "number" ? levels.slice(selection + 1) : [];
      this.standIn = coarser.filter(({ sources }) => sources.length > 0).pop();
    } else {
      // It stays as it is for as long as its parent draws an item that it no longer wants.
      const stays = parent && !(parent.selection !== null && holds(parent.wanted, this.item));
      this.wanted = stays ? this.#shown : NOTHING;
      if (!stays) this.standIn = undefined;
    }
    this.#hold(files, this.standIn ? [...this.wanted, this.standIn] : this.wanted);
  }

  /** Chooses what to draw, after its children have. */
  choose(isMemoryFull: boolean): void {
    const { wanted, standIn } = this;
    this.#isUrgent = this.#isVisible && this.#lack.missing > 0;
    let lack = this.#lackOf(wanted);
    this.wantedHoles = lack.holes;
    this.choice = wanted;
    // What is in view does not wait for parts that are not.
    if (lack.missing > 0 && (lack.holes > 0 || !this.isInView)) {
      const hasStandIn = standIn !== undefined && this.#isLoaded(standIn);
      // Else all that the camera has passed would stay, since nothing out of view is loading.
      const makesRoom = isMemoryFull && !this.isInView && !this.isOutermost;
      if (!this.#isBlank && !makesRoom) {
        this.choice = this.#shown;
        lack = this.#lackOf(this.choice);
        // Detail is not taken back: the stand-in is drawn as well, until the holes are filled.
        if (hasStandIn && (lack.holes > 0 || this.choice.includes(standIn))) {
          this.choice = [...new Set([...this.choice, standIn])];
          lack = this.#lackOf([standIn]);
        }
      } else if (hasStandIn) {
        this.choice = [standIn];
        lack = this.#lackOf(this.choice);
      } else if (this.isOutermost && standIn?.sources.every((it) => !this.fileOf(it).failures)) {
        // The stand-in is on its way, and would overlap whatever came before it.
        this.choice = NOTHING;
      }
    }
    this.#lack = lack;
    if (lack.missing === 0) this.isExtra = false;
  }

  /** Brings the canvas into line with the choices, and lists the nodes that it visits. */
  draw(pieces: Pieces, isVisible: boolean, isParentUrgent: boolean, visited: Node[]): void {
    if (!this.isDirty && isVisible === this.#isVisible) return;
    const atOnce = this.#isVisible ? this.#isUrgent : isParentUrgent;
    this.#shown = isVisible ? this.choice : NOTHING;
    this.#isVisible = isVisible;
    this.isDirty = false;

    const before = this.#pieces;
    const after: Piece[] = [];
    for (const source of this.#shown.flatMap(({ sources }) => sources)) {
      const isSame = (piece: Piece) => piece.source.uri === source.uri;
      if (!this.fileOf(source).content || after.some(isSame)) continue;
      after.push(before.find(isSame) ?? pieces.show(source, this.root, atOnce));
    }
    for (const piece of before) if (!after.includes(piece)) pieces.hide(piece);
    this.#pieces = after;

    this.#isBlank = after.length === 0;
    for (const child of this.children) {
      child.draw(pieces, holds(this.#shown, child.item), atOnce, visited);
      this.#isBlank &&= child.#isBlank;
    }
    visited.push(this);
  }

  /** Lets go of the files that it neither wants nor may draw. */
  trim(files: Files): void {
    const { wanted, choice, standIn } = this;
    const levels = this.isFinished ? [] : [...wanted, ...choice, ...(standIn ? [standIn] : [])];
    for (const [url, file] of this.#held) {
      if (levels.some(({ sources }) => sources.some((it) => it.url === url))) continue;
      this.#held.delete(url);
      files.release(file, this);
    }
  }

  #hold(files: Files, levels: readonly Level[]): void {
    for (const { sources } of levels) {
      for (const { url } of sources) {
        if (!this.#held.has(url)) this.#held.set(url, files.hold(url, this));
      }
    }
  }

  #isLoaded({ sources }: Level): boolean {
    return sources.every((source) => this.fileOf(source).content);
  }

  #lackOf(levels: readonly Level[]): Lack {
    const missing = levels.every((level) => this.#isLoaded(level)) ? 0 : 1;
    const lack = { missing, holes: this.isInView ? missing : 0 };
    for (const child of this.children) {
      if (child.isExtra || !holds(levels, child.item)) continue;
      lack.missing += child.#lack.missing;
      lack.holes += child.#lack.holes;
    }
    return lack;
  }
}

function holds(levels: readonly Level[], item: string | undefined): boolean {
  return levels.some(({ name }) => name === item);
}
