import type { Root } from "../../protocol.js";
import type { File, Files } from "./files.js";
import type { Source } from "./levels.js";

/** One URI of one root, as drawn. */
export class Piece {
  readonly source: Source;
  readonly file: File;
  root: Root;
  /**
   * It covers the pixels whose dither value lies in [low, high). `high` rises as it fades in, and
   * `low` as it fades out, so pieces that replace one another cover each pixel exactly once.
   */
  low = 0;
  high = 1;
  shownAt = -Infinity;
  hiddenAt = Infinity;

  constructor(source: Source, root: Root, files: Files) {
    this.source = source;
    this.root = root;
    this.file = files.hold(source.url, this);
  }
}

export interface Canvas {
  add(piece: Piece): void;
  move(piece: Piece): void;
  fade(piece: Piece): void;
  remove(piece: Piece): void;
}

/** What is on the canvas, with the fades that are under way. */
export class Pieces {
  readonly #canvas: Canvas;
  readonly #files: Files;
  readonly #duration: number;
  readonly #fading = new Set<Piece>();
  #now = 0;
  #count = 0;

  constructor(canvas: Canvas, files: Files, duration: number) {
    this.#canvas = canvas;
    this.#files = files;
    this.#duration = duration;
  }

  get count(): number {
    return this.#count;
  }

  get areFading(): boolean {
    return this.#fading.size > 0;
  }

  show(source: Source, root: Root, atOnce: boolean): Piece {
    const piece = new Piece(source, root, this.#files);
    if (!atOnce && this.#duration > 0) {
      piece.shownAt = this.#now;
      piece.high = 0;
      this.#fading.add(piece);
    }
    this.#count++;
    this.#canvas.add(piece);
    return piece;
  }

  move(piece: Piece, root: Root): void {
    piece.root = root;
    this.#canvas.move(piece);
  }

  hide(piece: Piece): void {
    if (this.#duration === 0) return this.#remove(piece);
    piece.hiddenAt = this.#now;
    this.#fading.add(piece);
  }

  /** Starts a frame. */
  advance(now: number): void {
    this.#now = now;
    const progress = (since: number) => Math.min(Math.max((now - since) / this.#duration, 0), 1);
    for (const piece of this.#fading) {
      piece.high = progress(piece.shownAt);
      piece.low = progress(piece.hiddenAt);
      if (piece.low === 1) this.#remove(piece);
      else this.#canvas.fade(piece);
      if (piece.high === 1 && piece.hiddenAt === Infinity) this.#fading.delete(piece);
    }
  }

  #remove(piece: Piece): void {
    this.#fading.delete(piece);
    this.#count--;
    this.#canvas.remove(piece);
    this.#files.release(piece.file, piece);
  }
}
