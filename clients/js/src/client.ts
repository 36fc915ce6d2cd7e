import { inBatches } from "./batches.js";
import { Connection, IGNORE } from "./core/connection.js";
import type { ConnectionOptions } from "./core/connection.js";
import { Descriptions } from "./core/descriptions.js";
import type { LoddError } from "./core/error.js";
import type { Reply } from "./core/link.js";
import { SceneCopy } from "./core/scene-copy.js";
import { spendingOf } from "./core/selections.js";
import type { Spending } from "./core/selections.js";
import { View } from "./core/view.js";
import type { Opening } from "./core/view.js";
import { Watch } from "./core/watch.js";
import { OwnedRoots } from "./owned.js";
import type * as wire from "./protocol.js";
import { ResentEdits } from "./resent.js";

/** A daemon's WebSocket, or those of several that have the same scenes. */
export type Urls = string | readonly string[];

type Numbers = readonly number[] | Float32Array | Float64Array;

/** Three numbers for each root, or sixteen. */
export type Placement = { positions: Numbers } | { transforms: Numbers };

export interface Evaluation {
  selections: Map<wire.Key, wire.Selection>;
  budget?: Spending;
  /** With a budget or `report_cost`. */
  cost?: number;
  /** These three are empty without `describe`. */
  roots: Map<wire.Key, wire.FilledRoot>;
  assets: Map<string, wire.Asset>;
  heuristics: Map<string, wire.Heuristic>;
}

/**
 * A connection to lodd. Its views, copies and owned roots outlive any number of disconnections; its
 * other calls fail with `disconnected` during one. `call` reaches the methods that have no
 * shorthand here.
 */
export class Client extends Connection {
  readonly #owned = new Map<string, OwnedRoots>();
  readonly #resent?: ResentEdits;

  constructor(urls: Urls, options?: ConnectionOptions) {
    super(urls, options);
    // The first to listen, so that the application's calls find the roots on their way.
    this.on("state", () => this.#owned.forEach((roots) => roots.restore()));
    if (options?.retry) this.#resent = new ResentEdits(this, options.retry);
  }

  /** Resolves once connected. It rejects once each address has failed and `retry` has passed. */
  static connect(urls: Urls, options?: ConnectionOptions): Promise<Client> {
    return new Promise((resolve, reject) => {
      const client = new Client(urls, options);
      const deadline = performance.now() + (options?.retry ?? 0);
      const settle = ({ problem, url }: Client) => {
        for (const stop of stops) stop();
        if (!problem) return resolve(client);
        problem.message = `cannot connect to ${url}: ${problem.message}`;
        reject(problem);
        client.close();
      };
      const stops = [
        client.on("state", (state) => state !== "disconnected" && settle(client)),
        client.on("unreachable", () => performance.now() >= deadline && settle(client)),
      ];
    });
  }

  openView(scene: string, options?: wire.ViewOptions & Opening): Promise<View> {
    return View.open(this, scene, options);
  }

  /** Receives the selections of the view that has this name, and its camera if asked. */
  watch(name: string, options?: wire.WatchOptions): Promise<Watch> {
    return Watch.open(this, name, options);
  }

  /** Keeps a live copy of a scene's roots. */
  follow(scene: string, options?: { moves?: boolean }): Promise<SceneCopy> {
    return SceneCopy.open(this, scene, options);
  }

  /** What a camera would select, with no state touched. */
  async evaluate(
    scene: string,
    camera: wire.Camera,
    options?: wire.ViewOptions,
  ): Promise<Evaluation> {
    const result = await this.call("scene.evaluate", { ...options, scene, camera });
    const described = new Descriptions();
    described.apply([result]);
    return {
      ...described,
      selections: new Map(result.roots.map((key, at) => [key, result.lods[at]])),
      budget: spendingOf(result),
      cost: result.cost,
    };
  }

  /**
   * Applies one edit, whole or not at all, and creates the scene if need be. Roots that are `owned`
   * are registered again after a reconnect. With `retry`, any other edit outlasts a disconnection.
   */
  register(scene: string, edit: wire.Edit): Promise<wire.Registered> {
    if (edit.owned && !this.#owned.has(scene)) {
      const failed = (error: LoddError) => {
        if (!this.emit("unrestored", { scene, error })) console.error(error);
      };
      this.#owned.set(scene, new OwnedRoots(this, scene, failed));
    }
    const params = { ...edit, scene };
    const resent = this.hello?.edit_id_ms && edit.keep !== "connection" ? this.#resent : undefined;
    return (
      this.#owned.get(scene)?.register(edit) ??
      resent?.register(params) ??
      this.call("scene.register", params)
    );
  }

  /** Puts a scene of any size in place of what has its name. Nobody sees half of it. */
  async publish(
    scene: string,
    { meta, heuristics, assets, roots, overrides, ...rest }: wire.SceneDocument,
    { keep }: { keep?: wire.Keep } = {},
  ): Promise<wire.Registered> {
    const stage = `${scene}~${uniqueName()}`;
    const send = (edit: wire.Edit) => this.register(stage, { ...edit, keep: "connection" });
    try {
      // Any other key is a slip, for the daemon to name.
      await send({ ...rest, meta, $schema: undefined } as wire.Edit);
      for (const [section, named] of Object.entries({ heuristics, assets, overrides })) {
        await inBatches(Object.entries(named ?? {}), (batch) =>
          send({ [section]: Object.fromEntries(batch) }),
        );
      }
      await inBatches(roots ?? [], (batch, first) => send({ roots: batch, first_root: first }));
      return await this.call("scene.replace", { scene, from: stage, keep });
    } catch (error) {
      this.request("scene.drop", { scene: stage }, IGNORE);
      throw error;
    }
  }

  /** Moves roots, and keeps their hysteresis. Typed arrays go as they are. */
  move(
    scene: string,
    roots: readonly wire.Key[] | Uint32Array,
    placement: Placement,
  ): Promise<wire.Moved> {
    const [column, places] =
      "positions" in placement
        ? (["positions", doubles(placement.positions)] as const)
        : (["transforms", doubles(placement.transforms)] as const);
    const owned = this.#owned.get(scene);
    if (owned) return owned.move([...roots], column, places.slice());
    return this.call("scene.move", { scene, roots, [column]: places });
  }

  override request<Name extends keyof wire.Methods>(
    method: Name,
    params: wire.Methods[Name]["params"],
    reply: Reply<wire.Methods[Name]["result"]>,
  ): void {
    if (method !== "scene.drop" && method !== "scene.replace") {
      return super.request(method, params, reply);
    }
    // The scene's owned roots end with it.
    const resolve: typeof reply.resolve = (result) => {
      const { scene, from = scene } = params as { scene: string; from?: string };
      for (const name of [scene, from]) {
        this.#owned.get(name)?.clear();
        this.#owned.delete(name);
      }
      reply.resolve(result);
    };
    super.request(method, params, { resolve, reject: (error) => reply.reject(error) });
  }
}

export function uniqueName(): string {
  return Math.random().toString(36).slice(2);
}

function doubles(numbers: Numbers): Float64Array {
  return numbers instanceof Float64Array ? numbers : Float64Array.from(numbers);
}
