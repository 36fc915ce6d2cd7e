import type { Camera as ThreeCamera, Group, Intersection, Object3D } from "three";
import type { Client } from "../../client.js";
import { Emitter } from "../../core/emitter.js";
import { LoddError } from "../../core/error.js";
import type { Step } from "../../core/selections.js";
import type { View } from "../../core/view.js";
import type { CameraExtras, FilledRoot, ViewOptions } from "../../protocol.js";
import { Ahead, Course, shifted } from "./ahead.js";
import { Content } from "./content.js";
import type { LoadModels } from "./content.js";
import { Drawing } from "./drawing.js";
import { Files } from "./files.js";
import { gltfLoading } from "./gltf.js";
import type { GltfLoader } from "./gltf.js";
import { Levels } from "./levels.js";
import { Pacer } from "./pacer.js";
import { Pieces } from "./pieces.js";
import { heuristicsOf, Tree } from "./tree.js";
import { Viewer } from "./viewer.js";

interface Settings {
  /** In place of the scene's `meta.base_uri`. */
  baseUri?: string;
  /** Your own `GLTFLoader`, such as one that has a Draco decoder. */
  gltf?: GltfLoader;
  /** For each `fetch` of a glTF file, such as `headers`. */
  fetchOptions?: RequestInit;
  /** Loads any kind of file, in place of glTF. The streamer disposes of what it gives. */
  load?: (url: string, signal: AbortSignal) => Promise<Object3D>;
  /** How many files load at once. */
  concurrency?: number;
  /** Bytes of geometry and textures, above which files are evicted and none is prefetched. */
  memory?: number;
  /** Milliseconds that a change of level takes. */
  fade?: number;
  /** Milliseconds ahead of a moving camera to prefetch. 0 opens no second view. */
  lookAhead?: number;
  /** The least milliseconds between cameras, while no root moves. */
  cameraInterval?: number;
  /** The clock, in milliseconds. */
  now?: () => number;
}

export interface StreamerOptions
  extends Settings, Omit<ViewOptions, "describe" | "blend" | "blend_steps"> {
  /** The view's name, for others to watch. */
  name?: string;
}

export interface StreamerEvents {
  /** There is more to do: a page that draws on demand calls `update`, and renders. */
  change: undefined;
  /** A file did not load, and will be tried again; or the scene cannot be drawn as it is. */
  error: Error;
}

export interface StreamerStats {
  /** That the view reports. */
  roots: number;
  /** Models on the scene graph, counting each instance. */
  drawn: number;
  /** Roots in view that wait for a file. */
  waiting: number;
  /** Files on their way. */
  loading: number;
  /** Of the files that are loaded. */
  bytes: number;
}

const DEFAULTS = {
  concurrency: 8,
  memory: 256 * 2 ** 20,
  fade: 0,
  lookAhead: 1000,
  cameraInterval: 60,
};

/** The view ahead needs no moves, so it takes them seldom. */
const SELDOM = [1000];

/** Draws a published scene: it loads what the daemon selects, and leaves no hole meanwhile. */
export class Streamer extends Emitter<StreamerEvents> {
  readonly view: View;
  readonly #client: Client;
  readonly #now: () => number;
  readonly #baseUri?: string;
  readonly #files: Files;
  readonly #drawing: Drawing;
  readonly #pieces: Pieces;
  readonly #tree: Tree;
  readonly #ahead: Ahead;
  readonly #course?: Course;
  readonly #pacer: Pacer;
  readonly #viewer = new Viewer();
  #levels!: Levels;
  #viewAhead?: Promise<View | undefined>;
  #timer?: ReturnType<typeof setTimeout>;
  #waiting = 0;
  #state: "opened" | "stepped" | "drawn" | "closed" = "opened";
  #hasWarned = false;
  #isDrawnOnDemand = false;

  static async open(client: Client, scene: string, options: StreamerOptions = {}) {
    const { baseUri, gltf, fetchOptions, load, now = () => performance.now(), ...rest } = options;
    const numbers = { ...DEFAULTS };
    for (const name of Object.keys(DEFAULTS) as (keyof typeof DEFAULTS)[]) {
      numbers[name] = checked(name, rest[name] ?? DEFAULTS[name]);
      delete rest[name];
    }
    if ((rest as ViewOptions).blend) {
      throw new LoddError("bad_request", "blend: a streamer fades over time; give `fade` instead");
    }
    const loadModels = load
      ? async (url: string, signal: AbortSignal) => ({ whole: await load(url, signal) })
      : gltfLoading(gltf, fetchOptions);
    // Without culling, the view already has what a turn of the camera will show.
    const view = await client.openView(scene, { cull: false, ...rest, describe: true });
    return new Streamer(client, view, loadModels, { ...numbers, baseUri, now });
  }

