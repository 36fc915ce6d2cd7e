import { Subscription } from "./subscription.js";

/** @import { Connection } from "./connection.js" */
/** @import { Reply } from "./link.js" */

/** The selections of another client's named view. */
export class Watch extends Subscription {
  /** The name of the view. */
  name = "";

  /**
   * @param {Connection} connection
   * @param {string} name
   */
  static open(connection, name) {
    const watch = new Watch(connection);
    watch.name = name;
    return watch.start();
  }

  /**
   * @override
   * @protected
   * @param {Reply<number>} reply
   */
  attach(reply) {
    this.connection.request(
      "view.watch",
      { name: this.name },
      {
        resolve: ({ view, scene, meta }) => {
          this.scene = scene;
          this.meta = meta;
          reply.resolve(view);
        },
        reject: (error) => reply.reject(error),
      },
    );
  }
}
