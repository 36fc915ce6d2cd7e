import { GROUPS, groupOf, pixelOf } from "./palette.js";

/** @import { Key, Selection } from "../src/protocol.js" */
/** @import { Place } from "./space.js" */

/** The roots as the map draws them, by column, so that a frame is a few tight loops. */
export class Dots {
  /** @type {Map<Key, number>} */
  #slots = new Map();
  /** @type {Key[]} */
  keys = [];
  /** @type {number[]} */
  east = [];
  /** @type {number[]} */
  north = [];
  /** @type {number[]} */
  group = [];
  /** @type {number[]} */
  pixel = [];
  /** How many there are in each of GROUPS. */
  counts = GROUPS.map(() => 0);

  /** @param {Key} key */
  slotOf(key) {
    return this.#slots.get(key);
  }

  /**
   * Adds a dot, or changes it.
   * @param {Key} key
   * @param {Place} place
   * @param {Selection | undefined} selection
   */
  put(key, { east, north }, selection) {
    let slot = this.#slots.get(key);
    if (slot === undefined) this.#slots.set(key, (slot = this.keys.push(key) - 1));
    else this.counts[this.group[slot]]--;
    this.counts[(this.group[slot] = groupOf(selection))]++;
    this.pixel[slot] = pixelOf(selection);
    this.east[slot] = east;
    this.north[slot] = north;
  }

  /** @param {Key} key */
  remove(key) {
    const slot = this.#slots.get(key);
    if (slot === undefined) return;
    const last = this.keys.length - 1;
    this.counts[this.group[slot]]--;
    this.#slots.set(this.keys[last], slot);
    this.#slots.delete(key);
    for (const column of [this.keys, this.east, this.north, this.group, this.pixel]) {
      column[slot] = column[last];
      column.pop();
    }
  }

  /**
   * The nearest dot within `reach`. Of several at one place, it is the one after `current`, so that
   * repeated clicks reach nested roots.
   * @param {Place} place
   * @param {number} reach
   * @param {Key | undefined} current
   * @returns {Key | undefined}
   */
  nearest({ east, north }, reach, current) {
    /** @type {Key[]} */
    let found = [];
    let least = reach ** 2;
    this.keys.forEach((key, slot) => {
      const squared = (this.east[slot] - east) ** 2 + (this.north[slot] - north) ** 2;
      if (squared < least) [found, least] = [[key], squared];
      else if (squared === least) found.push(key);
    });
    return found[(found.findIndex((key) => key === current) + 1) % found.length];
  }
}
