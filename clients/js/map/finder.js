import { keyOf } from "../src/core/descriptions.js";
import { byId, element, formatCount, setText } from "./dom.js";

/** @import { Root } from "../src/protocol.js" */
/** @import { Subject } from "./subject.js" */

/** @typedef {{ root: Root, rank: number }} Match */
/** @typedef {{ best: Match[], count: number }} Matches */
/** @typedef {{ best: Match[], note: string, unread?: number }} Progress */
/** @typedef {{ done?: Promise<void>, rootCount?: number }} Attempt with a count if it reads them all */

const MOST_SUGGESTIONS = 6;
/** A larger scene is read through only when the visitor asks. */
const MOST_READ_UNASKED = 20_000;

const form = byId("find", HTMLFormElement);
const input = byId("find-key", HTMLInputElement);
const list = byId("suggestions");
const allButton = byId("find-all");

/**
 * Finds roots by id, or by any part of their paths. Those that the view does not report are read
 * from the daemon a page at a time, and none is kept.
 */
export class Finder {
  #found;
  /** @type {Subject | undefined} */
  #subject;
  /** @type {Match[]} */
  #matches = [];
  #isStale = false;
  /** @type {Attempt} */
  #attempt = {};

  /** @param {(root: Root) => void} found */
  constructor(found) {
    this.#found = found;
    input.oninput = () => this.#search();
    allButton.onclick = () => {
      input.focus();
      this.#search(true);
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      void this.#chooseBest();
    };
    form.onkeydown = (event) => this.#press(event);
  }

  /** @param {Subject | undefined} subject */
  lookIn(subject) {
    this.#subject = subject;
    this.#search();
  }

  /** Says that the roots have changed. A search reads them all, so it waits for `refresh`. */
  outdate() {
    // What the view reports makes no difference to a search of the whole scene.
    this.#isStale ||= this.#attempt.rootCount !== this.#subject?.rootCount;
  }

  refresh() {
    const toRead = Math.min(this.#attempt.rootCount ?? 0, this.#subject?.rootCount ?? 0);
    if (this.#isStale && toRead <= MOST_READ_UNASKED) this.#search();
  }

  async #chooseBest() {
    this.refresh();
    const text = input.value;
    // It may be started again meanwhile.
    for (let attempt; attempt !== this.#attempt;) await (attempt = this.#attempt).done;
    if (text === input.value && this.#matches.length > 0) this.#found(this.#matches[0].root);
  }

  #search(isAsked = false) {
    this.#isStale = false;
    const [subject, text] = [this.#subject, input.value.trim()];
    const attempt = (this.#attempt = /** @type {Attempt} */ ({}));
    allButton.hidden = true;
    if (!subject || !text) return this.#show([], "");
    const { roots, rootCount } = subject;
    const readsAll = roots.size !== rootCount && (isAsked || rootCount <= MOST_READ_UNASKED);
    if (readsAll) attempt.rootCount = rootCount;
    const searching = readsAll ? searchScene(subject, text) : searchView(subject, text);
    attempt.done = this.#follow(searching, attempt).catch((/** @type {Error} */ error) => {
      if (attempt === this.#attempt) this.#show([], `Cannot search: ${error.message}.`);
    });
  }

  /**
   * @param {AsyncIterable<Progress>} searching
   * @param {Attempt} attempt
   */
  async #follow(searching, attempt) {
    for await (const { best, note, unread = 0 } of searching) {
      if (attempt !== this.#attempt) return;
      this.#show(best, note);
      allButton.hidden = unread <= 0;
      setText(allButton, `Search the other ${formatCount(unread)} roots`);
    }
  }

  /**
   * @param {Match[]} best
   * @param {string} note
   */
  #show(best, note) {
    setText(byId("find-note"), note);
    const pathsOf = (/** @type {Match[]} */ all) => JSON.stringify(all.map((it) => it.root.path));
    const isSame = pathsOf(best) === pathsOf(this.#matches);
    this.#matches = [...best];
    // Filling it again would lose the focus.
    if (!isSame) list.replaceChildren(...best.map((_, at) => element("li", this.#buttonFor(at))));
  }

  /** @param {number} at */
  #buttonFor(at) {
    const onclick = () => this.#found(this.#matches[at].root);
    return Object.assign(element("button", this.#matches[at].root.path), {
      type: "button",
      onclick,
    });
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
 * Searches the reported roots, and asks the daemon for the one with this very id or path.
 * @param {Subject} subject
 * @param {string} text
 * @returns {AsyncIterable<Progress>}
 */
async function* searchView(subject, text) {
  const unread = subject.rootCount - subject.roots.size;
  const key = /^\d+$/.test(text) ? Number(text) : text;
  const exact = unread > 0 ? await subject.readRoot(key) : undefined;
  const matches = { best: [], count: 0 };
  match(matches, subject.roots.values(), text);
  if (exact && !subject.roots.has(keyOf(exact))) match(matches, [exact], text);
  const note = noteOn(matches, unread > 0 ? "root that the view reports" : "root", text);
  yield { ...matches, note, unread };
}

/**
 * @param {Subject} subject
 * @param {string} text
 * @returns {AsyncIterable<Progress>}
 */
async function* searchScene(subject, text) {
  const matches = { best: [], count: 0 };
  let read = 0;
  for await (const { roots, cursor } of subject.readPages()) {
    match(matches, roots, text);
    read += roots.length;
    const progress = `Searched ${formatCount(read)} roots…`;
    yield { ...matches, note: cursor === null ? noteOn(matches, "root", text) : progress };
  }
}

/**
 * @param {Matches} matches
 * @param {string} what was searched
 * @param {string} text
 */
function noteOn({ best, count }, what, text) {
  if (count === 0) return `No ${what} has “${text}” as its id or in its path.`;
  return count > best.length ? `And ${formatCount(count - best.length)} more.` : "";
}

/**
 * @param {Matches} matches which this adds to
 * @param {Iterable<Root>} roots
 * @param {string} text
 */
function match(matches, roots, text) {
  const { best } = matches;
  const part = text.toLowerCase();
  for (const root of roots) {
    const isExact = root.path === text || String(root.id ?? "") === text;
    const rank = isExact ? 0 : rankOf(root.path.toLowerCase(), part);
    if (rank === undefined) continue;
    matches.count++;
    const found = { root, rank };
    if (best.length === MOST_SUGGESTIONS && byRank(found, best[best.length - 1]) > 0) continue;
    best.push(found);
    best.sort(byRank).splice(MOST_SUGGESTIONS);
  }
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
const byRank = ({ rank: first, root: a }, { rank: second, root: b }) =>
  first - second || a.path.length - b.path.length || (a.path < b.path ? -1 : 1);
