import { Emitter } from "../src/core/emitter.js";
import { keyOf } from "../src/core/descriptions.js";
import { SceneCopy } from "../src/core/scene-copy.js";
import { View } from "../src/core/view.js";
import { Watch } from "../src/core/watch.js";
import { MapCamera } from "./camera.js";
import { Dots } from "./dots.js";
import { MapEye } from "./eyes.js";
import { Space } from "./space.js";

/** @import { Connection } from "../src/core/connection.js" */
/** @import { LoddError } from "../src/core/error.js" */
/** @import { Change } from "../src/core/scene-copy.js" */
/** @import { Step } from "../src/core/selections.js" */
/** @import { Root, ViewOptions } from "../src/protocol.js" */
/** @import { Box } from "./dots.js" */
/** @import { CameraFields } from "./settings.js" */

/** @typedef {{ kind: "scene" | "watch", name: string, scene?: string }} Source */

/**
 * @typedef {object} SubjectEvents
 * @property {Step} step
 * @property {Change} roots the scene was edited
 * @property {undefined} layout it now lies elsewhere, or another way
 * @property {undefined} change anything at all has changed
 */

/** A scene that is published again with its edges moved by less than this share lies as it did. */
const LAYOUT_SLACK = 0.1;

/**
 * What the map shows: a scene's roots, and a view of them, ours or another client's.
 * @extends {Emitter<SubjectEvents>}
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
   * Where the roots lay when they were last laid out.
   * @type {Box}
   */
  #bounds;

  /**
   * @param {Connection} connection
   * @param {Source} source
   * @param {ViewOptions} options
   */
  static async open(connection, { kind, name, scene }, options) {
    const view = await (kind === "watch"
      ? Watch.open(connection, name, { scene, cameras: true })
      : View.open(connection, name, options));
    try {
      return new Subject(view, await SceneCopy.open(connection, view.scene));
    } catch (error) {
      view.close();
      throw error;
    }
  }

  /**
   * A view of our own shows nothing until it is steered.
   * @param {View | Watch} view
   * @param {SceneCopy} copy
   */
  constructor(view, copy) {
    super();
    this.view = view;
    this.copy = copy;
    this.space = new Space(copy.meta);
    this.hasStepped = view.selections.size > 0;
    this.#put(copy.roots.values());
    this.#bounds = this.dots.bounds();
    if (this.steered) this.camera = this.#centralCamera();
    copy.on("change", (change) => this.#edit(change));
    view.on("step", (step) => {
      this.hasStepped = true;
      for (const [key, selection] of step.changed) this.dots.select(key, selection);
      this.emit("step", step);
      this.emit("change", undefined);
    });
    view.on("camera", () => this.emit("change", undefined));
    view.on("lost", (error) => this.#setProblem(error));
    view.on("attached", () => this.#setProblem(undefined));
  }

  /** The view, if it is ours to steer. */
  get steered() {
    return this.view instanceof View ? this.view : undefined;
  }

  get eyes() {
    return MapEye.allOf(this.camera?.toWire() ?? this.view.camera, this.space);
  }

  /** Whether a watched view's owner has lost its connection. */
  get isAbandoned() {
    return this.view instanceof Watch && !this.view.ownerConnected;
  }

  /** Whether the watched name is now that of a view of another scene. */
  get isOutdated() {
    return this.view.scene !== this.copy.scene;
  }

  /** @param {string} path */
  rootAt(path) {
    for (const root of this.copy.roots.values()) if (root.path === path) return root;
    return undefined;
  }

  /**
   * The next root in the order of paths, or the one before. It goes round at the ends.
   * @param {Root | undefined} from
   * @param {1 | -1} way
   * @returns {Root | undefined}
   */
  rootAfter(from, way) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    /** @type {(a: Root, b: Root) => boolean} */
    const precedes = ({ path: a }, { path: b }) =>
      a !== b && way * (compare(a, b) || (a < b ? -1 : 1)) < 0;
    let next;
    for (const root of this.copy.roots.values()) {
      if ((!next || precedes(root, next)) && (!from || precedes(from, root))) next = root;
    }
    return next ?? (from && this.rootAfter(undefined, way));
  }

  /**
   * Sends `camera`, with any of these changes.
   * @param {Partial<CameraFields>} [fields]
   */
  steer(fields = {}) {
    if (!this.camera) return;
    this.camera.set(fields);
    this.steered?.setCamera(this.camera.toWire());
    this.emit("change", undefined);
  }

  /** @param {ViewOptions} options */
  async set(options) {
    await this.steered?.set(options);
    this.emit("change", undefined);
  }

  close() {
    this.view.close();
    this.copy.close();
  }

  /** @param {Change} change */
  #edit(change) {
    const wasEmpty = this.dots.keys.length === 0;
    for (const key of change.removed) this.dots.remove(key);
    const isEmpty = this.copy.roots.size === 0;
    const space = new Space(this.copy.meta);
    const hasTurned = !isEmpty && !space.equals(this.space);
    if (hasTurned) this.space = space;
    this.#put(hasTurned ? this.copy.roots.values() : change.changed);

    if (!isEmpty && (hasTurned || wasEmpty || change.reset)) {
      const bounds = this.dots.bounds();
      if (hasTurned || differ(bounds, this.#bounds)) this.#layOut(bounds, hasTurned);
    }
    this.emit("roots", change);
    this.emit("change", undefined);
  }

  /**
   * @param {Box} bounds
   * @param {boolean} hasTurned
   */
  #layOut(bounds, hasTurned) {
    this.#bounds = bounds;
    if (this.camera) {
      const { fields, point } = this.camera;
      const { fov, bias } = fields;
      const away = Math.hypot(point.east - bounds.centre.east, point.north - bounds.centre.north);
      const stays = !hasTurned && away <= Math.hypot(bounds.width, bounds.height) / 2;
      this.camera = this.#centralCamera();
      this.steer(stays ? fields : { fov, bias });
    }
    this.emit("layout", undefined);
  }

  /** @param {Iterable<Root>} roots */
  #put(roots) {
    for (const root of roots) {
      const key = keyOf(root);
      this.dots.put(key, this.space.locate(root), this.view.selections.get(key));
    }
  }

  /** In the middle of the scene, level with a typical root. */
  #centralCamera() {
    const { centre, width, height } = this.#bounds;
    const heights = Float64Array.from(
      this.copy.roots.values(),
      (it) => this.space.locate(it).height,
    );
    const size = Math.max(width, height);
    const camera = new MapCamera(this.space, size);
    camera.moveTo({ ...centre, height: heights.sort()[heights.length >> 1] ?? 0 }, size / 1000);
    return camera;
  }

  /** @param {LoddError | undefined} problem */
  #setProblem(problem) {
    this.problem = problem;
    this.emit("change", undefined);
  }
}

/** @type {(a: Box, b: Box) => boolean} */
function differ(a, b) {
  const shift = Math.hypot(a.centre.east - b.centre.east, a.centre.north - b.centre.north);
  const growth = Math.hypot(a.width - b.width, a.height - b.height) / 2;
  return shift + growth > LAYOUT_SLACK * Math.max(a.width, a.height);
}
