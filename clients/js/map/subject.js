import { Emitter } from "../src/core/emitter.js";
import { keyOf, SceneCopy } from "../src/core/scene-copy.js";
import { View } from "../src/core/view.js";
import { Watch } from "../src/core/watch.js";
import { MapCamera } from "./camera.js";
import { Dots } from "./dots.js";
import { Space } from "./space.js";

/** @import { Connection } from "../src/core/connection.js" */
/** @import { LoddError } from "../src/core/error.js" */
/** @import { Step } from "../src/core/selections.js" */
/** @import { Root, ViewOptions } from "../src/protocol.js" */

/** @typedef {{ kind: "scene" | "watch", name: string }} Source */

/**
 * What the map shows: a scene's roots, and a view of them, ours or another client's.
 * @extends {Emitter<{ step: Step, change: undefined }>}
 */
export class Subject extends Emitter {
  dots = new Dots();
  /**
   * Only for a view of our own.
   * @type {MapCamera | undefined}
   */
  camera;
  /**
   * Why the view is not being served.
   * @type {LoddError | undefined}
   */
  problem;
  /** False until the view's first selections arrive. */
  hasStepped;

  /**
   * @param {Connection} connection
   * @param {Source} source
   * @param {ViewOptions} options
   */
  static async open(connection, { kind, name }, options) {
    const view = await (kind === "watch"
      ? Watch.open(connection, name)
      : View.open(connection, name, options));
    try {
      return new Subject(view, await SceneCopy.open(connection, view.scene));
    } catch (error) {
      view.close();
      throw error;
    }
  }

  /**
   * @param {View | Watch} view
   * @param {SceneCopy} copy
   */
  constructor(view, copy) {
    super();
    this.view = view;
    this.copy = copy;
    this.space = new Space(copy.meta.up_axis);
    this.hasStepped = view.selections.size > 0;
    this.#put(copy.roots.values());
    copy.on("change", ({ changed, removed }) => {
      for (const key of removed) this.dots.remove(key);
      this.#put(changed);
      this.emit("change", undefined);
    });
    view.on("step", (step) => {
      this.hasStepped = true;
      for (const [key, selection] of step.changed) this.dots.select(key, selection);
      this.emit("step", step);
      this.emit("change", undefined);
    });
    view.on("lost", (error) => this.#setProblem(error));
    view.on("attached", () => this.#setProblem(undefined));
    if (view instanceof View) this.#placeCamera();
  }

  /** The view, if it is ours to steer. */
  get steered() {
    return this.view instanceof View ? this.view : undefined;
  }

  /** Whether the view is now of another scene, or the scene now lies another way. */
  get isOutdated() {
    const [was, now] = [this.space, new Space(this.copy.meta.up_axis)];
    return this.view.scene !== this.copy.scene || was.zUp !== now.zUp;
  }

  /** Call it after changing `camera`. */
  sendCamera() {
    if (this.camera) this.steered?.setCamera(this.camera.toWire(this.space));
    this.emit("change", undefined);
  }

  close() {
    this.view.close();
    this.copy.close();
  }

  /** @param {Iterable<Root>} roots */
  #put(roots) {
    for (const root of roots) {
      const key = keyOf(root);
      this.dots.put(key, this.space.locate(root), this.view.selections.get(key));
    }
  }

  /** In the middle of the scene, level with a typical root. */
  #placeCamera() {
    const { centre, width, height } = this.dots.bounds();
    const heights = Float64Array.from(
      this.copy.roots.values(),
      (it) => this.space.locate(it).height,
    );
    const median = heights.sort()[heights.length >> 1] ?? 0;
    this.camera = new MapCamera({ ...centre, height: median }, Math.max(width, height));
    this.sendCamera();
  }

  /** @param {LoddError | undefined} problem */
  #setProblem(problem) {
    this.problem = problem;
    this.emit("change", undefined);
  }
}
