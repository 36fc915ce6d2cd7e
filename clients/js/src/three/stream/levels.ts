import type { Meta, Root, Selection } from "../../protocol.js";

/** One of an item's URIs. */
export interface Source {
  /** The whole of it, resolved. */
  uri: string;
  /** The file: all before the `#`. */
  url: string;
  fragment: string;
}

/** An item of a root. */
export interface Level {
  /** Only a named item holds nested roots. */
  name?: string;
  sources: readonly Source[];
}

/** Resolves roots' items, once for all the roots of an asset. */
export class Levels {
  readonly #base: string | undefined;
  readonly #byUris = new WeakMap<object, readonly Level[]>();

  /** `baseUri` comes before the scene's own. Either may be relative to the page. */
  constructor(meta: Meta, baseUri?: string) {
    const base = baseUri ?? (typeof meta.base_uri === "string" ? meta.base_uri : "");
    this.#base = resolve(base, (globalThis.document as Document | undefined)?.baseURI) || undefined;
  }

  of({ items, uris }: Root): readonly Level[] {
    let levels = uris && this.#byUris.get(uris);
    if (levels) return levels;
    const names = typeof items === "number" ? Array<undefined>(items).fill(undefined) : items;
    levels = names.map((name, at) => ({
      name,
      sources: [uris?.[at] ?? []].flat().map((each) => this.#sourceOf(each)),
    }));
    if (uris) this.#byUris.set(uris, levels);
    return levels;
  }

  #sourceOf(reference: string): Source {
    const uri = resolve(reference, this.#base);
    const [url] = uri.split("#", 1);
    return { uri, url, fragment: uri.slice(url.length + 1) };
  }
}

export function selectedOf(levels: readonly Level[], selection: Selection): readonly Level[] {
  if (typeof selection === "number") return levels.slice(selection, selection + 1);
  return selection === "all" ? levels : [];
}

/** What is no URL stays as it is, for the user's loader to make sense of. */
function resolve(reference: string, base: string | undefined): string {
  try {
    return new URL(reference, base).href;
  } catch {
    return reference;
  }
}
