import { Emitter } from "./emitter.js";
import { LoddError } from "./error.js";
import { Link } from "./link.js";
import { Retry } from "./retry.js";

/** @import { Hello, Methods, Notifications } from "../protocol.js" */
/** @import { Reply, Socket } from "./link.js" */
/** @import { BackOff } from "./retry.js" */

/**
 * @typedef {object} ConnectionOptions
 * @property {string} [token]
 * @property {BackOff} [backOff] between attempts to connect, and to reopen a view
 * @property {number} [retry] milliseconds for which `connect` and `register` keep trying; 0 by default
 * @property {number} [heartbeat] milliseconds of silence before a ping; 10,000 by default. Twice
 *   as long again without an answer ends the connection.
 * @property {(url: string) => Socket} [socket] opens the WebSocket, to set a private CA for example
 */

/**
 * `unauthorized` is as `disconnected`, but says that the token is missing or wrong.
 * @typedef {"connecting" | "connected" | "disconnected" | "unauthorized" | "closed"} State
 */

/**
 * @typedef {object} OwnEvents
 * @property {State} state
 * @property {undefined} closing
 * @property {LoddError} unreachable each address has failed once more
 * @property {{ scene: string, error: LoddError }} unrestored owned roots were refused after a
 *   reconnect; the client keeps trying
 */

/** @typedef {Notifications & OwnEvents} ConnectionEvents */

/** A reply for a request whose outcome changes nothing. */
export const IGNORE = { resolve() {}, reject() {} };

const SILENT_BEATS = 3;
/** For a daemon to answer, where there is another to try. */
const DIAL_MS = 5000;

/**
 * A connection to one of some daemons, which comes back by itself, until it is closed.
 * @extends {Emitter<ConnectionEvents>}
 */
export class Connection extends Emitter {
  /** In an order of this client's own. The last is the one in use. */
  #urls;
  #failures = 0;
  /** Since it was last connected. */
  #dials = 0;
  /** Whether the link has roots or scenes that end with it. */
  #owns = false;
  #options;
  #retry;
  /** @type {Link | undefined} */
  #link;
  /** @type {State} */
  #state = "connecting";

  /**
   * Why it is not connected.
   * @type {LoddError | undefined}
   */
  problem;

  /**
   * What the daemon last said of itself.
   * @type {Hello | undefined}
   */
  hello;

  /**
   * Where the notifications of each attached view go, by its number. It is for the views' own use.
   * @readonly
   * @type {Map<number, { [Name in "changes" | "camera"]: (params: Notifications[Name]) => void }>}
   */
  receivers = new Map();

  /**
   * @param {string | readonly string[]} urls such as `ws://127.0.0.1:7462/ws`
   * @param {ConnectionOptions} [options]
   */
  constructor(urls, options = {}) {
    super();
    this.#urls = typeof urls === "string" ? [urls] : shuffled(urls);
    this.#options = options;
    this.#retry = new Retry(options.backOff, this.#urls.length);
    this.on("changes", (changes) => this.receivers.get(changes.view)?.changes(changes));
    this.on("camera", (camera) => this.receivers.get(camera.view)?.camera(camera));
    this.#dial();
  }

  get state() {
    return this.#state;
  }

  /** Of the daemon that it is connected to, or last tried. */
  get url() {
    return this.#urls[this.#urls.length - 1];
  }

  /** How many daemons it may use. */
  get urlCount() {
    return this.#urls.length;
  }

