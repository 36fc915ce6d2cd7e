import { Decoder, Encoder, ExtData } from "@msgpack/msgpack";

const encoder = new Encoder({ ignoreUndefined: true, useBigInt64: true });
const text = new TextDecoder();
const PROTO = "__proto__";

/**
 * `meta` and `data` hold whatever some publisher chose, and the decoder's defaults throw on some of
 * that. One odd root would then end every link that reads its scene.
 * @type {import("@msgpack/msgpack").DecoderOptions}
 */
const TOLERANT = {
  useBigInt64: true,
  mapKeyConverter: (key) =>
    typeof key === "string" || typeof key === "bigint" ? String(key) : JSON.stringify(key),
  extensionCodec: { tryToEncode: () => null, decode: (data, type) => new ExtData(type, data) },
  keyDecoder: {
    canBeCached: (size) => size === PROTO.length,
    decode(bytes, at, size) {
      const key = text.decode(bytes.subarray(at, at + size));
      return key === PROTO ? JSON.stringify(key) : key;
    },
  },
};

/** @param {unknown} message */
export function encode(message) {
  return encoder.encode(mapScalars(message, widen));
}

/**
 * An integer comes as a number where that is exact, and as a BigInt beyond.
 * @param {AsyncIterable<ArrayBuffer>} stream
 */
export async function* decodeStream(stream) {
  for await (const message of new Decoder(TOLERANT).decodeStream(stream)) {
    yield mapScalars(message, narrow);
  }
}

/**
 * With `useBigInt64`, the encoder would write an integer of over 32 bits as a float, and wrap a
 * BigInt of over 64.
 * @param {unknown} value
 */
function widen(value) {
  if (typeof value === "bigint" && (value < -(2n ** 63n) || value >= 2n ** 64n)) {
    throw new RangeError(`${value} does not fit in 64 bits`);
  }
  const isWide = typeof value === "number" && (value < -(2 ** 31) || value >= 2 ** 32);
  return isWide && Number.isSafeInteger(value) ? BigInt(value) : value;
}

/** @param {unknown} value */
function narrow(value) {
  return typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/**
 * Converts the scalars in lists and maps, and copies only the lists and maps that this changes.
 * @param {unknown} value
 * @param {(scalar: unknown) => unknown} convert
 * @returns {unknown}
 */
function mapScalars(value, convert) {
  if (typeof value !== "object" || value === null) return convert(value);
  if (Array.isArray(value)) return mapList(value, convert);
  if (ArrayBuffer.isView(value)) return value;
  const map = /** @type {Record<string, unknown>} */ (value);
  /** @type {typeof map | undefined} */
  let copy;
  for (const key in map) {
    const mapped = mapScalars(map[key], convert);
    if (mapped !== map[key]) (copy ??= { ...map })[key] = mapped;
  }
  return copy ?? map;
}

/**
 * @param {unknown[]} list
 * @param {(scalar: unknown) => unknown} convert
 */
function mapList(list, convert) {
  /** @type {typeof list | undefined} */
  let copy;
  for (let at = 0; at < list.length; at++) {
    const mapped = mapScalars(list[at], convert);
    if (mapped !== list[at]) (copy ??= list.slice())[at] = mapped;
  }
  return copy ?? list;
}
