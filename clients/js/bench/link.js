import { once } from "node:events";
import net from "node:net";

/**
 * A relay on loopback that adds a round trip to every exchange, and one more to connecting.
 * @param {import("node:net").Server} server
 * @param {number} roundTrip in milliseconds
 */
export async function behindLink(server, roundTrip) {
  const { port } = /** @type {net.AddressInfo} */ (server.address());
  /** @type {Set<net.Socket>} */
  const sockets = new Set();
  const relay = net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ host: "127.0.0.1", port, noDelay: true });
    const connected = new Promise((resolve) => setTimeout(resolve, roundTrip));
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      const later = (/** @type {() => void} */ act) =>
        void connected.then(() => setTimeout(act, roundTrip / 2));
      sockets.add(from);
      from.on("data", (bytes) => later(() => to.write(bytes)));
      from.on("close", () => sockets.delete(from) && later(() => to.destroy()));
      from.on("error", () => {});
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  return {
    home: `http://127.0.0.1:${/** @type {net.AddressInfo} */ (relay.address()).port}/`,
    close() {
      relay.close();
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