  /** Leaves for the next daemon, if there is one and nothing would be cut off. Says if it did. */
  moveOn() {
    const isFree = this.#link?.isIdle && this.receivers.size === 0 && !this.#owns;
    if (this.#state !== "connected" || this.#urls.length === 1 || !isFree) return false;
    this.#link?.end(new LoddError("disconnected", "looking on another daemon"));
    return true;
  }

  /**
   * Calls any method. It fails with `disconnected` if there is no connection, or if that is lost
   * before the answer; it is never sent twice.
   * @template {keyof Methods} Name
   * @param {Name} method
   * @param {Methods[Name]["params"]} params
   * @returns {Promise<Methods[Name]["result"]>}
   */
  call(method, params) {
    return new Promise((resolve, reject) => this.request(method, params, { resolve, reject }));
  }

  /**
   * As `call`, but `reply` hears the answer before any later message is handled.
   * @template {keyof Methods} Name
   * @param {Name} method
   * @param {Methods[Name]["params"]} params
   * @param {Reply<Methods[Name]["result"]>} reply
   */
  request(method, params, reply) {
    if (this.#state !== "connected") return reply.reject(this.#absence());
    if (method === "scene.register" || method === "scene.replace") {
      const { owned, keep } = /** @type {Methods["scene.register"]["params"]} */ (params ?? {});
      this.#owns ||= owned === true || keep === "connection";
    }
    this.#link?.request(method, params, reply);
  }

  /** A timer that backs off as this connection does. */
  createRetry() {
    return new Retry(this.#options.backOff);
  }

  /** Closes the connection and its views, for good. */
  close() {
    if (this.#state === "closed") return;
    this.#retry.reset();
    this.emit("closing", undefined);
    this.problem = new LoddError("closed", "the client is closed");
    this.#enter("closed");
    this.#link?.end(this.problem);
  }

  #absence() {
    if (this.problem?.code === "closed") return this.problem;
    return new LoddError("disconnected", this.problem?.message ?? "not connected yet");
  }

  /** @param {State} state */
  #enter(state) {
    if (state === this.#state) return;
    this.#state = state;
    this.emit("state", state);
  }

  #dial() {
    const { socket = (url) => new WebSocket(url), heartbeat = 10_000 } = this.#options;
    this.#urls.push(...this.#urls.splice(0, 1));
    this.#owns = false;
    this.#dials++;
    /** @type {Link} */
    const link = new Link(socket(this.url), {
      opened: () => this.#greet(link),
      notified: (name, params) => this.emit(name, /** @type {never} */ (params)),
      ended: (error) => {
        clearInterval(watch);
        clearTimeout(dialing);
        this.#lost(error);
      },
    });
    const watch = setInterval(this.#watchman(link), heartbeat);
    const giveUp = () => {
      if (this.#state !== "connected") link.end(new LoddError("disconnected", "it did not answer"));
    };
    const dialing = this.#urls.length > 1 ? setTimeout(giveUp, DIAL_MS) : undefined;
    this.#link = link;
  }

  /** @param {Link} link */
  #greet(link) {
    /** @param {LoddError} error */
    const reject = (error) => link.end(error);
    /** @param {Hello} hello */
    const settle = (hello) => {
      this.hello = hello;
      this.problem = undefined;
      this.#dials = 0;
      this.#retry.reset();
      this.#enter("connected");
    };
    /**
     * The first round passes over a daemon that is cut off from its database.
     * @param {Hello} hello
     */
    const check = (hello) =>
      link.request(
        "ping",
        {},
        {
          resolve: () => settle(hello),
          reject: (error) => {
            if (error.code === "unavailable") this.#failures = -1; // so that its turn comes again
            reject(error);
          },
        },
      );
    const isPicky = this.#urls.length > 1 && this.#dials <= this.#urls.length;
    const params = /** @type {const} */ ({ protocol: 1, token: this.#options.token });
    link.request("hello", params, { resolve: isPicky ? check : settle, reject });
  }

  /**
   * A page cannot see TCP keepalive, so a network that vanished shows only as silence. This counts
   * beats and not time, so that waking from sleep does not end a sound link.
   * @param {Link} link
   */
  #watchman(link) {
    let received = 0;
    let silentBeats = 0;
    return () => {
      silentBeats = link.received === received ? silentBeats + 1 : 0;
      received = link.received;
      if (silentBeats === 1) this.request("ping", {}, IGNORE);
      if (silentBeats === SILENT_BEATS) {
        link.end(new LoddError("disconnected", "the daemon stopped answering"));
      }
    };
  }

  /** @param {LoddError} error */
  #lost(error) {
    if (this.#state === "closed") return;
    this.problem = error;
    this.#failures = this.#state === "connected" ? 0 : this.#failures + 1;
    this.#retry.schedule(() => this.#dial());
    this.#enter(error.code === "unauthorized" ? "unauthorized" : "disconnected");
    if (this.#failures > 0 && this.#failures % this.#urls.length === 0)
      this.emit("unreachable", error);
  }
}

/** @param {readonly string[]} urls */
function shuffled(urls) {
  if (urls.length === 0) throw new LoddError("bad_request", "there is no URL");
  // A bad one would otherwise show only when its turn came.
  const bad = urls.find((url) => !/^wss?:\/\/[^/]/.test(url));
  if (bad !== undefined) throw new LoddError("bad_request", `${bad} is not a ws:// or wss:// URL`);
  return urls
    .map((url) => ({ url, place: Math.random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ url }) => url);
}
