// Real daemons, and a relay in front of one that can be cut, stalled and slowed.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { connect } from "lodd";

export const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
const BUILD = path.resolve(process.env.LOD_BUILD_DIR ?? path.join(PACKAGE, "../../build"));
const PATIENCE_MS = 60_000;

/** Repeats `check` until it stops throwing, and gives its result. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(10);
    }
  }
}

/** Resolves with the next such event. */
export function next(emitter, name) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(reject, PATIENCE_MS, new Error(`no "${name}" came`)).unref();
    const stop = emitter.on(name, (value) => {
      clearTimeout(timer);
      stop();
      resolve(value);
    });
  });
}

const cleanUps = new WeakMap();

/** Runs `cleanUp` when the test ends, before those that were given earlier. */
export function defer(t, cleanUp) {
  if (!cleanUps.has(t)) {
    cleanUps.set(t, []);
    t.after(async () => {
      const errors = [];
      for (const each of cleanUps.get(t)) await (async () => each())().catch((e) => errors.push(e));
      assert.ifError(errors[0]);
    });
  }
  cleanUps.get(t).unshift(cleanUp);
}

export function scratch(t) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "lodd-js-"));
  defer(t, () => fs.rmSync(folder, { recursive: true }));
  return folder;
}

/** Roots at x = 0, 10, 20 and so on, which change item at 15 and 35 away. */
export function row(count = 8) {
  return {
    heuristics: { near: { type: "distance", thresholds: [15, 35] } },
    roots: Array.from({ length: count }, (_, id) => ({
      path: `/row/${id}`,
      id,
      items: 3,
      heuristics: ["near"],
      position: [10 * id, 0, 0],
    })),
  };
}

export const at = (x, extras) => ({ position: [x, 0, 0], ...extras });

/** A view's selections, in order of id. */
export function listed({ selections }) {
  return [...selections].sort(([a], [b]) => a - b).map(([, selection]) => selection);
}

/**
 * A daemon behind a relay. Clients use the relay's port, which stays the same across restarts.
 * `publisher` is a direct connection, which no cut touches.
 */
export class Site {
  #t;
  #folder;
  #token;
  #process;
  #port;
  #pairs = new Set();
  /** While false, the relay turns connections away. */
  reachable = true;
  /** Bytes that the relay has passed to clients. */
  delivered = 0;

  static async start(t, config = {}, { token } = {}) {
    const site = new Site();
    site.#t = t;
    site.#token = token;
    site.#folder = scratch(t);
    // No test is to race the daemon's clock.
    const limits = { resume_ms: 600_000, hello_ms: 600_000, ...config.limits };
    fs.writeFileSync(path.join(site.#folder, "lodd.yaml"), JSON.stringify({ ...config, limits }));
    defer(t, () => site.stop());
    await site.#relay();
    await site.launch();
    return site;
  }

  /** The daemon's own address, for a page that no cut is to touch. */
  get directHome() {
    return `http://127.0.0.1:${this.#port}/`;
  }

  get #socket() {
    return `unix:${path.join(this.#folder, "lodd.sock")}`;
  }

  async launch() {
    const config = path.join(this.#folder, "lodd.yaml");
    const state = path.join(this.#folder, "state");
    const flags = ["--config", config, "--state-dir", state, "--http", "127.0.0.1:0"];
    flags.push("--listen", this.#socket);
    const lodd = spawn(path.join(BUILD, "bin/lodd"), flags, {
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#process = lodd;
    this.log = "";
    await new Promise((resolve, reject) => {
      lodd.on("error", reject).on("close", () => reject(new Error(`lodd exited:\n${this.log}`)));
      lodd.stderr.on("data", (text) => (this.log += text).includes("info: ready") && resolve());
    });
    this.#port = Number(this.log.match(/http on \S+:(\d+)/)[1]);
    this.publisher = await connect(`ws://127.0.0.1:${this.#port}/ws`, { token: this.#token });
  }

  async stop(signal = "SIGTERM") {
    const lodd = this.#process;
    this.#process = this.#port = undefined;
    this.publisher?.close();
    if (!lodd?.pid) return;
    if (lodd.kill(signal)) await once(lodd, "close");
    if (signal === "SIGTERM") assert.equal(lodd.exitCode, 0, this.log);
  }

  /** Runs `lodctl` on this daemon. */
  lodctl(...words) {
    return promisify(execFile)(path.join(BUILD, "bin/lodctl"), [
      ...words,
      "--address",
      this.#socket,
    ]);
  }

  async restart(signal) {
    await this.stop(signal);
    await this.launch();
  }

  /** `open` is the package's `connect`, or that of a copy of it. */
  async connect(options, open = connect) {
    const client = await open(this.url, { backOff: { first: 5, longest: 50 }, ...options });
    defer(this.#t, () => client.close());
    return client;
  }

  /** Drops every connection, and turns new ones away until `reachable` is set. */
  cut() {
    this.reachable = false;
    for (const pair of this.#pairs) for (const socket of pair) socket.destroy();
  }

  /** Stops passing bytes on the present connections, while both ends stay open. */
  stall() {
    for (const pair of this.#pairs) for (const socket of pair) socket.unpipe().pause();
  }

  /** The same, but only for the daemon's answers. */
  deafen() {
    for (const [, daemon] of this.#pairs) daemon.unpipe().pause();
  }

  flow() {
    for (const [client, daemon] of this.#pairs) client.pipe(daemon).pipe(client);
  }

  async #relay() {
    const relay = net.createServer({ noDelay: true }, (client) => {
      if (!this.reachable || !this.#port) return client.destroy();
      const daemon = net.connect({ host: "127.0.0.1", port: this.#port, noDelay: true });
      const pair = [client, daemon];
      this.#pairs.add(pair);
      for (const socket of pair) socket.on("error", () => pair.forEach((each) => each.destroy()));
      daemon.on("data", (bytes) => (this.delivered += bytes.length));
      client.on("close", () => this.#pairs.delete(pair) && daemon.destroy());
      client.pipe(daemon).pipe(client);
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
    defer(this.#t, () => {
      this.cut();
      relay.close();
    });
    this.home = `http://127.0.0.1:${relay.address().port}/`;
    this.url = `${this.home.replace("http", "ws")}ws`;
  }
}

/** Configuration for admins' tokens with these names and settings, and their secrets by name. */
export function withTokens(t, settings) {
  const secrets = {};
  const tokens = Object.entries(settings).map(([name, own]) => {
    const file = path.join(scratch(t), "token");
    secrets[name] = `a-secret-that-is-long-enough-${name}`;
    fs.writeFileSync(file, secrets[name], { mode: 0o600 });
    return { name, role: "admin", file, ...own };
  });
  return [{ tokens }, secrets];
}
