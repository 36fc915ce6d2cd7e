// How often cameras and moves go out, over a simulated link and by a simulated clock.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { decode, encode } from "@msgpack/msgpack";
import { connect } from "lodd";
import { LodScene } from "lodd/three";
import * as THREE from "three";
import { at, defer } from "./support.js";

const FRAME_MS = 1000 / 60;

/** Answers each request after `latency`, and takes `cost` to carry each answer. */
class SimulatedLink extends EventTarget {
  now = 0;
  latency = 0;
  cost = 0;
  /** `{method, params, sentAt, dueAt}` of every request. */
  log = [];
  #answered = 0;

  send(bytes) {
    const [, id, method, [params]] = decode(bytes);
    const dueAt = Math.max(this.now + this.latency, this.log.at(-1)?.dueAt ?? 0) + this.cost;
    this.log.push({ id, method, params, sentAt: this.now, dueAt });
    if (dueAt === this.now) void this.advance(0);
  }

  close() {}

  async advance(milliseconds) {
    const end = this.now + milliseconds;
    while (this.log[this.#answered]?.dueAt <= end) {
      const { id, dueAt } = this.log[this.#answered++];
      this.now = dueAt;
      const data = encode([1, id, null, { view: 1, meta: {}, limits: {} }]);
      this.dispatchEvent(Object.assign(new Event("message"), { data }));
      await turn();
    }
    this.now = end;
  }

  /** Calls `frame` at 60 Hz, and gives the rate and longest wait of `method` in the last 2 s. */
  async run(seconds, frame, method = "view.camera") {
    for (let i = 0; i < 60 * seconds; i++) {
      frame(this.now);
      await this.advance(FRAME_MS);
    }
    const since = this.now - 2000 - FRAME_MS / 2;
    const sent = this.log.filter((it) => it.method === method && it.sentAt > since);
    return { rate: sent.length / 2, wait: Math.max(...sent.map((it) => it.dueAt - it.sentAt)) };
  }
}

async function simulate(t) {
  const link = new SimulatedLink();
  t.mock.method(performance, "now", () => link.now);
  t.mock.method(globalThis, "setInterval", () => undefined);
  const connecting = connect("ws://simulated", { socket: () => link });
  link.dispatchEvent(new Event("open"));
  const client = await connecting;
  defer(t, () => client.close());
  return { link, client };
}

async function flying(t, conditions) {
  const { link, client } = await simulate(t);
  const view = await client.openView("row");
  Object.assign(link, conditions);
  return { link, fly: (seconds) => link.run(seconds, (now) => view.setCamera(at(now))) };
}

for (const latency of [80, 300]) {
  test(`every frame's camera goes over a round trip of ${latency} ms`, async (t) => {
    const { fly } = await flying(t, { latency, cost: 1 });
    for (const seconds of [6, 6]) assert.equal((await fly(seconds)).rate, 60);
  });
}

test("a slow link is kept busy, with a queue that stays short", async (t) => {
  const { fly } = await flying(t, { latency: 80, cost: 100 });
  const { rate, wait } = await fly(45);
  assert.ok(rate >= 9 && wait <= 80 + 5 * 100, `${rate} a second, waiting ${wait} ms`);
});

test("the rate follows a link that slows down, and one that grows longer", async (t) => {
  const { link, fly } = await flying(t, { latency: 20, cost: 1 });
  await fly(1);
  link.cost = 200;
  assert.ok((await fly(5)).wait <= 20 + 3 * 200);
  Object.assign(link, { latency: 150, cost: 1 });
  assert.equal((await fly(15)).rate, 60);
});

test("three.js objects move in every frame too", async (t) => {
  const { link, client } = await simulate(t);
  const lods = await LodScene.open(client);
  const [lod, camera] = [new THREE.LOD(), new THREE.PerspectiveCamera()];
  lods.add(lod);
  Object.assign(link, { latency: 80, cost: 1 });
  const frame = (now) => {
    lod.position.x = camera.position.x = now;
    lods.moved(lod);
    lods.update(camera);
  };
  assert.equal((await link.run(4, frame, "scene.move")).rate, 60);
});
