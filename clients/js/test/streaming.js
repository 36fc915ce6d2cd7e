// A streamer on a real daemon, with a loader and a clock that the test drives.
import { setImmediate as turn } from "node:timers/promises";
import { Streamer } from "lodd/three";
import * as THREE from "three";
import { defer } from "./support.js";

/** Of each file's geometry. */
export const FILE_BYTES = 36;

export class Rig {
  time = 0;
  camera = new THREE.PerspectiveCamera(60, 1, 1, 1e5);
  /** Loads under way, by URL, in the order in which they began. */
  loading = new Map();
  requested = [];
  cancelled = [];
  disposed = [];
  errors = [];

  static async open(t, site, scene, options) {
    const rig = new Rig();
    rig.client = await site.connect();
    rig.streamer = await Streamer.open(rig.client, scene, {
      lookAhead: 0,
      cameraInterval: 0,
      baseUri: "",
      now: () => rig.time,
      load: (url, signal) => rig.#load(url, signal),
      ...options,
    });
    rig.streamer.on("error", ({ message }) => rig.errors.push(message));
    defer(t, () => rig.streamer.close());
    return rig;
  }

  /** A frame that the daemon has not yet answered. */
  frame(elapsed = 0) {
    this.time += elapsed;
    this.streamer.update(this.camera);
  }

  /** Moves the camera if told to, and draws once the daemon has answered. */
  async go(...position) {
    if (position.length > 0) this.camera.position.set(...position);
    this.frame();
    await turn();
    await this.client.call("ping", {});
    await this.client.call("ping", {});
    this.frame();
  }

  async finish(...urls) {
    for (const url of urls) this.loading.get(url).resolve();
    await turn();
    this.frame();
  }

  async fail(url) {
    this.loading.get(url).reject(new Error("no luck"));
    await turn();
    this.frame();
  }

  async finishAll() {
    while (this.loading.size > 0) await this.finish(...this.loading.keys());
  }

  /** Every instance on the scene graph. */
  get instances() {
    return this.streamer.object.children.flatMap((mesh) =>
      Array.from({ length: mesh.count }, (_, at) => {
        const matrix = new THREE.Matrix4();
        mesh.getMatrixAt(at, matrix);
        const colours = mesh.instanceColor;
        const [low, high] = colours ? [1 - colours.getX(at), colours.getY(at)] : [0, 1];
        return { url: mesh.name, matrix: matrix.premultiply(mesh.matrixWorld), low, high };
      }),
    );
  }

  get drawn() {
    return this.instances.map(({ url }) => url).sort();
  }

  async #load(url, signal) {
    this.requested.push(url);
    signal.onabort = () => this.loading.delete(url) && this.cancelled.push(url);
    await new Promise((resolve, reject) => this.loading.set(url, { resolve, reject })).finally(() =>
      this.loading.delete(url),
    );
    const corners = new THREE.Float32BufferAttribute([-1, -1, 0, 1, -1, 0, 0, 1, 0], 3);
    const geometry = new THREE.BufferGeometry().setAttribute("position", corners);
    geometry.addEventListener("dispose", () => this.disposed.push(url));
    return Object.assign(new THREE.Mesh(geometry), { name: url });
  }
}
