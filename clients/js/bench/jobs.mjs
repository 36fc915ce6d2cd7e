// Times the jobs of tests/bench/clients.c, and prints the nanoseconds of each on a line.
//
//   node jobs.mjs ws://127.0.0.1:7462/ws ROOTS
import assert from "node:assert/strict";

/** @import { Client, Edit, Step, Vec3 } from "lodd" */
/** @typedef {(job: () => Promise<unknown>) => Promise<void>} Timer */

/** @type {typeof import("../src/node.js")} */
const { connect } = await import(new URL("../dist/node.js", import.meta.url).href);

const SCENE = "jobs";
const [url, count] = [process.argv[2], Number(process.argv[3])];
const ROUNDS = count > 1000 ? 3 : 30; // Small jobs need more for the compiler to settle.

const levels = { items: 4, heuristics: ["near"] };
/** @type {Edit} */
const shared = {
  heuristics: { near: { type: "distance", thresholds: [10, 50, 200] } },
  assets: { agent: levels },
};
const ids = Uint32Array.from({ length: count }, (_, id) => id);
/** @type {(id: number, height?: number) => Vec3} */
const placeOf = (id, height = 0) => [(id % 256) + 0.5, height, id / 256];
/** @type {(like: typeof levels | { asset: string }) => Edit["roots"]} */
const rootsLike = (like) =>
  Array.from(ids, (id) => ({ path: `/World/Agent${id}`, id, position: placeOf(id), ...like }));

/** @type {(client: Client, change: Edit) => Promise<unknown>} */
const edit = (client, change) => client.register(SCENE, { ...change, keep: "memory" });

/**
 * @param {Client} client
 * @param {Timer} time
 */
async function timeViews(client, time) {
  const position = placeOf(0);
  const positions = Float64Array.from([...ids].flatMap((id) => placeOf(id, 0.5)));
  for (const describe of [false, true]) {
    /** @type {Step[]} */
    const steps = [];
    const opening = client.openView(SCENE, { describe, lockstep: true });
    await time(async () => {
      const view = await opening;
      view.on("step", (step) => steps.push(step));
      await view.step({ position });
    });
    const view = await opening;
    assert.equal(describe ? steps[0].added.length : steps[0].changed.size, count);
    if (describe) {
      await time(async () => {
        const { revision } = await client.move(SCENE, ids, { positions });
        await view.step({ position, after: revision });
      });
      assert.equal(steps[1].moved.length, count);
    }
    view.close();
  }
}

/** @param {Client} client */
async function timeJobs(client) {
  /** @type {number[]} */
  const spent = [];
  /** @type {Timer} */
  const time = async (job) => {
    const start = performance.now();
    await job();
    spent.push(performance.now() - start);
  };
  /** @type {Timer} */
  const inNewScene = async (jobs) => {
    await edit(client, shared);
    (await client.openView(SCENE)).close(); // That ends its bulk load.
    await jobs();
    await client.call("scene.drop", { scene: SCENE });
  };
  const [roots, instances] = [rootsLike(levels), rootsLike({ asset: "agent" })];
  const update = Array.from(ids, (id) => ({
    id,
    position: placeOf(id, 0.25),
    data: { health: 100 },
  }));

  await inNewScene(() => time(() => edit(client, { roots })));
  await inNewScene(async () => {
    await time(() => edit(client, { roots: instances }));
    await time(() => edit(client, { assets: { agent: { ...levels, items: 5 } } }));
    await time(() => edit(client, { update }));
    await timeViews(client, time);
  });
  await inNewScene(async () => {
    const owner = await connect(url);
    await time(() => edit(owner, { roots: instances, owned: true }));
    await time(async () => {
      owner.close();
      while ((await client.call("scene.list", {}))[0].roots > 0);
    });
  });
  return spent;
}

const client = await connect(url);
let least = await timeJobs(client);
for (let round = 1; round < ROUNDS; round++) {
  least = (await timeJobs(client)).map((spent, job) => Math.min(spent, least[job]));
}
client.close();
for (const milliseconds of least) console.log(Math.round(milliseconds * 1e6));
