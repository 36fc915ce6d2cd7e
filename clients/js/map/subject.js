import { keyOf } from "../src/core/descriptions.js";
import { Emitter } from "../src/core/emitter.js";
import { SceneCopy } from "../src/core/scene-copy.js";
import { View } from "../src/core/view.js";
import { Watch } from "../src/core/watch.js";
import { Dots } from "./dots.js";
import { MapEye } from "./eyes.js";
import { urisOf } from "./facts.js";
import { boundsOf, centralCamera, differ, isNear } from "./layout.js";
import { readPages, readRoot, readSample, SAMPLE_SIZE } from "./reading.js";
import { countItems } from "./rings.js";
import { Space } from "./space.js";
import { volumeOf } from "./volumes.js";

/** @import { Connection } from "../src/core/connection.js" */
/** @import { LoddError } from "../src/core/error.js" */
/** @import { Step } from "../src/core/selections.js" */
/** @import { Key, Root, SceneSummary, Selection, ViewOptions } from "../src/protocol.js" */
/** @import { MapCamera } from "./camera.js" */
/** @import { Sample } from "./reading.js" */
/** @import { CameraFields } from "./settings.js" */

/** @typedef {{ kind: "scene" | "watch", name: string, scene?: string }} Source */

/**
 * @typedef {object} SubjectEvents
 * @property {Step} step
 * @property {undefined} roots some have come or gone
 * @property {undefined} layout the scene now lies elsewhere, or another way
 * @property {undefined} change anything at all has changed
 */

/** A larger scene gets a sparse view, unless the visitor says otherwise. */
const MOST_DENSE_ROOTS = 200_000;
/** Volumes are drawn for a view that reports no more than this. */
const MOST_VOLUMES = 5000;

/**
 * What the map shows: a view, ours or another client's, and the roots that it reports.
 * @extends {Emitter<SubjectEvents>}
 */
export class Subject extends Emitter {
  #connection;
  #scene;
  #options;
  /** @type {Pick<SceneSummary, "roots" | "revision">} */
  #summary;
  /** @type {Sample} */
  #sample;
  /**
   * All of a small scene's roots, up to a second old, so that the unreported ones have dots too.
   * @type {Map<Key, Root>}
   */
  #few = new Map();
  /**
   * The roots of a watched view whose owner did not ask for them to be described.
   * @type {SceneCopy | undefined}
   */
  #copy;
  /** @type {Promise<void> | undefined} */
  #copying;
  #isClosed = false;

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
   * @param {Partial<CameraFields>} [camera]
   */
  static async open(connection, { kind, name, scene }, options, camera) {
    const view = await (kind === "watch"
      ? Watch.open(connection, name, { scene, cameras: true })
      : View.open(connection, name, { ...options, describe: true }));
    try {
      const [scenes, sample] = await Promise.all([
        connection.call("scene.list", {}),
        readSample(connection, view.scene),
      ]);
      const subject = new Subject(connection, view, options, scenes, sample);
      await subject.#copyUndescribed();
      await subject.set(options);
      await subject.#layOut(camera);
      return subject;
    } catch (error) {
      view.close();
      throw error;
    }
  }

