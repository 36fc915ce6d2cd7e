import { IGNORE } from "./connection.js";
import { Emitter } from "./emitter.js";
import { isEqual } from "./equal.js";
import { isDisconnection, LoddError } from "./error.js";
import { Selections } from "./selections.js";

/** @import { Asset, Camera, Changes, Explanation, FilledRoot, Heuristic, Key, Methods, Opened, Selection, WatchedCamera } from "../protocol.js" */
/** @import { Connection } from "./connection.js" */
/** @import { Reply } from "./link.js" */
/** @import { Step } from "./selections.js" */

/**
 * @typedef {object} ViewEvents
 * @property {Step} step
 * @property {undefined} camera `camera` has changed, or a watch's `ownerConnected`
 * @property {undefined} attached the daemon serves the view again
 * @property {LoddError} lost it does not, and why; the client keeps trying
 * @property {LoddError} refused a camera given to `setCamera` was refused
 */

/** @typedef {"view.camera" | "view.set" | "view.override" | "view.explain"} ViewMethod */
/** @typedef {(view: number) => void} Send */

/**
 * What viewing and watching share: a view at the daemon, attached again whenever it is lost.
 * Meanwhile its selections stand, and its requests wait.
 * @abstract
 * @extends {Emitter<ViewEvents>}
 */
export class Subscription extends Emitter {
  #retry;
  #selections = new Selections();
  /**
   * The daemon's number for the view, while it is attached.
   * @type {number | undefined}
   */
  #number;
  /**
   * Unanswered requests, oldest first. All are safe to send twice.
   * @type {Map<Send, Reply<never>>}
   */
  #requests = new Map();
  /** @type {(() => void)[]} */
  #stops = [];
  #closed = false;
  /**
   * What `meta` was at the last step, or on opening.
   * @type {Opened["meta"] | undefined}
   */
  #toldMeta;

  /** The name of the scene. */
  scene = "";
  /**
   * The scene's `meta`, as of the last step.
   * @type {Opened["meta"]}
   */
  meta = {};
  /**
   * The last that the daemon took. A watch has it only if it was opened with `cameras`.
   * @type {Camera | undefined}
   */
  camera;

  /** @param {Connection} connection */
  constructor(connection) {
    super();
    /** @protected */
    this.connection = connection;
    this.#retry = connection.createRetry();
  }

  /** @returns {ReadonlyMap<Key, Selection>} every root that the view reports */
  get selections() {
    return this.#selections.held;
  }

  /**
   * With `describe`, every root that the view reports. A move changes the root's object, and an
   * edit replaces it.
   * @returns {ReadonlyMap<Key, FilledRoot>}
   */
  get roots() {
    return this.#selections.descriptions.roots;
  }

  /** @returns {ReadonlyMap<string, Asset>} at least those that `roots` name */
  get assets() {
    return this.#selections.descriptions.assets;
  }

  /** @returns {ReadonlyMap<string, Heuristic>} at least those that `roots` name */
  get heuristics() {
    return this.#selections.descriptions.heuristics;
  }

  /**
   * Undefined before the first step.
   * @protected
   */
  get budgetState() {
    return this.#selections.budgetState;
  }

  get attached() {
    return this.#number !== undefined;
  }

  /**
   * Says why a root has its selection.
   * @param {Key} root
   * @returns {Promise<Explanation>}
   */
  explain(root) {
    return new Promise((resolve, reject) =>
      this.request("view.explain", { root }, { resolve, reject }),
    );
  }

  /** Closes the view for good. Requests that still wait fail with `closed`. */
  close() {
    if (this.#closed) return;
    this.#closed = true;
    this.#retry.reset();
    for (const stop of this.#stops) stop();
    if (this.#number !== undefined) this.#release(this.#number);
    this.#detach();
    for (const reply of this.#requests.values()) reply.reject(closedError());
    this.#requests.clear();
  }

  /**
   * Asks the daemon for the view.
   * @abstract
   * @protected
   * @param {Reply<Opened>} reply answered before any of the view's changes arrive
   */
  attach(reply) {
    reply.reject(closedError());
  }

  /**
   * @protected
   * @param {Pick<WatchedCamera, "camera">} taken
   */
  takeCamera({ camera }) {
    this.camera = camera ?? undefined;
    this.emit("camera", undefined);
  }

  /**
   * Attaches for the first time. Only this attempt is not repeated.
   * @protected
   * @returns {Promise<this>}
   */
  start() {
    return new Promise((resolve, reject) =>
      this.attach({
        resolve: (opened) => {
          this.#listen();
          this.#attachedAs(opened);
          resolve(this);
        },
        reject,
      }),
    );
  }

  /**
   * Sends a request about the view now or when it is next attached, and again if it is cut off.
   * @protected
   * @template {ViewMethod} Name
   * @param {Name} method
   * @param {Omit<Methods[Name]["params"], "view">} params
   * @param {Reply<Methods[Name]["result"]>} reply
   */
  request(method, params, reply) {
    if (this.#closed) return reply.reject(closedError());
    const copy = structuredClone(params);
    /** @type {Send} */
    const send = (view) => {
      const settles = () => this.#number === view && this.#requests.delete(send);
      this.connection.request(method, /** @type {never} */ ({ ...copy, view }), {
        resolve: (result) => settles() && reply.resolve(result),
        reject: (error) => settles() && reply.reject(error),
      });
    };
    this.#requests.set(send, reply);
    if (this.#number !== undefined) send(this.#number);
  }

  #listen() {
    const { connection } = this;
    this.#stops = [
      connection.on("closed", ({ view, reason }) => {
        if (view === this.#number) this.#lose(new LoddError("closed", reason));
      }),
      connection.on("state", () => {
        if (connection.problem) this.#lose(connection.problem);
        else this.#reattach();
      }),
      connection.on("closing", () => this.close()),
    ];
  }

  /** @param {Changes} changes */
  #take(changes) {
    const step = this.#selections.take(changes);
    if (!step) return;
    this.meta = step.meta ?? this.meta;
    // It may also have changed while the view was lost.
    if (!isEqual(this.meta, this.#toldMeta)) step.meta = this.meta;
    this.#toldMeta = this.meta;
    this.emit("step", step);
  }

  /** @param {Opened} opened */
  #attachedAs({ view: number, meta }) {
    if (this.#closed || this.attached) return this.#release(number);
    this.#number = number;
    this.meta = meta;
    this.#toldMeta ??= meta;
    this.connection.receivers.set(number, {
      changes: (changes) => this.#take(changes),
      camera: (camera) => this.takeCamera(camera),
    });
    this.#retry.reset();
    for (const send of [...this.#requests.keys()]) send(number);
    this.emit("attached", undefined);
  }

  #reattach() {
    this.attach({
      resolve: (opened) => this.#attachedAs(opened),
      reject: (error) => isDisconnection(error) || this.#lose(error),
    });
  }

  /** @param {LoddError} error */
  #lose(error) {
    if (this.#closed) return;
    this.#detach();
    if (this.connection.state === "connected") this.#retry.schedule(() => this.#reattach());
    else this.#retry.reset();
    this.emit("lost", error);
  }

  #detach() {
    if (this.#number !== undefined) this.connection.receivers.delete(this.#number);
    this.#number = undefined;
    this.#selections.dropParts();
  }

  /** @param {number} view */
  #release(view) {
    this.connection.request("view.close", { view }, IGNORE);
  }
}

function closedError() {
  return new LoddError("closed", "the view is closed");
}
