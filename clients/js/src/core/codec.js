import { Decoder, Encoder, ExtData } from "@msgpack/msgpack";

const encoder = new Encoder({ ignoreUndefined: true });
const text = new TextDecoder();
const PROTO = "__proto__";

/**
 * `meta` and `data` hold whatever some publisher chose, and the decoder's defaults throw on some of
 * that. One odd root would then end every link that reads its scene.
 * @type {import("@msgpack/msgpack").DecoderOptions}
 */
const TOLERANT = {
  mapKeyConverter: (key) => (typeof key === "string" ? key : JSON.stringify(key)),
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
  return encoder.encode(message);
}

/** @param {AsyncIterable<ArrayBuffer>} stream */
export function decodeStream(stream) {
  return new Decoder(TOLERANT).decodeStream(stream);
}