  private constructor(
    client: Client,
    view: View,
    loadModels: LoadModels,
    settings: typeof DEFAULTS & { baseUri?: string; now: () => number },
  ) {
    super();
    const { baseUri, now, concurrency, memory, fade, lookAhead, cameraInterval } = settings;
    const load = async (url: string, signal: AbortSignal) =>
      new Content(await loadModels(url, signal));
    this.#pacer = new Pacer(cameraInterval);
    this.view = view;
    this.#client = client;
    this.#now = now;
    this.#baseUri = baseUri;
    const done = (error?: Error) => {
      if (error) this.#complain(error);
      this.emit("change", undefined);
    };
    this.#files = new Files({ load, now, done, concurrency, memory });
    this.#drawing = new Drawing(fade > 0, (error) => this.#complain(error));
    this.#pieces = new Pieces(this.#drawing, this.#files, fade);
    this.#tree = new Tree(view, this.#files, this.#pieces);
    this.#ahead = new Ahead(this.#files);
    this.#course = lookAhead > 0 ? new Course(lookAhead) : undefined;
    this.#adoptMeta();
    view.on("step", (step) => this.#take(step));
  }

  /** Add this to your scene. It may be moved, turned and scaled. */
  get object(): Group {
    return this.#drawing.object;
  }

  /** Whether the last `update` left all that is in view at its selected level, with no fade. */
  get complete(): boolean {
    return this.#state === "drawn" && this.#waiting === 0 && !this.#pieces.areFading;
  }

  get stats(): StreamerStats {
    const { loading, bytes } = this.#files;
    const drawn = this.#pieces.count;
    return { roots: this.view.roots.size, drawn, waiting: this.#waiting, loading, bytes };
  }

  /** Call it before each render. `height` is the viewport's, in pixels. */
  update(
    camera: ThreeCamera,
    { height, ...extras }: CameraExtras & { height?: number } = {},
  ): void {
    if (this.#state === "closed") return;
    const now = this.#now();
    this.#send(this.#viewer.follow(camera, this.object, height, now), extras, now);

    this.#pieces.advance(now);
    this.#files.clearQueue();
    this.#waiting = this.#tree.update(this.#viewer);
    this.#ahead.ask();
    this.#files.pump();
    if (this.#state === "stepped") this.#state = "drawn";

    if (!this.#isDrawnOnDemand) return;
    clearTimeout(this.#timer);
    const due = this.#pieces.areFading
      ? now
      : Math.min(this.#files.nextRetry, this.#pacer.dueAt, this.#viewer.restsAt);
    if (due < Infinity) this.#timer = setTimeout(() => this.emit("change", undefined), due - now);
  }

  override on<Name extends keyof StreamerEvents>(
    name: Name,
    listener: (value: StreamerEvents[Name]) => void,
  ): () => void {
    this.#isDrawnOnDemand ||= name === "change";
    return super.on(name, listener);
  }

  /** The root that a `Raycaster` has hit. */
  rootAt(hit: Intersection): FilledRoot | undefined {
    return this.#drawing.rootAt(hit);
  }

  /** Closes its views, cancels its loads, and disposes of all that it loaded. */
  close(): void {
    this.#state = "closed";
    clearTimeout(this.#timer);
    this.view.close();
    void this.#viewAhead?.then((view) => view?.close());
    this.#drawing.close();
    this.#files.close();
  }

  #send(hasMoved: boolean, extras: CameraExtras, now: number): void {
    const camera = () => ({ ...this.#viewer.camera, ...extras });
    if (this.#pacer.isDue(hasMoved, extras, now) || this.view.options.lockstep) {
      this.view.setCamera(camera());
    }
    const offset = this.#course?.predict(this.#viewer.position, now, extras.cut);
    if (!offset) return;
    const ahead = shifted(camera(), offset);
    void (this.#viewAhead ??= this.#openAhead()).then((view) => view?.setCamera(ahead));
  }

  async #openAhead(): Promise<View | undefined> {
    const options = { ...this.view.options, cull: true, move_every: SELDOM };
    try {
      const view = await this.#client.openView(this.view.scene, options);
      view.on("step", ({ changed, edited }) => {
        if (this.#state === "closed") return;
        this.#ahead.take([...changed.keys(), ...edited], view, this.#levels);
        this.emit("change", undefined);
      });
      return view;
    } catch (cause) {
      const message = `cannot open a view to prefetch with: ${(cause as Error).message}`;
      if (this.#state !== "closed") this.#complain(new Error(message, { cause }));
      return undefined;
    }
  }

  #take({ changed, added, edited, moved, meta }: Step): void {
    if (meta) this.#adoptMeta();
    if (moved.length > 0) this.#pacer.rootsMoved(this.#now());
    // URIs and places depend on `meta`.
    this.#tree.describe(meta ? this.view.roots.keys() : [...added, ...edited], this.#levels);
    this.#tree.move(moved);
    this.#tree.select(changed.keys());
    if (this.view.options.sparse && !this.#hasWarned) this.#checkSparse(added);
    this.#state = "stepped";
    this.emit("change", undefined);
  }

  #adoptMeta(): void {
    this.#levels = new Levels(this.view.meta, this.#baseUri);
    this.#drawing.setMeta(this.view.meta);
  }

  #checkSparse(added: Step["added"]): void {
    for (const key of added) {
      const root = this.view.roots.get(key)!;
      if (!this.#tree.isTopLevel(key) || !this.#levels.of(root).at(-1)?.sources.length) continue;
      const heuristics = heuristicsOf(root, this.view) as { vanish?: boolean; outside?: string }[];
      if (heuristics.some(({ vanish, outside }) => vanish || outside === "none")) continue;
      this.#hasWarned = true;
      const problem =
        "cannot vanish, so a sparse view leaves out its last item; open without `sparse`";
      return this.#complain(new Error(`${root.path} ${problem}`));
    }
  }

  #complain(error: Error): void {
    if (!this.emit("error", error)) console.error(error);
  }
}

function checked(name: keyof typeof DEFAULTS, value: number): number {
  const least = name === "concurrency" ? 1 : 0;
  const most = name === "concurrency" || name === "memory" ? Infinity : 60_000;
  if (typeof value === "number" && value >= least && value <= most) return value;
  const range = most === Infinity ? `${least} or more` : `from ${least} to ${most}`;
  throw new LoddError("bad_request", `${name}: must be a number, ${range}`);
}
