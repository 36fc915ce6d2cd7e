import { Descriptions } from "./descriptions.js";

/** @import { RootChanges } from "./descriptions.js" */
/** @import { BudgetReport, Changes, Key, Meta, Selection } from "../protocol.js" */

/**
 * One whole step of a view. Its lists of keys are empty without `describe`.
 * @typedef {SelectionChanges & RootChanges} Step
 */

/**
 * @typedef {object} SelectionChanges
 * @property {Map<Key, Selection | null>} changed what differs from before; `null` for a root that
 *   is no longer reported
 * @property {number | null} seq of the newest camera taken into account
 * @property {number} revision of the scene
 * @property {boolean} reset it came as a snapshot, as after the scene is replaced
 * @property {Meta} [meta] the scene's, if that has changed
 * @property {number} [cost] of all that is shown, with a budget or `report_cost`
 * @property {Spending} [budget] only for a view with a budget
 */

/**
 * @typedef {object} Spending
 * @property {number} bias at which the step was taken
 * @property {number} cost of all that is shown
 * @property {boolean} over not even the lowest bias fits
 */

/** What a view shows, kept from its `changes`. It never holds half of a step. */
export class Selections {
  /** @type {Map<Key, Selection>} */
  held = new Map();
  descriptions = new Descriptions();
  /**
   * Of the last step, if there was one.
   * @type {number | undefined}
   */
  budgetState;
  /** @type {Changes[]} */
  #parts = [];

  /**
   * Takes one message, and gives the step if that completes one. A snapshot becomes its
   * difference from what was held.
   * @param {Changes} part
   * @returns {Step | undefined}
   */
  take(part) {
    if (part.reset) this.dropParts();
    this.#parts.push(part);
    if (part.more) return undefined;

    const parts = this.#parts.splice(0);
    /** @type {Step["changed"]} */
    const changed = new Map();
    if (parts[0].reset) for (const key of this.held.keys()) changed.set(key, null);
    for (const { roots, lods } of parts) roots.forEach((key, at) => changed.set(key, lods[at]));
    this.#apply(changed);
    this.budgetState = part.budget_state ?? 0;
    const [{ meta, reset = false }, { seq, revision, cost }] = [parts[0], part];
    const budget = spendingOf(part);
    return { changed, ...this.descriptions.apply(parts), seq, revision, reset, meta, cost, budget };
  }

  /** Forgets a step whose last part will never come. */
  dropParts() {
    this.#parts = [];
  }

  /** @param {Step["changed"]} changed */
  #apply(changed) {
    for (const [key, selection] of changed) {
      if (selection === (this.held.get(key) ?? null)) changed.delete(key);
      else if (selection === null) this.held.delete(key);
      else this.held.set(key, selection);
    }
  }
}

/**
 * @param {BudgetReport} report
 * @returns {Spending | undefined}
 */
export function spendingOf({ bias, cost = 0, over_budget: over = false }) {
  return bias === undefined ? undefined : { bias, cost, over };
}
