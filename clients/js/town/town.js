// A town of blocks, each of which holds its buildings and trees, and cars that drive between them.
import { MathUtils, Matrix4 } from "three";
import { building, car, ground, PITCH, tree } from "./models.js";

/** @import { Asset, Instance } from "../src/protocol.js" */
/** @import { Model } from "./models.js" */
/** @import { Point, Shape } from "./shape.js" */
/** @typedef {{ asset: string, x: number, z: number, quarters: number }} Plot */

const CARS_PER_BLOCK = 3;
const LANE = 2.4;

/** @type {Record<string, Model[]>} */
const KINDS = {
  house: [
    building(0xf0e2c4, 2, 0xb4553c),
    building(0xe6b98f, 1, 0x8c4a3a),
    building(0xdfe4e6, 2, 0x56606e),
    building(0xc98468, 3, 0x6a4a44),
  ],
  flats: [building(0xd9cdb8, 4), building(0xb87a62, 5), building(0xe8e6df, 6)],
  tower: [building(0xaebfcf, 10), building(0xd8d4c8, 14), building(0x8fa3b5, 19)],
  tree: [tree(0x4f8a3c, 8), tree(0x3b7340, 11), tree(0x9aa53e, 7)],
  car: [0xd23c32, 0xf2c230, 0x2f6fd0, 0xf4f4f4].map(car),
};

/** What stands around the edge of each kind of block. Trees stand in the middle. */
const DISTRICTS = [
  ["tower", "flats", "tree", "flats"],
  ["flats", "flats", "house"],
  ["house", "house", "house", "tree"],
  ["tree"],
];
const PLANS_PER_DISTRICT = 3;

export class Town {
  /** @type {Map<string, Buffer>} by URI */
  files = new Map();
  /** @type {Record<string, Asset>} */
  assets = {};
  /** @type {Instance[]} */
  roots = [];
  /** @type {{ id: number, quarters: number, across: number, start: number, speed: number }[]} */
  #cars = [];
  /** @type {Map<string, Model>} */
  #models = new Map();
  #width;

