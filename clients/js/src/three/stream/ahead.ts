import type { Vector3 } from "three";
import type { Camera, Eye, Key } from "../../protocol.js";
import type { File, Files } from "./files.js";
import { selectedOf } from "./levels.js";
import type { Levels } from "./levels.js";
import { RANK } from "./tree.js";
import type { Described } from "./tree.js";

/** Speed is measured over this long, and the camera ahead moves as often. */
const PERIOD_MS = 250;

/** Predicts where a camera will be, if it keeps its speed. */
export class Course {
  readonly #lead: number;
  #last?: { position: Vector3; time: number };
  #wasMoving = false;

  /** `lead` is in milliseconds. */
  constructor(lead: number) {
    this.#lead = lead;
  }

  /** Gives the way to the camera ahead whenever a new one is due, and once more after stopping. */
  predict(position: Vector3, time: number, isCut = false): Vector3 | undefined {
    const last = isCut ? undefined : this.#last;
    if (last && time - last.time < PERIOD_MS) return undefined;
    this.#last = { position: position.clone(), time };
    if (!last) return undefined;
    const offset = last.position.sub(position).multiplyScalar(this.#lead / (last.time - time));
    const wasMoving = this.#wasMoving;
    this.#wasMoving = offset.lengthSq() > 0;
    return wasMoving || this.#wasMoving ? offset : undefined;
  }
}

export function shifted(camera: Camera, offset: Vector3): Camera {
  const shift = <Shifted extends Eye>(eye: Shifted): Shifted => {
    const [x, y, z] = eye.position;
    return { ...eye, position: [x + offset.x, y + offset.y, z + offset.z] };
  };
  return "cameras" in camera ? { ...camera, cameras: camera.cameras.map(shift) } : shift(camera);
}

/** Holds and queues the files that a second view selects. */
export class Ahead {
  readonly #files: Files;
  readonly #byKey = new Map<Key, File[]>();
  readonly #unloaded = new Set<File>();

  constructor(files: Files) {
    this.#files = files;
  }

  take(keys: Iterable<Key>, view: Described, levels: Levels): void {
    for (const key of keys) {
      const before = this.#byKey.get(key) ?? [];
      const root = view.roots.get(key);
      const selected = root ? selectedOf(levels.of(root), view.selections.get(key)!) : [];
      // The list is its own holder.
      const held: File[] = [];
      for (const { url } of selected.flatMap(({ sources }) => sources)) {
        held.push(this.#files.hold(url, held));
      }
      for (const file of held) if (!file.content) this.#unloaded.add(file);
      for (const file of before) this.#files.release(file, before);
      if (held.length > 0) this.#byKey.set(key, held);
      else this.#byKey.delete(key);
    }
  }

  ask(): void {
    for (const file of this.#unloaded) {
      if (file.content || file.holders.size === 0) this.#unloaded.delete(file);
      else this.#files.ask(file, RANK.ahead);
    }
  }
}
