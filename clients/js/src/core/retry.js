/**
 * Delays between attempts, in milliseconds. Each is twice the last, up to `longest`.
 * @typedef {object} BackOff
 * @property {number} [first] 100 by default
 * @property {number} [longest] 5,000 by default
 */

/** A timer for the next attempt at something that keeps failing. */
export class Retry {
  #first;
  #longest;
  #round;
  #failures = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /**
   * @param {BackOff} [backOff]
   * @param {number} [round] failures for each doubling, such as one for each address
   */
  constructor({ first = 100, longest = 5000 } = {}, round = 1) {
    this.#round = round;
    this.#first = first;
    this.#longest = longest;
  }

  /** @param {() => void} attempt */
  schedule(attempt) {
    const rounds = Math.floor(this.#failures++ / this.#round);
    const delay = Math.min(this.#first * 2 ** rounds, this.#longest);
    clearTimeout(this.#timer);
    // Spread out, so that the viewers of a restarted daemon do not all return at once.
    this.#timer = setTimeout(attempt, delay * (1 - Math.random() / 2));
  }

  /** Cancels the next attempt, and forgets the failures. */
  reset() {
    clearTimeout(this.#timer);
    this.#failures = 0;
  }
}
