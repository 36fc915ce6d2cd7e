import { Subscription } from "./subscription.js";

/** @import { Opened, WatchedCamera, WatchOptions } from "../protocol.js" */
/** @import { Connection } from "./connection.js" */
/** @import { LoddError } from "./error.js" */
/** @import { Reply } from "./link.js" */

/** The selections of another client's named view. */
export class Watch extends Subscription {
  /** The name of the view. */
  name = "";
  /** False while the view waits for its owner to return. It is known only with `cameras`. */
  ownerConnected = true;
  /** @type {WatchOptions} */
  #options = {};
  /** A name is known only to its view's daemon, so a watch that is lost asks each in turn. */
  #search = this.connection.createRetry();
  #isSearching = false;

  /**
   * @param {Connection} connection
   * @param {string} name
   * @param {WatchOptions} [options] `cameras` keeps `camera` and `ownerConnected` current
   */
  static async open(connection, name, options) {
    const watch = new Watch(connection);
    watch.name = name;
    watch.#options = { ...options };
    watch.on("lost", (error) => watch.#searchIfMissing(error));
    watch.on("attached", () => watch.#stopSearching());
    const asked = new Set();
    for (;;) {
      asked.add(connection.url);
      try {
        return await watch.start();
      } catch (error) {
        const isMissing = /** @type {LoddError} */ (error).code === "not_found";
        if (!isMissing || asked.size === connection.urlCount || !connection.moveOn()) throw error;
        await settled(connection);
        if (connection.state !== "connected" || asked.has(connection.url)) throw error;
      }
    }
  }

  /** @override */
  close() {
    this.#stopSearching();
    super.close();
  }

  /** @param {LoddError} error */
  #searchIfMissing({ code }) {
    if (code !== "not_found" || this.#isSearching) return;
    this.#isSearching = true;
    this.#search.schedule(() => {
      this.#isSearching = false;
      this.connection.moveOn();
    });
  }

  #stopSearching() {
    this.#isSearching = false;
    this.#search.reset();
  }

  /**
   * @override
   * @protected
   * @param {Reply<Opened>} reply
   */
  attach(reply) {
    this.connection.request(
      "view.watch",
      { ...this.#options, name: this.name },
      {
        resolve: (opened) => {
          this.scene = opened.scene;
          reply.resolve(opened);
        },
        reject: (error) => reply.reject(error),
      },
    );
  }

  /**
   * @override
   * @protected
   * @param {WatchedCamera} watched
   */
  takeCamera(watched) {
    this.ownerConnected = watched.connected;
    super.takeCamera(watched);
  }
}

/**
 * Resolves once it has connected or been closed, or each address has failed.
 * @param {Connection} connection
 */
function settled(connection) {
  return new Promise((resolve) => {
    const end = () => resolve(stops.forEach((stop) => stop()));
    const stops = [
      connection.on("state", (state) => state !== "disconnected" && end()),
      connection.on("unreachable", end),
    ];
  });
}
