/** @import { ErrorCode, Refusal } from "../protocol.js" */

/** A refusal by the daemon, or one of the client's own two: `disconnected` and `closed`. */
export class LoddError extends Error {
  /**
   * @param {ErrorCode | "disconnected" | "closed"} code
   * @param {string} message
   * @param {Pick<Refusal, "place" | "cause">} [parts] the message's, if it names a place
   */
  constructor(code, message, { place, cause } = {}) {
    super(message);
    this.name = "LoddError";
    /** @readonly */
    this.code = code;
    /**
     * The keys and indices that lead to the fault, such as `["roots", 3, "position"]`.
     * @readonly
     */
    this.place = place;
    /**
     * The message, less its place.
     * @readonly
     */
    this.cause = cause;
  }
}

/**
 * Whether a call was cut off, and so may or may not have taken effect.
 * @param {unknown} error
 */
export function isDisconnection(error) {
  return error instanceof LoddError && error.code === "disconnected";
}
