/** @import { ErrorCode } from "../protocol.js" */

/** A refusal by the daemon, or one of the client's own two: `disconnected` and `closed`. */
export class LoddError extends Error {
  /**
   * @param {ErrorCode | "disconnected" | "closed"} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.name = "LoddError";
    /** @readonly */
    this.code = code;
  }
}

/**
 * Whether a call was cut off, and so may or may not have taken effect.
 * @param {unknown} error
 */
export function isDisconnection(error) {
  return error instanceof LoddError && error.code === "disconnected";
}
