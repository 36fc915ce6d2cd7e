import { IGNORE } from "./connection.js";
import { isDisconnection } from "./error.js";
import { inParts } from "./handover.js";
import { SendWindow } from "./send-window.js";
import { Subscription } from "./subscription.js";

/** @import { Camera, Opened, Override, Overrides, ViewOptions } from "../protocol.js" */
/** @import { Connection } from "./connection.js" */
/** @import { LoddError } from "./error.js" */
/** @import { Reply } from "./link.js" */

/**
 * @typedef {object} Opening
 * @property {string} [name] lets others watch the view
 * @property {() => Promise<unknown>} [prepare] awaited whenever the view is opened afresh, to
 *   publish a scene that does not outlive its connection
 */

/** A view that this client steers. It remembers all that it takes to open the view again. */
export class View extends Subscription {
  /** @type {ViewOptions} */
  #options = {};
  /** @type {Opening} */
  #opening = {};
  /** @type {Map<string, Override>} */
  #overrides = new Map();
  /** @type {Camera | undefined} */
  #waiting;
  #window = new SendWindow();
  #unansweredCameras = 0;
  /** @type {string | undefined} */
  #secret;
  /** Whether the daemon's view has been given the overrides, the selections and the camera. */
  #restored = true;

  /**
   * @param {Connection} connection
   * @param {string} scene
   * @param {ViewOptions & Opening} [options]
   */
  static open(connection, scene, { name, prepare, ...options } = {}) {
    const view = new View(connection);
    view.scene = scene;
    view.#opening = { name, prepare };
    view.#options = structuredClone(options);
    return view.start();
  }

  /** @returns {Readonly<ViewOptions>} those that the daemon has accepted */
  get options() {
    return this.#options;
  }

  /** @returns {ReadonlyMap<string, Override>} those that the daemon has accepted, by path */
  get overrides() {
    return this.#overrides;
  }

  /**
   * Moves the camera; call it every frame. While the link is behind, a newer camera takes the
   * place of the one that waits.
   * @param {Camera} camera
   */
  setCamera(camera) {
    this.#waiting = structuredClone(this.#supersede(camera));
    this.#sendWaiting();
  }

  /**
   * Sends a camera that is never skipped. It resolves once `selections` hold its result.
   * @param {Camera} camera
   * @returns {Promise<void>}
   */
  step(camera) {
    return new Promise((resolve, reject) =>
      this.#send(structuredClone(this.#supersede(camera)), { resolve, reject }),
    );
  }

  /**
   * Changes the options given, and restarts hysteresis.
   * @param {ViewOptions} options
   */
  async set(options) {
    const given = Object.entries(structuredClone(options)).filter(([, it]) => it !== undefined);
    await new Promise((resolve, reject) => this.request("view.set", options, { resolve, reject }));
    this.#options = { ...this.#options, ...Object.fromEntries(given) };
  }

  /**
   * Sets overrides for this view alone, by path. `null` removes one.
   * @param {Overrides} overrides
   */
  async override(overrides) {
    const given = Object.entries(structuredClone(overrides));
    await new Promise((resolve, reject) =>
      this.request("view.override", { overrides }, { resolve, reject }),
    );
    for (const [path, override] of given) {
      if (override) this.#overrides.set(path, override);
      else this.#overrides.delete(path);
    }
  }

  /**
   * @override
   * @protected
   * @param {Reply<Opened>} reply
   */
  attach(reply) {
    if (this.#secret === undefined) return this.#openAfresh(reply);
    this.connection.request(
      "view.resume",
      { resume: this.#secret },
      {
        resolve: (opened) => this.#restore(opened, reply),
        reject: (error) => {
          if (isDisconnection(error)) return reply.reject(error);
          this.#secret = undefined;
          // A daemon that lags behind the last one catches up first.
          this.connection.request("ping", {}, IGNORE);
          this.#openAfresh(reply);
        },
      },
    );
  }

  /** @param {Reply<Opened>} reply */
  #openAfresh(reply) {
    const { name, prepare } = this.#opening;
    const open = () =>
      this.connection.request(
        "view.open",
        { ...this.#options, scene: this.scene, name },
        {
          resolve: (opened) => {
            this.#secret = opened.resume;
            this.#restored = false;
            this.#restore(opened, reply);
          },
          reject: (error) => reply.reject(error),
        },
      );
    if (prepare) prepare().then(open, (/** @type {LoddError} */ error) => reply.reject(error));
    else open();
  }

  /**
   * @param {Opened} opened
   * @param {Reply<Opened>} reply
   */
  #restore(opened, reply) {
    if (!this.#restored) {
      this.#handOver(opened.view);
      const resolve = () => (this.#restored = true);
      this.connection.request(
        "ping",
        {},
        { resolve, reject: (error) => isDisconnection(error) || resolve() },
      );
    }
    reply.resolve(opened);
  }

  /**
   * Gives a new view all that the old one had, so that it selects the same.
   * @param {number} view
   */
  #handOver(view) {
    const { connection, camera, budgetState } = this;
    const size = connection.hello?.limits.message_size ?? Infinity;
    for (const part of this.#overrides.size > 0 ? inParts(this.#overrides, size) : []) {
      connection.request("view.override", { view, overrides: Object.fromEntries(part) }, IGNORE);
    }
    for (const part of budgetState === undefined ? [] : inParts(this.selections, size)) {
      const [roots, lods] = [part.map(([key]) => key), part.map(([, selection]) => selection)];
      connection.request("view.restore", { view, roots, lods, budget_state: budgetState }, IGNORE);
    }
    // The selections may be those of a newer camera, which is about to be sent again.
    if (camera && this.#unansweredCameras === 0 && !this.#options.lockstep) {
      connection.request(
        "view.camera",
        { ...camera, view, cut: undefined, after: undefined },
        IGNORE,
      );
    }
  }

  /**
   * Drops the waiting camera for a newer one, which inherits its cut.
   * @param {Camera} camera
   */
  #supersede(camera) {
    const cut = this.#waiting?.cut;
    this.#waiting = undefined;
    return cut ? { ...camera, cut } : camera;
  }

  #sendWaiting() {
    const camera = this.#waiting;
    if (!camera || !this.#window.hasRoom) return;
    this.#waiting = undefined;
    this.#send(camera, {
      resolve() {},
      reject: (error) => {
        if (error.code !== "closed" && !this.emit("refused", error)) console.error(error);
      },
    });
  }

  /**
   * @param {Camera} camera
   * @param {Reply<void>} reply
   */
  #send(camera, reply) {
    const leave = this.#window.enter();
    this.#unansweredCameras++;
    const landed = () => {
      this.#unansweredCameras--;
      leave();
      this.#sendWaiting();
    };
    this.request("view.camera", camera, {
      resolve: () => {
        landed();
        this.takeCamera({ camera });
        reply.resolve();
      },
      reject: (error) => {
        landed();
        reply.reject(error);
      },
    });
  }
}