  /**
   * @private
   * @param {Connection} connection
   * @param {View | Watch} view
   * @param {ViewOptions} options
   * @param {SceneSummary[]} scenes
   * @param {Sample} sample
   */
  constructor(connection, view, options, scenes, sample) {
    super();
    this.view = view;
    this.#connection = connection;
    this.#scene = view.scene;
    this.#options = options;
    this.#summary = this.#summaryIn(scenes);
    this.#sample = sample;
    this.space = new Space(view.meta);
    this.hasStepped = view.selections.size > 0;
    this.#draw(this.roots.keys());
    this.#takeFew(sample);
    view.on("step", (step) => this.#take(step));
    view.on("camera", () => this.emit("change", undefined));
    view.on("lost", (error) => this.#setProblem(error));
    view.on("attached", () => this.#setProblem(undefined));
  }

  /** Those that the view reports. */
  get roots() {
    return (this.#copy ?? this.view).roots;
  }

  /** How many roots the scene had when it was last listed. */
  get rootCount() {
    return this.#summary.roots;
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
    return this.view.scene !== this.#scene;
  }

  /** Of all that has a dot, or else of the scene's first roots. */
  get bounds() {
    const roots = this.dots.keys.flatMap((key) => this.rootAt(key) ?? []);
    const heuristics = new Map([...this.#sample.heuristics, ...this.view.heuristics]);
    return boundsOf(roots.length > 0 ? { roots, heuristics } : this.#sample, this.space);
  }

  /** @param {Key} key of a dot */
  rootAt(key) {
    return this.roots.get(key) ?? this.#few.get(key);
  }

  /** The outlines of the roots whose selections have something to load. */
  *volumes() {
    for (const [key, root] of this.roots.size <= MOST_VOLUMES ? this.roots : []) {
      if (!root.uris || urisOf(root, this.view.selections.get(key) ?? null).length === 0) continue;
      const outline = volumeOf(root, this.view.heuristics, this.space);
      if (outline.length > 0) yield { key, outline };
    }
  }

  /** @param {Key} key of any root in the scene */
  readRoot(key) {
    return readRoot(this.#connection, this.#scene, key);
  }

  readPages() {
    return readPages(this.#connection, this.#scene);
  }

  /**
   * The next root with a dot, in the order of paths, or the one before. It goes round at the ends.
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
    for (const root of [...this.roots.values(), ...this.#few.values()]) {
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

  /** @param {ViewOptions} options without `sparse`, that goes by the scene's size */
  async set(options) {
    await this.steered?.set({ ...options, sparse: this.#isSparse(options) });
    this.#options = options;
    this.emit("change", undefined);
  }

  /** @param {SceneSummary[]} scenes a fresh list */
  takeList(scenes) {
    const before = this.#summary;
    const { roots, revision } = (this.#summary = this.#summaryIn(scenes));
    const sparse = this.#isSparse(this.#options);
    // Each of these fails only if the view or the link has gone.
    if (sparse !== this.steered?.options.sparse) this.steered?.set({ sparse }).catch(() => {});
    if (roots > 0 && this.#sample.roots.length === 0) this.#review().catch(() => {});
    if (roots !== before.roots) this.emit("roots", undefined);
    if (revision === before.revision) return;
    if (roots > 0 && roots <= SAMPLE_SIZE) this.#readFew().catch(() => {});
    else this.#takeFew();
    this.emit("change", undefined);
  }

  close() {
    this.#isClosed = true;
    this.view.close();
    this.#copy?.close();
  }

  /** @param {SceneSummary[]} scenes */
  #summaryIn(scenes) {
    return scenes.find(({ scene }) => scene === this.#scene) ?? { roots: 0, revision: 0 };
  }

  /** @param {ViewOptions} options */
  #isSparse({ sparse }) {
    return sparse ?? this.rootCount > MOST_DENSE_ROOTS;
  }

  /** @param {Step} step */
  #take(step) {
    const { changed, added, moved, edited, removed, reset, meta } = step;
    // A failure here and below is that of the view or the link, which the next snapshot mends.
    if (meta || (reset && this.hasStepped)) this.#review().catch(() => {});
    this.hasStepped = true;
    for (const keys of [changed.keys(), moved, edited]) this.#draw(keys);
    // Those that came with a selection are drawn already.
    if (reset) this.#draw([...added, ...removed].filter((key) => !changed.has(key)));
    this.#copy?.update(changed.keys());
    this.#copyUndescribed().catch(() => {});
    this.emit("step", step);
    if (added.length + removed.length > 0 || reset) this.emit("roots", undefined);
    this.emit("change", undefined);
  }

  /** A watcher gets descriptions only if the owner does. */
  async #copyUndescribed() {
    if (this.#copy || this.view.roots.size > 0 || this.view.selections.size === 0) return;
    this.#copying ??= this.#openCopy().finally(() => (this.#copying = undefined));
    await this.#copying;
  }

  async #openCopy() {
    const only = this.view.selections;
    const copy = await SceneCopy.open(this.#connection, this.#scene, { only });
    if (this.#isClosed) return copy.close();
    this.#copy = copy;
    copy.update(only.keys());
    copy.on("change", ({ changed, removed }) => {
      this.#draw([...changed.map(keyOf), ...removed]);
      this.emit("roots", undefined);
      this.emit("change", undefined);
    });
  }

  /** @param {Iterable<Key>} keys whose dots are to be as the view now has them */
  #draw(keys) {
    const { dots, space } = this;
    for (const key of keys) {
      const [root, selection] = [this.rootAt(key), this.view.selections.get(key)];
      if (root) dots.put(key, space.locate(root), withoutFade(root, selection));
      else dots.remove(key);
    }
  }

  async #readFew() {
    this.#takeFew(await readSample(this.#connection, this.#scene));
  }

  /** @param {Sample} [sample] */
  #takeFew(sample) {
    const before = this.#few;
    this.#few = new Map(sample?.isWhole ? sample.roots.map((root) => [keyOf(root), root]) : []);
    this.#draw([...before.keys(), ...this.#few.keys()]);
    this.emit("change", undefined);
  }

  /** Lays the scene out anew if it has become another. */
  async #review() {
    const sample = await readSample(this.#connection, this.#scene);
    if (sample.roots.length === 0) return;
    const [before, space] = [this.#sample, new Space(this.view.meta)];
    const hasTurned = !space.equals(this.space);
    this.#sample = sample;
    this.space = space;
    this.#takeFew(sample);
    if (hasTurned) this.#draw(this.roots.keys());
    const bounds = boundsOf(sample, space);
    if (!hasTurned && before.roots.length > 0 && !differ(bounds, boundsOf(before, space))) return;
    const { camera } = this;
    const stays = camera && !hasTurned && isNear(camera.point, bounds);
    const { fov = 60, bias = 1 } = camera?.fields ?? {};
    await this.#layOut(stays ? camera.fields : { fov, bias });
  }

  /** @param {Partial<CameraFields>} [kept] */
  async #layOut(kept = {}) {
    const { steered, space } = this;
    if (steered) {
      const { isWhole } = this.#sample;
      this.camera = centralCamera(this.#sample, space, !isWhole);
      this.camera.set(kept);
      // What the view reports says more of a large scene than its sample does.
      if (!isWhole) await steered.step(this.camera.toWire());
      if (!isWhole && !steered.options.sparse) {
        const reported = { roots: [...this.roots.values()], heuristics: steered.heuristics };
        this.camera = centralCamera(reported, space, false);
      }
      this.steer(kept);
    }
    this.emit("layout", undefined);
  }

  /** @param {LoddError | undefined} problem */
  #setProblem(problem) {
    this.problem = problem;
    this.emit("change", undefined);
  }
}

/**
 * A root that fades out blends with no next item, so it takes the nearer of the two.
 * @param {Root} root
 * @param {Selection | undefined} selection
 */
function withoutFade(root, selection) {
  const last = countItems(root) - 1;
  if (typeof selection !== "number" || selection <= last) return selection;
  return selection - last < 0.5 ? last : "none";
}
