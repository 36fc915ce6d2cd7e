import { DynamicDrawUsage, InstancedBufferAttribute, InstancedMesh, Matrix4, Sphere } from "three";
import type { Object3D } from "three";
import type { Part } from "./content.js";
import { fadeColour } from "./dither.js";
import type { Piece } from "./pieces.js";

const matrix = new Matrix4();
const sphere = new Sphere();

/** The copies of one part, by slot. */
interface Copies {
  place(slot: number, place: Matrix4): void;
  fade(slot: number, piece: Piece): void;
  /** Moves the last copy into the slot. */
  remove(slot: number): void;
  dispose(): void;
}

/** All the pieces of one model that lie near one another. */
export class Batch {
  readonly key: string;
  readonly pieces: Piece[] = [];
  readonly #slots = new Map<Piece, number>();
  readonly #copies: Copies[];

  constructor(key: string, parts: Part[], parent: Object3D, place: Matrix4, fades: boolean) {
    this.key = key;
    this.#copies = parts.map((part) =>
      part.object.isMesh && !("isInstancedMesh" in part.object)
        ? new Instances(part, parent, place, fades, this.pieces)
        : new Clones(part, parent),
    );
  }

  add(piece: Piece, place: Matrix4): void {
    this.#slots.set(piece, this.pieces.push(piece) - 1);
    this.move(piece, place);
    this.fade(piece);
  }

  move(piece: Piece, place: Matrix4): void {
    const slot = this.#slots.get(piece)!;
    for (const copies of this.#copies) copies.place(slot, place);
  }

  fade(piece: Piece): void {
    const slot = this.#slots.get(piece)!;
    for (const copies of this.#copies) copies.fade(slot, piece);
  }

  remove(piece: Piece): void {
    const slot = this.#slots.get(piece)!;
    const last = this.pieces.pop()!;
    if (last !== piece) this.#slots.set((this.pieces[slot] = last), slot);
    this.#slots.delete(piece);
    for (const copies of this.#copies) copies.remove(slot);
  }

  dispose(): void {
    for (const copies of this.#copies) copies.dispose();
  }
}

/** A mesh, drawn in one call. */
class Instances implements Copies {
  readonly #part: Part;
  readonly #parent: Object3D;
  readonly #mesh: InstancedMesh;
  readonly #bounds = new Sphere();
  /** Into the mesh's space, which is near its instances so that their floats stay small. */
  readonly #toMesh: Matrix4;

  constructor(part: Part, parent: Object3D, first: Matrix4, fades: boolean, pieces: Piece[]) {
    const { geometry, material, morphTargetInfluences } = part.object;
    this.#part = part;
    this.#parent = parent;
    const mesh = (this.#mesh = new InstancedMesh(geometry, material, 1));
    const { name, castShadow, receiveShadow, renderOrder, layers } = part.object;
    Object.assign(mesh, { name, castShadow, receiveShadow, renderOrder, morphTargetInfluences });
    mesh.layers.mask = layers.mask;
    mesh.count = 0;
    mesh.userData = { pieces };
    mesh.boundingSphere = this.#bounds;
    if (fades) mesh.instanceColor = new InstancedBufferAttribute(new Float32Array(3), 3);
    if (!geometry.boundingSphere) geometry.computeBoundingSphere();

    matrix.multiplyMatrices(first, part.matrix);
    // three.js turns faces round for a mirrored mesh, but not for a mirrored instance.
    mesh.matrix.makeScale(matrix.determinant() < 0 ? -1 : 1, 1, 1).copyPosition(matrix);
    this.#toMesh = mesh.matrix.clone().invert();
    attach(parent, mesh);
  }

  place(slot: number, place: Matrix4): void {
    const mesh = this.#mesh;
    if (slot === mesh.instanceMatrix.count) this.#grow();
    mesh.count = Math.max(mesh.count, slot + 1);
    matrix.multiplyMatrices(this.#toMesh, place).multiply(this.#part.matrix);
    mesh.setMatrixAt(slot, matrix);
    mesh.instanceMatrix.needsUpdate = true;
    this.#bounds.union(sphere.copy(mesh.geometry.boundingSphere!).applyMatrix4(matrix));
  }

  fade(slot: number, { low, high }: Piece): void {
    const colours = this.#mesh.instanceColor;
    if (colours) colours.setXYZ(slot, ...fadeColour(low, high)).needsUpdate = true;
  }

  remove(slot: number): void {
    const mesh = this.#mesh;
    mesh.count--;
    for (const attribute of [mesh.instanceMatrix, mesh.instanceColor]) {
      if (attribute) attribute.copyAt(slot, attribute, mesh.count).needsUpdate = true;
    }
  }

  dispose(): void {
    this.#parent.remove(this.#mesh);
    this.#mesh.dispose();
  }

  #grow(): void {
    const mesh = this.#mesh;
    // Frees the old attributes' buffers. The mesh stays usable.
    mesh.dispose();
    mesh.instanceMatrix = doubled(mesh.instanceMatrix);
    mesh.instanceColor &&= doubled(mesh.instanceColor);
  }
}

/** What three.js cannot instance: points, lines, and meshes that are instanced already. */
class Clones implements Copies {
  readonly #part: Part;
  readonly #parent: Object3D;
  readonly #clones: Object3D[] = [];

  constructor(part: Part, parent: Object3D) {
    this.#part = part;
    this.#parent = parent;
  }

  place(slot: number, place: Matrix4): void {
    const clone = (this.#clones[slot] ??= this.#part.object.clone(false));
    clone.matrix.multiplyMatrices(place, this.#part.matrix);
    attach(this.#parent, clone);
  }

  fade(slot: number, { low, high }: Piece): void {
    this.#clones[slot].visible = low <= 0.5 && high > 0.5;
  }

  remove(slot: number): void {
    const clones = this.#clones;
    const gone = clones[slot];
    clones[slot] = clones[clones.length - 1];
    clones.pop();
    this.#parent.remove(gone);
    if ("isInstancedMesh" in gone) (gone as InstancedMesh).dispose();
  }

  dispose(): void {
    while (this.#clones.length > 0) this.remove(0);
  }
}

function attach(parent: Object3D, object: Object3D): void {
  object.matrixAutoUpdate = false;
  object.matrixWorld.multiplyMatrices(parent.matrixWorld, object.matrix);
  if (object.parent !== parent) parent.add(object);
}

function doubled({ array, itemSize }: InstancedBufferAttribute): InstancedBufferAttribute {
  const larger = new Float32Array(2 * array.length);
  larger.set(array);
  return new InstancedBufferAttribute(larger, itemSize).setUsage(DynamicDrawUsage);
}
