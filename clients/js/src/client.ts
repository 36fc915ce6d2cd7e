import { Connection, IGNORE } from "./core/connection.js";
import type { ConnectionOptions } from "./core/connection.js";
import { Descriptions } from "./core/descriptions.js";
import type { LoddError } from "./core/error.js";
import { SceneCopy } from "./core/scene-copy.js";
import { spendingOf } from "./core/selections.js";
import type { Spending } from "./core/selections.js";
import { View } from "./core/view.js";
import type { Opening } from "./core/view.js";
import { Watch } from "./core/watch.js";
import type * as wire from "./protocol.js";

/** Large enough to be quick, and small enough that no edit holds up the daemon's other clients. */
export const ROOTS_PER_EDIT = 2000;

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
 * A connection to lodd. Its views and copies outlive any number of disconnections; its other calls
 * fail with `disconnected` during one. `call` reaches the methods that have no shorthand here.
 */
export class Client extends Connection {
  /** Resolves once connected. If this first attempt fails it rejects, and tries no more. */
  static connect(url: string, options?: ConnectionOptions): Promise<Client> {
    return new Promise((resolve, reject) => {
      const client = new Client(url, options);
      const stop = client.on("state", () => {
        stop();
        if (!client.problem) return resolve(client);
        client.problem.message = `cannot connect to ${url}: ${client.problem.message}`;
        reject(client.problem);
        client.close();
      });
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

  /** Applies one edit, whole or not at all, and creates the scene if need be. */
  register(scene: string, edit: wire.Edit): Promise<wire.Registered> {
    return this.call("scene.register", { ...edit, scene });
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
    const column =
      "positions" in placement
        ? { positions: doubles(placement.positions) }
        : { transforms: doubles(placement.transforms) };
    return this.call("scene.move", { scene, roots, ...column });
  }
}

/** Sends a list in order. A batch that passes a limit, such as a message's size, is halved. */
async function inBatches<Entry>(
  entries: readonly Entry[],
  send: (batch: Entry[], first: number) => Promise<unknown>,
): Promise<void> {
  let size = ROOTS_PER_EDIT;
  for (let first = 0; first < entries.length;) {
    const batch = entries.slice(first, first + size);
    try {
      await send(batch, first);
      first += batch.length;
    } catch (error) {
      if ((error as LoddError).code !== "limit" || batch.length === 1) throw error;
      size = batch.length >> 1;
    }
  }
}

export function uniqueName(): string {
  return Math.random().toString(36).slice(2);
}

function doubles(numbers: Numbers): Float64Array {
  return numbers instanceof Float64Array ? numbers : Float64Array.from(numbers);
}
