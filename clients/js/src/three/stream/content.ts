import { Matrix4 } from "three";
import type { BufferGeometry, Material, Mesh, Object3D, Texture } from "three";
import type { Loaded } from "./files.js";

/** A mesh, or points or lines, and where it lies in its model. */
export interface Part {
  object: Mesh;
  matrix: Matrix4;
}

/** What a file has to draw. */
export interface Models {
  /** For a URI with no fragment. */
  whole: Object3D;
  /** By fragment. Each is drawn with its `matrix`, and without the others that lie within it. */
  named?: ReadonlyMap<string, { object: Object3D; matrix: Matrix4; standsAlone: boolean }>;
}

export type LoadModels = (url: string, signal: AbortSignal) => Promise<Models>;

/** A loaded file. It owns its geometries, materials and textures. */
export class Content implements Loaded {
  readonly bytes: number = 0;
  readonly #materials = new Set<Material>();
  readonly #models: Models;
  readonly #alone = new Set<Object3D>();
  readonly #geometries = new Set<BufferGeometry>();
  readonly #textures = new Set<Texture>();

  constructor(models: Models) {
    this.#models = models;
    const named = [...(models.named?.values() ?? [])];
    for (const { object, standsAlone } of named) if (standsAlone) this.#alone.add(object);
    const tops = named.map(({ object }) => object).filter((object) => !object.parent);
    for (const top of [models.whole, ...tops]) top.traverse((object) => this.#own(object));

    const arrays = new Set<ArrayBufferView>();
    for (const { attributes, index } of this.#geometries) {
      for (const { array } of Object.values(attributes)) arrays.add(array);
      if (index) arrays.add(index.array);
    }
    for (const array of arrays) this.bytes += array.byteLength;
    for (const texture of this.#textures) this.bytes += bytesOf(texture);
  }

  /** Undefined if the file has no such model. */
  partsOf(fragment: string): Part[] | undefined {
    const { whole, named } = this.#models;
    whole.updateMatrix();
    const model = fragment ? named?.get(fragment) : { object: whole, matrix: whole.matrix };
    if (!model) return undefined;
    const parts: Part[] = [];
    const visit = (object: Object3D, matrix: Matrix4): void => {
      if (!object.visible) return;
      if (isDrawn(object)) parts.push({ object, matrix });
      for (const child of object.children) {
        if (fragment && this.#alone.has(child)) continue;
        if (child.matrixAutoUpdate) child.updateMatrix();
        visit(child, new Matrix4().multiplyMatrices(matrix, child.matrix));
      }
    };
    visit(model.object, model.matrix);
    return parts;
  }

  dispose(): void {
    for (const owned of [...this.#geometries, ...this.#materials, ...this.#textures])
      owned.dispose();
  }

  #own(object: Object3D): void {
    if (!isDrawn(object)) return;
    this.#geometries.add(object.geometry);
    for (const material of [object.material].flat()) {
      this.#materials.add(material);
      for (const value of Object.values(material) as (Partial<Texture> | null)[]) {
        if (value?.isTexture) this.#textures.add(value as Texture);
      }
    }
  }
}

function isDrawn(object: Object3D): object is Mesh {
  return "geometry" in object && "material" in object;
}

function bytesOf({ image, mipmaps = [], generateMipmaps }: Texture): number {
  const levels = mipmaps as { data?: ArrayBufferView }[];
  const compressed = levels.reduce((sum, { data }) => sum + (data?.byteLength ?? 0), 0);
  const { width = 0, height = 0 } = (image ?? {}) as { width?: number; height?: number };
  return compressed || Math.ceil(4 * width * height * (generateMipmaps ? 4 / 3 : 1));
}
