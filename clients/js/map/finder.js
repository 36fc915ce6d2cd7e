import { byId, element, formatCount, setText } from "./dom.js";

/** @import { Key, Root } from "../src/protocol.js" */

/** @typedef {{ key: Key, path: string, rank: number }} Match */

const MOST_SUGGESTIONS = 6;

const form = byId("find", HTMLFormElement);
const input = byId("find-key", HTMLInputElement);
const list = byId("suggestions");

/** Finds roots by id, or by any part of their paths. */
export class Finder {
  #found;
  /** @type {ReadonlyMap<Key, Root> | undefined} */
  #roots;
  /** @type {Match[]} */
  #matches = [];
  #isStale = false;

  /** @param {(key: Key) => void} found */
  constructor(found) {
    this.#found = found;
    input.oninput = () => this.#search();
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#search();
      if (this.#matches.length > 0) found(this.#matches[0].key);
    };
    form.onkeydown = (event) => this.#press(event);
  }

  /** @param {ReadonlyMap<Key, Root> | undefined} roots a live map of them */
  lookIn(roots) {
    this.#roots = roots;
    this.#search();
  }

  /** Says that the roots have changed. A search reads them all, so it waits for `refresh`. */
  outdate() {
    this.#isStale = true;
  }

  refresh() {
    if (this.#isStale) this.#search();
  }

  #search() {
    this.#isStale = false;
    const text = input.value.trim();
    const roots = text ? this.#roots : undefined;
    const { best, count } = search(roots ?? new Map(), text);
    const more = count - best.length;
    const note = more > 0 ? `And ${formatCount(more)} more.` : "";
    const miss = `No root has “${text}” as its id or in its path.`;
    setText(byId("find-note"), roots && count === 0 ? miss : note);
    // Filling it again would lose the focus.
    if (JSON.stringify(best) === JSON.stringify(this.#matches)) return;
    this.#matches = best;
    list.replaceChildren(...best.map((match) => element("li", this.#buttonFor(match))));
  }

  /** @param {Match} match */
  #buttonFor({ key, path }) {
    const onclick = () => this.#found(key);
    return Object.assign(element("button", path), { type: "button", onclick });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const stops = [input, ...list.querySelectorAll("button")];
    const at = stops.findIndex((stop) => stop === event.target);
    if (event.key === "ArrowDown") stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else if (event.key === "Escape" && input.value) {
      input.value = "";
      input.focus();
      this.#search();
    } else return;
    event.preventDefault();
  }
}

/**
 * @param {ReadonlyMap<Key, Root>} roots
 * @param {string} text
 */
function search(roots, text) {
  const part = text.toLowerCase();
  /** @type {Match[]} */
  const best = [];
  let count = 0;
  for (const [key, { path }] of roots) {
    const rank = path === text || String(key) === text ? 0 : rankOf(path.toLowerCase(), part);
    if (rank === undefined) continue;
    count++;
    const match = { key, path, rank };
    if (best.length === MOST_SUGGESTIONS && byRank(match, best[best.length - 1]) > 0) continue;
    best.push(match);
    best.sort(byRank).splice(MOST_SUGGESTIONS);
  }
  return { best, count };
}

/**
 * A root's own name counts for more than its ancestors'.
 * @param {string} path
 * @param {string} part
 */
function rankOf(path, part) {
  const at = path.lastIndexOf(part);
  if (at < 0) return undefined;
  const name = path.lastIndexOf("/") + 1;
  if (at <= name && at + part.length === path.length) return 1;
  return at + part.length > name ? 2 : 3;
}

/** @type {(a: Match, b: Match) => number} */
const byRank = (a, b) =>
  a.rank - b.rank || a.path.length - b.path.length || (a.path < b.path ? -1 : 1);
