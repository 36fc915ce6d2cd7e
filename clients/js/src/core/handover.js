/** @import { Key } from "../protocol.js" */

const PART_BYTES = 1 << 20;
/** More than an override or a selection takes, less its path. */
const ENTRY_BYTES = 48;
const MOST_BYTES_PER_UNIT = 3;

/**
 * Cuts what a view holds into lists that each fit a message. There is always at least one.
 * @template {Key} Name
 * @template Value
 * @param {ReadonlyMap<Name, Value>} held
 * @param {number} messageSize
 * @returns {Iterable<[Name, Value][]>}
 */
export function* inParts(held, messageSize) {
  const size = Math.min(PART_BYTES, messageSize / 2);
  /** @type {[Name, Value][]} */
  let part = [];
  let room = size;
  for (const entry of held) {
    if (room <= 0) {
      yield part;
      [part, room] = [[], size];
    }
    const [key] = entry;
    part.push(entry);
    room -= ENTRY_BYTES + (typeof key === "string" ? MOST_BYTES_PER_UNIT * key.length : 0);
  }
  yield part;
}
