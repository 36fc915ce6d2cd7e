// Builds flat-shaded, vertex-coloured meshes, and writes them as glb files.
import { Color, Triangle, Vector3 } from "three";

/** @typedef {[number, number, number]} Point */

const FLOAT = 5126;

export class Shape {
  /** @type {[number[], number[], number[]]} positions, normals and colours */
  #columns = [[], [], []];

  /**
   * A convex face, anticlockwise as seen from outside.
   * @param {number} colour
   * @param {Point[]} corners
   */
  face(colour, ...corners) {
    const [a, b, c] = corners.map((corner) => new Vector3(...corner));
    const normal = Triangle.getNormal(a, b, c, new Vector3()).toArray();
    const { r, g, b: blue } = new Color(colour);
    const [positions, normals, colours] = this.#columns;
    for (let at = 2; at < corners.length; at++) {
      positions.push(...corners[0], ...corners[at - 1], ...corners[at]);
      normals.push(...normal, ...normal, ...normal);
      colours.push(r, g, blue, r, g, blue, r, g, blue);
    }
    return this;
  }

  /**
   * A level rectangle that faces up.
   * @param {number} colour
   * @param {Point} middle
   * @param {number} width
   * @param {number} depth
   */
  slab(colour, middle, width, depth) {
    return this.face(colour, ...rectangle(middle, width, depth));
  }

  /**
   * A box with no bottom.
   * @param {number} colour
   * @param {Point} foot
   * @param {Point} size
   */
  box(colour, [x, y, z], [width, height, depth], top = colour) {
    const upper = rectangle([x, y + height, z], width, depth);
    return this.#wall(colour, rectangle([x, y, z], width, depth), upper).face(top, ...upper);
  }

  /**
   * A hipped roof, with its ridge along X.
   * @param {number} colour
   * @param {Point} foot
   * @param {Point} size
   */
  roof(colour, [x, y, z], [width, height, depth]) {
    const ridge = rectangle([x, y + height, z], Math.max(width - depth, 0), 0);
    return this.#wall(colour, rectangle([x, y, z], width, depth), ridge);
  }

  /**
   * A solid of revolution.
   * @param {number} colour
   * @param {Point} foot
   * @param {number} sides
   * @param {[radius: number, height: number][]} profile from the bottom up
   */
  turned(colour, [x, y, z], sides, profile) {
    const rings = profile.map(([radius, height]) =>
      Array.from({ length: sides }, (_, at) => {
        const angle = (2 * Math.PI * at) / sides;
        const corner = [x + radius * Math.sin(angle), y + height, z + radius * Math.cos(angle)];
        return /** @type {Point} */ (corner);
      }),
    );
    for (let at = 1; at < rings.length; at++) this.#wall(colour, rings[at - 1], rings[at]);
    return this;
  }

  /**
   * Adds a copy of another shape, turned by quarters about Y, and then moved.
   * @param {Shape} other
   * @param {Point} offset
   */
  add(other, offset, quarters = 0) {
    other.#columns.forEach((column, kind) => {
      for (let at = 0; at < column.length; at += 3) {
        const vector = new Vector3().fromArray(column, at);
        if (kind < 2) vector.applyAxisAngle(new Vector3(0, 1, 0), (quarters * Math.PI) / 2);
        if (kind === 0) vector.add(new Vector3(...offset));
        this.#columns[kind].push(vector.x, vector.y, vector.z);
      }
    });
    return this;
  }

  /** @param {object} [scene] in place of the one scene with one node, whose mesh is 0 */
  toGlb(scene = { scenes: [{ nodes: [0] }], nodes: [{ mesh: 0 }] }) {
    const floats = new Float32Array(this.#columns.flat());
    const count = floats.length / 9;
    const [min, max] = [Math.min, Math.max].map((pick) =>
      [0, 1, 2].map((axis) =>
        floats
          .slice(0, 3 * count)
          .reduce((a, b, at) => (at % 3 === axis ? pick(a, b) : a), floats[axis]),
      ),
    );
    const json = JSON.stringify({
      asset: { version: "2.0" },
      ...scene,
      meshes: [
        { primitives: [{ attributes: { POSITION: 0, NORMAL: 1, COLOR_0: 2 }, material: 0 }] },
      ],
      materials: [{ pbrMetallicRoughness: { metallicFactor: 0 } }],
      accessors: [{ min, max }, {}, {}].map((bounds, bufferView) => {
        return { bufferView, componentType: FLOAT, type: "VEC3", count, ...bounds };
      }),
      bufferViews: [0, 1, 2].map((at) => {
        return { buffer: 0, byteOffset: 12 * count * at, byteLength: 12 * count };
      }),
      buffers: [{ byteLength: floats.byteLength }],
    });
    const text = Buffer.from(json.padEnd(4 * Math.ceil(json.length / 4)));
    const words = (/** @type {number[]} */ ...all) => Buffer.from(new Uint32Array(all).buffer);
    return Buffer.concat([
      Buffer.from("glTF"),
      words(2, 28 + text.length + floats.byteLength, text.length),
      Buffer.from("JSON"),
      text,
      words(floats.byteLength),
      Buffer.from("BIN\0"),
      Buffer.from(floats.buffer),
    ]);
  }

  /**
   * @param {number} colour
   * @param {Point[]} lower
   * @param {Point[]} upper
   */
  #wall(colour, lower, upper) {
    lower.forEach((_, at) => {
      const next = (at + 1) % lower.length;
      const corners = [lower[at], lower[next], upper[next], upper[at]];
      const distinct = [...new Map(corners.map((it) => [String(it), it])).values()];
      this.face(colour, ...distinct);
    });
    return this;
  }
}

/**
 * @param {Point} middle
 * @param {number} width
 * @param {number} depth
 * @returns {Point[]}
 */
function rectangle([x, y, z], width, depth) {
  const [w, d] = [width / 2, depth / 2];
  return [
    [x - w, y, z + d],
    [x + w, y, z + d],
    [x + w, y, z - d],
    [x - w, y, z - d],
  ];
}
