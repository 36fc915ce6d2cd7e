import { decodeStream, encode } from "./codec.js";
import { LoddError } from "./error.js";

/** @import { Methods, Notifications, Refusal } from "../protocol.js" */

/**
 * The part of the standard WebSocket that the client uses.
 * @typedef {Pick<WebSocket, "binaryType" | "send" | "close" | "addEventListener">} Socket
 */

/**
 * @template Result
 * @typedef {{ resolve(result: Result): void, reject(error: LoddError): void }} Reply
 */

/**
 * @typedef {object} LinkListener
 * @property {() => void} opened
 * @property {<Name extends keyof Notifications>(name: Name, params: Notifications[Name]) => void} notified
 * @property {(error: LoddError) => void} ended called once, before unanswered requests fail
 */

/** @typedef {[1, number, Refusal | null, unknown]} Response */
/** @typedef {[2, keyof Notifications, [Notifications[keyof Notifications]]]} Notification */

const REQUEST = 0;
const RESPONSE = 1;

/** MessagePack-RPC over one WebSocket, for as long as that lasts. */
export class Link {
  #socket;
  #listener;
  /** @type {Map<number, Reply<unknown>>} */
  #replies = new Map();
  #lastId = 0;
  /** @type {ArrayBuffer[]} */
  #frames = [];
  #wake = () => {};
  /** @type {LoddError | undefined} */
  #hungUp;
  #ended = false;

  /** Frames so far. A link whose count stands still has been silent. */
  received = 0;

  /**
   * @param {Socket} socket
   * @param {LinkListener} listener
   */
  constructor(socket, listener) {
    this.#socket = socket;
    this.#listener = listener;
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", () => listener.opened());
    socket.addEventListener("message", (/** @type {MessageEvent<ArrayBuffer>} */ { data }) => {
      this.received++;
      this.#frames.push(data);
      this.#wake();
    });
    // Node says why a socket failed; browsers do not.
    socket.addEventListener("error", (event) =>
      this.#hangUp("message" in event ? String(event.message) : "the connection failed"),
    );
    socket.addEventListener("close", () => this.#hangUp("the connection was closed"));
    void this.#read();
  }

  /** Whether every request has been answered. */
  get isIdle() {
    return this.#replies.size === 0;
  }

  /**
   * Sends a request. `reply` hears the answer before the next message is looked at, which a
   * promise could not guarantee.
   * @template {keyof Methods} Name
   * @param {Name} method
   * @param {Methods[Name]["params"]} params
   * @param {Reply<Methods[Name]["result"]>} reply
   */
  request(method, params, reply) {
    this.#lastId = (this.#lastId + 1) % 2 ** 32;
    try {
      this.#socket.send(encode([REQUEST, this.#lastId, method, [params]]));
    } catch (error) {
      return reply.reject(new LoddError("bad_request", `cannot send ${method}: ${String(error)}`));
    }
    this.#replies.set(this.#lastId, reply);
  }

  /**
   * Ends the link at once, without waiting for a peer that may be gone.
   * @param {LoddError} error
   */
  end(error) {
    if (this.#ended) return;
    this.#ended = true;
    this.#wake();
    this.#socket.close();
    this.#listener.ended(error);
    const cutOff = error.code === "closed" ? error : new LoddError("disconnected", error.message);
    for (const reply of this.#replies.values()) reply.reject(cutOff);
    this.#replies.clear();
  }

  /** @param {string} cause */
  #hangUp(cause) {
    this.#hungUp ??= new LoddError("disconnected", cause);
    this.#wake();
  }

  /** Frames carry a byte stream, so a message may span several, and several may share one. */
  async *#stream() {
    while (!this.#ended) {
      if (this.#frames.length > 0) yield* this.#frames.splice(0);
      else if (this.#hungUp) return this.end(this.#hungUp);
      else await new Promise((resolve) => (this.#wake = () => resolve(undefined)));
    }
  }

  async #read() {
    try {
      for await (const message of decodeStream(this.#stream())) {
        if (this.#ended) return;
        this.#dispatch(/** @type {Response | Notification} */ (message));
      }
    } catch (error) {
      this.end(new LoddError("disconnected", `unreadable message: ${String(error)}`));
    }
  }

  /**
   * An error with no method is the daemon's reason for closing the connection.
   * @param {Notifications["error"]} error
   */
  #endIfFatal({ code, message, method }) {
    if (method !== null) return;
    this.end(new LoddError(code === "unauthorized" ? code : "disconnected", message));
  }

  /** @param {Response | Notification} message */
  #dispatch(message) {
    if (message[0] !== RESPONSE) {
      const [, name, [params]] = message;
      this.#listener.notified(name, params);
      if (name === "error") this.#endIfFatal(/** @type {Notifications["error"]} */ (params));
      return;
    }
    const [, id, error, result] = message;
    const reply = this.#replies.get(id);
    this.#replies.delete(id);
    if (error) reply?.reject(new LoddError(error.code, error.message, error));
    else reply?.resolve(result);
  }
}
