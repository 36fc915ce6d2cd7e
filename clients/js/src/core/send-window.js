/** Allowed beyond what the link holds, so that the rate can grow. */
const SPARE = 2;
/** A round trip may be this much longer than the shortest before it counts as queueing. */
const JITTER = 1.25;
const REMEASURE_MS = 10_000;

/**
 * Says how many messages of a stream, such as a view's cameras, may be unanswered: as many as the
 * link has delivered in the last round trip, and two more. A long link then carries every frame,
 * while on a slow one only those two queue.
 */
export class SendWindow {
  #inFlight = 0;
  /** Of a message that had no queue to wait in. */
  #roundTrip = 0;
  #measuredAt = 0;
  /**
   * When the answers of the last round trip came.
   * @type {number[]}
   */
  #answers = [];

  get hasRoom() {
    if (this.#inFlight === 0) return true;
    const now = performance.now();
    // Late answers mean a queue or a longer route. Only a message that goes alone can tell which.
    if (now - this.#measuredAt > REMEASURE_MS) return false;
    return this.#inFlight < SPARE + this.#recentAnswers(now);
  }

  /**
   * Counts a message as sent.
   * @returns {() => void} to call once, when it is answered or has failed
   */
  enter() {
    const sentAt = performance.now();
    const isAlone = this.#inFlight++ === 0;
    if (isAlone) this.#measuredAt = sentAt;
    return () => {
      const now = performance.now();
      const took = now - sentAt;
      this.#inFlight--;
      if (isAlone || took < this.#roundTrip) this.#roundTrip = took;
      if (took <= JITTER * this.#roundTrip) this.#measuredAt = now;
      this.#answers.push(now);
      this.#recentAnswers(now);
    };
  }

  /**
   * Counts them, and forgets the older ones.
   * @param {number} now
   */
  #recentAnswers(now) {
    while (this.#answers[0] <= now - JITTER * this.#roundTrip) this.#answers.shift();
    return this.#answers.length;
  }
}
