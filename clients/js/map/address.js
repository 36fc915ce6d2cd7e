// All that the map shows lives in its address, so that it can be shared.
import {
  CAMERA_FIELDS,
  DEFAULT_OPTIONS,
  domainsIn,
  objectionTo,
  overrideOf,
  WIDTHS,
  wordFor,
} from "./settings.js";

/** @import { Override } from "../src/protocol.js" */
/** @import { CameraFields, Options } from "./settings.js" */
/** @import { Source } from "./subject.js" */
/** @import { Frame } from "./viewport.js" */

/**
 * @typedef {object} Address
 * @property {Source} [source]
 * @property {Options} options
 * @property {Partial<CameraFields>} [camera]
 * @property {Partial<Frame>} [frame]
 * @property {string} [root] the chosen one's path
 * @property {ReadonlyMap<string, Override>} [overrides]
 */

/** Browsers refuse a page that changes its address in every frame. */
const SAVE_MS = 350;

let known = location.hash;
/** @type {string | undefined} */
let unsaved;

/**
 * A value that makes no sense is left out.
 * @returns {Address}
 */
export function readAddress() {
  [known, unsaved] = [location.hash, undefined];
  const params = new URLSearchParams(known.slice(1));
  /** @param {readonly string[]} names */
  const numbers = (names) =>
    Object.fromEntries(
      names
        .map((name) => /** @type {const} */ ([name, Number(params.get(name) || NaN)]))
        .filter(([name, value]) => !objectionTo(name, value)),
    );
  const domains = params.get("domains");
  return {
    source: sourceIn(params),
    options: {
      ...DEFAULT_OPTIONS,
      ...numbers([...WIDTHS, "max_error"]),
      domains: domains === null ? DEFAULT_OPTIONS.domains : domainsIn(domains),
      blend: params.get("blend") === "true",
      sparse: params.has("sparse") ? params.get("sparse") === "true" : undefined,
    },
    camera: numbers(CAMERA_FIELDS),
    frame: numbers(["east", "north", "span"]),
    root: params.get("root") ?? undefined,
    overrides: new Map(
      params.getAll("override").flatMap((text) => {
        const slash = text.indexOf("/");
        const override = slash > 0 && overrideOf(text.slice(0, slash));
        return override ? [[text.slice(slash), override]] : [];
      }),
    ),
  };
}

/**
 * @param {URLSearchParams} params
 * @returns {Source | undefined}
 */
export function sourceIn(params) {
  const [scene, watch] = ["scene", "watch"].map((key) => params.get(key) || undefined);
  if (watch) return { kind: "watch", name: watch, scene };
  return scene ? { kind: "scene", name: scene } : undefined;
}

/** @param {Source | undefined} source */
export function paramsOf(source) {
  const params = new URLSearchParams(source && { [source.kind]: source.name });
  if (source?.scene) params.set("scene", source.scene);
  return params;
}

/** @param {Address} address */
export function hashOf({ source, options, camera, frame, root, overrides = new Map() }) {
  const params = paramsOf(source);
  const defaults = new Map(Object.entries(DEFAULT_OPTIONS));
  for (const [name, value] of Object.entries({ ...camera, ...options, root, ...frame })) {
    if (String(value) !== String(defaults.get(name))) params.set(name, String(value));
  }
  for (const [path, override] of overrides) params.append("override", wordFor(override) + path);
  return `#${params.toString().replaceAll("%2F", "/").replaceAll("%2C", ",")}`;
}

/**
 * Puts it in the address bar soon, with no new entry in the history.
 * @param {Address} address
 */
export function saveAddress(address) {
  if (unsaved === undefined) setTimeout(save, SAVE_MS);
  unsaved = hashOf(address);
}

function save() {
  // An address that the visitor has just entered is yet to be read.
  if (unsaved !== undefined && unsaved !== (known || "#") && location.hash === known) {
    history.replaceState(null, "", unsaved);
    known = location.hash;
  }
  unsaved = undefined;
}
