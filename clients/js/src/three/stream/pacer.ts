import { isEqual } from "../../core/equal.js";
import type { CameraExtras } from "../../protocol.js";

/** After roots have moved, more moves are expected for this long. */
const LIVELY_MS = 1000;

/** Says which frames send their camera. Sending one costs more than all else in most frames. */
export class Pacer {
  readonly #interval: number;
  #extras?: CameraExtras;
  #sentAt = -Infinity;
  #rootsMovedAt = -Infinity;
  #isBehind = false;

  constructor(interval: number) {
    this.#interval = interval;
  }

  /** When a camera that was held back is due; Infinity if none was. */
  get dueAt(): number {
    return this.#isBehind ? this.#sentAt + this.#interval : Infinity;
  }

  rootsMoved(now: number): void {
    this.#rootsMovedAt = now;
  }

  isDue(hasMoved: boolean, extras: CameraExtras, now: number): boolean {
    this.#isBehind ||= hasMoved;
    // Moves come with steps, so each frame asks for one.
    const isLively = now < this.#rootsMovedAt + LIVELY_MS;
    const isSame = isEqual(extras, this.#extras);
    if (!isLively && now < this.dueAt && isSame && !(extras.cut && hasMoved)) return false;
    if (!isSame) this.#extras = structuredClone(extras);
    this.#sentAt = now;
    this.#isBehind = false;
    return true;
  }
}
