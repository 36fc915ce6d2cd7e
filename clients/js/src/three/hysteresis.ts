import type { LOD } from "three";
import type { ViewOptions } from "../protocol.js";
import { reachableLevels } from "./root.js";
import type { RootOptions } from "./root.js";
import { hasTransition } from "./show.js";

/** A view's `relative` must stay below 1. */
const WIDEST = 0.999;

/**
 * Finds the hysteresis for a view from that of its objects' levels. three.js has one for each
 * level, and a view has one in all.
 */
export class LevelHysteresis {
  readonly #isViewsOwn: boolean;
  readonly #widths = new Map<LOD, number[]>();
  /** How many levels have each `hysteresis`. */
  readonly #counts = new Map<number, number>();

  /** A view that was given a `hysteresis` keeps it. */
  constructor({ hysteresis }: ViewOptions) {
    this.#isViewsOwn = hysteresis !== undefined;
  }

  add(lod: LOD, { heuristics }: RootOptions): void {
    this.remove(lod);
    const isUsed = !heuristics && !hasTransition(lod);
    const widths = reachableLevels(lod).map(({ hysteresis }) =>
      isUsed && hysteresis > 0 ? Math.min(hysteresis, WIDEST) : 0,
    );
    this.#widths.set(lod, widths);
    this.#count(widths, 1);
  }

  remove(lod: LOD): void {
    this.#count(this.#widths.get(lod) ?? [], -1);
    this.#widths.delete(lod);
  }

  /**
   * The `relative` for the view, or 0 if it keeps its own. three.js leaves a level at (1 - h) times
   * the distance at which it began, and a view at (1 - r) / (1 + r) times.
   */
  get relative(): number {
    const least = this.#least;
    return this.#isViewsOwn ? 0 : least / (2 - least);
  }

  /** What the view does in place of what some level asks for, if anything. */
  get shortfall(): string | undefined {
    if (this.#isViewsOwn && (this.#counts.size > 1 || this.#least > 0)) {
      return "the levels' own hysteresis is not used, since the view was given one";
    }
    if (this.#counts.size <= 1) return undefined;
    return `the levels differ in hysteresis, and a view has one for all: the least, ${this.#least}`;
  }

  get #least(): number {
    let least = this.#counts.size > 0 ? WIDEST : 0;
    for (const width of this.#counts.keys()) least = Math.min(least, width);
    return least;
  }

  #count(widths: number[], change: number): void {
    for (const width of widths) {
      const count = (this.#counts.get(width) ?? 0) + change;
      if (count > 0) this.#counts.set(width, count);
      else this.#counts.delete(width);
    }
  }
}
