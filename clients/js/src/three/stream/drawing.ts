import { Group, Matrix4 } from "three";
import type { Intersection } from "three";
import type { Meta, Root } from "../../protocol.js";
import { Batch } from "./batch.js";
import { placeOf } from "./bounds.js";
import type { Content } from "./content.js";
import { addDither } from "./dither.js";
import type { Canvas, Piece } from "./pieces.js";

/** A batch spans a cube of this many metres: enough for few draw calls, and few enough to cull. */
const CELL = 512;

const place = new Matrix4();

/** Holds the meshes. They are still, so it works out their matrices only when it moves itself. */
class StillGroup extends Group {
  readonly #last = new Matrix4();

  override updateMatrixWorld(force?: boolean): void {
    const { children } = this;
    this.children = [];
    super.updateMatrixWorld(force);
    this.children = children;
    if (this.#last.equals(this.matrixWorld)) return;
    this.#last.copy(this.matrixWorld);
    for (const child of children) child.updateMatrixWorld(true);
  }
}

/** Draws pieces with three.js. */
export class Drawing implements Canvas {
  readonly object: Group = new StillGroup();
  readonly #fades: boolean;
  readonly #complain: (error: Error) => void;
  readonly #byKey = new Map<string, Batch>();
  readonly #byPiece = new Map<Piece, Batch>();
  /** From a model's space, in metres with Y up, to the scene's. */
  readonly #convention = new Matrix4();
  #sharedPlace?: number[];
  #cell = CELL;

  constructor(fades: boolean, complain: (error: Error) => void) {
    this.#fades = fades;
    this.#complain = complain;
  }

  /** It holds for pieces that are added or moved from now on. */
  setMeta(meta: Meta): void {
    const { meters_per_unit: metres } = meta;
    const scale = typeof metres === "number" && metres > 0 ? 1 / metres : 1;
    // Written out, since the cosine of a right angle is not quite 0.
    if (meta.up_axis === "Z") this.#convention.set(1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    else this.#convention.identity();
    this.#convention.multiply(place.makeScale(scale, scale, scale));
    this.#sharedPlace = contentTransformIn(meta);
    this.#cell = CELL * scale;
  }

  add(piece: Piece): void {
    const key = this.#locate(piece);
    let batch = this.#byKey.get(key);
    if (!batch) this.#byKey.set(key, (batch = this.#newBatch(key, piece)));
    this.#byPiece.set(piece, batch);
    batch.add(piece, place);
  }

  move(piece: Piece): void {
    const batch = this.#byPiece.get(piece)!;
    if (batch.key === this.#locate(piece)) return batch.move(piece, place);
    this.remove(piece);
    this.add(piece);
  }

  fade(piece: Piece): void {
    this.#byPiece.get(piece)!.fade(piece);
  }

  remove(piece: Piece): void {
    const batch = this.#byPiece.get(piece)!;
    this.#byPiece.delete(piece);
    batch.remove(piece);
    if (batch.pieces.length > 0) return;
    this.#byKey.delete(batch.key);
    batch.dispose();
  }

  rootAt({ object, instanceId = 0 }: Intersection): Root | undefined {
    if (object.parent !== this.object) return undefined;
    return (object.userData as { pieces?: Piece[] }).pieces?.[instanceId]?.root;
  }

  close(): void {
    for (const batch of this.#byKey.values()) batch.dispose();
    this.object.removeFromParent();
  }

  /** Sets `place`, and gives the key of the batch that belongs there. */
  #locate({ root, source }: Piece): string {
    const given = contentTransformIn(root.data) ?? this.#sharedPlace;
    if (given) place.fromArray(given);
    else placeOf(root, place);
    const { elements } = place.multiply(this.#convention);
    const cell = (axis: number) => Math.round(elements[12 + axis] / this.#cell);
    return `${cell(0)} ${cell(1)} ${cell(2)} ${place.determinant() < 0} ${source.uri}`;
  }

  #newBatch(key: string, { file, source }: Piece): Batch {
    const content = file.content as Content;
    const parts = content.partsOf(source.fragment);
    if (!parts) this.#complain(new Error(`cannot draw ${source.uri}: the file has no such part`));
    for (const { object } of this.#fades ? (parts ?? []) : []) {
      // Such a mesh's instance colours are its own.
      if (!("isInstancedMesh" in object)) [object.material].flat().forEach(addDither);
    }
    return new Batch(key, parts ?? [], this.object, place, this.#fades);
  }
}

function contentTransformIn(map: unknown): number[] | undefined {
  const given = (map as { content_transform?: unknown } | null | undefined)?.content_transform;
  const isMatrix = Array.isArray(given) && given.length === 16 && given.every(Number.isFinite);
  return isMatrix ? (given as number[]) : undefined;
}
