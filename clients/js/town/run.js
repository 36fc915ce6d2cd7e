// Publishes the town to a daemon, drives its traffic, and serves its page until the daemon stops.
//
//     node town/run.js [DAEMON'S HTTP ADDRESS] [PORT] [BLOCKS ALONG A SIDE]
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "lodd";
import { serve } from "./server.js";
import { Town } from "./town.js";

const TICK_MS = 1000 / 30;

async function run(daemon = "http://127.0.0.1:7462/", port = "7463", side = "64") {
  const client = await connect(new URL("/ws", daemon).href.replace("http", "ws"));
  client.on("state", () => process.exit());
  const town = new Town(Number(side));
  const { roots } = await client.publish("town", town.document, { keep: "connection" });
  const server = await serve(daemon, (name) => town.files.get(name), Number(port));
  const address = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`http://127.0.0.1:${address.port}/ (${roots.toLocaleString("en")} roots)`);

  for (;;) {
    const start = performance.now();
    const { ids, positions } = town.traffic(start / 1000);
    await client.move("town", ids, { positions });
    await sleep(Math.max(start + TICK_MS - performance.now(), 1));
  }
}

run(...process.argv.slice(2)).catch((/** @type {Error} */ error) => {
  console.error(`the town cannot run: ${error.message}`);
  process.exit(1);
});