  /** @param {number} side in blocks */
  constructor(side) {
    MathUtils.seededRandom(1);
    this.#width = side * PITCH;
    for (const [kind, models] of Object.entries(KINDS)) {
      models.forEach((model, at) => this.#addModel(`${kind}${at}`, model));
    }
    const plans = DISTRICTS.map((kinds, district) =>
      Array.from({ length: PLANS_PER_DISTRICT }, (_, at) =>
        this.#addPlan(`block${district}${at}`, kinds),
      ),
    );
    for (let at = 0; at < side * side; at++) {
      const [x, z] = [at % side, Math.floor(at / side)].map((it) => (it - (side >> 1)) * PITCH);
      // A centre every 1.4 km, with lower buildings around it.
      const away = Math.hypot(Math.sin(x / 450), Math.sin(z / 450)) + 0.5 * random();
      const district = random() < 0.08 ? 3 : away < 0.62 ? 0 : away < 0.95 ? 1 : 2;
      this.#addBlock(`/blocks/${at}`, pick(plans[district]), x, z);
    }
    for (let at = 0; at < CARS_PER_BLOCK * side * side; at++) this.#addCar(at, side);
  }

  get document() {
    const meta = { meters_per_unit: 1, up_axis: "Y", base_uri: "models/" };
    return { meta, assets: this.assets, roots: this.roots };
  }

  /**
   * Where the cars are. One that leaves the town comes in at the other side.
   * @param {number} seconds
   */
  traffic(seconds) {
    const ids = Uint32Array.from(this.#cars, ({ id }) => id);
    const positions = new Float64Array(3 * ids.length);
    this.#cars.forEach((_, at) => positions.set(this.#positionOf(at, seconds), 3 * at));
    return { ids, positions };
  }

  /**
   * @param {number} at
   * @param {number} seconds
   * @returns {Point}
   */
  #positionOf(at, seconds) {
    const { quarters, across, start, speed } = this.#cars[at];
    const along = ((start + speed * seconds) % this.#width) - this.#width / 2;
    return turn(along, across, quarters);
  }

  /**
   * @param {string} name
   * @param {Shape} shape
   */
  #addFile(name, shape) {
    this.files.set(`${name}.glb`, shape.toGlb());
    return `${name}.glb`;
  }

  /**
   * @param {string} name
   * @param {Model} model
   */
  #addModel(name, model) {
    const { levels, size, thresholds } = model;
    const vanish = thresholds.length === levels.length;
    this.#models.set(name, model);
    this.assets[name] = {
      items: levels.length,
      uris: levels.map((shape, level) => this.#addFile(`${name}-${level}`, shape)),
      heuristics: [{ type: "distance", extent: extentOf(size), thresholds, vanish }],
    };
  }

  /**
   * From afar a block is one mesh, and what stands in it is not even considered.
   * @param {string} name
   * @param {string[]} kinds
   */
  #addPlan(name, kinds) {
    const far = ground(false);
    /** @type {Plot[]} */
    const plots = Array.from({ length: 25 }, (_, at) => {
      const [column, row] = [(at % 5) - 2, Math.floor(at / 5) - 2];
      const isEdge = Math.abs(column) === 2 || Math.abs(row) === 2;
      const kind = isEdge ? pick(kinds) : "tree";
      const [x, z] = [column, row].map((it) => 11.8 * it + (isEdge ? 0 : 6 * random() - 3));
      const asset = kind + Math.floor(random() * KINDS[kind].length);
      const quarters = Math.abs(row) === 2 ? 0 : 1;
      far.add(/** @type {Model} */ (this.#models.get(asset)).levels[2], [x, 0, z], quarters);
      return { asset, x, z, quarters };
    });
    const extent = extentOf([PITCH, 65, PITCH]);
    this.assets[name] = {
      items: ["near", "far"],
      uris: [this.#addFile("streets", ground(true)), this.#addFile(name, far)],
      heuristics: [{ type: "distance", extent, thresholds: [400, 1300], vanish: true }],
    };
    return { name, plots };
  }

  /**
   * @param {string} path
   * @param {{ name: string, plots: Plot[] }} plan
   * @param {number} x
   * @param {number} z
   */
  #addBlock(path, { name, plots }, x, z) {
    this.#addRoot(path, name, [x, 0, z], 0);
    plots.forEach((plot, at) =>
      this.#addRoot(`${path}/near/${at}`, plot.asset, [x + plot.x, 0, z + plot.z], plot.quarters),
    );
  }

  /**
   * @param {number} at
   * @param {number} side
   */
  #addCar(at, side) {
    const quarters = at % 4;
    const street = (at >> 2) % (side - 1);
    this.#cars.push({
      id: this.roots.length,
      quarters,
      across: (street - (side >> 1) + 0.5) * PITCH + LANE,
      start: random() * this.#width,
      // One speed for each lane, so that no car drives through the one ahead.
      speed: 9 + (street % 7),
    });
    const asset = `car${Math.floor(random() * KINDS.car.length)}`;
    this.#addRoot(`/cars/${at}`, asset, this.#positionOf(at, 0), quarters);
  }

  /**
   * @param {string} path
   * @param {string} asset
   * @param {Point} position
   * @param {number} quarters
   */
  #addRoot(path, asset, position, quarters) {
    const root = { path, id: this.roots.length, asset };
    if (quarters === 0) return void this.roots.push({ ...root, position });
    const rotation = new Matrix4().makeRotationY((quarters * Math.PI) / 2);
    this.roots.push({ ...root, transform: rotation.setPosition(...position).elements });
  }
}

function random() {
  return MathUtils.seededRandom();
}

/**
 * @template Choice
 * @param {Choice[]} choices
 */
function pick(choices) {
  return choices[Math.floor(random() * choices.length)];
}

/**
 * @param {number} x
 * @param {number} z
 * @param {number} quarters
 * @returns {Point}
 */
function turn(x, z, quarters) {
  return quarters === 0 ? [x, 0, z] : turn(z, -x, quarters - 1);
}

/**
 * @param {Point} size
 * @returns {[Point, Point]}
 */
function extentOf([width, height, depth]) {
  return [
    [-width / 2, 0, -depth / 2],
    [width / 2, height, depth / 2],
  ];
}
