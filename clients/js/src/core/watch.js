import { Subscription } from "./subscription.js";

/** @import { Opened, WatchedCamera, WatchOptions } from "../protocol.js" */
/** @import { Connection } from "./connection.js" */
/** @import { Reply } from "./link.js" */

/** The selections of another client's named view. */
export class Watch extends Subscription {
  /** The name of the view. */
  name = "";
  /** False while the view waits for its owner to return. It is known only with `cameras`. */
  ownerConnected = true;
  /** @type {WatchOptions} */
  #options = {};

  /**
   * @param {Connection} connection
   * @param {string} name
   * @param {WatchOptions} [options] `cameras` keeps `camera` and `ownerConnected` current
   */
  static open(connection, name, options) {
    const watch = new Watch(connection);
    watch.name = name;
    watch.#options = { ...options };
    return watch.start();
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
