/** Loads the files that are asked for, and keeps them while they are held or there is room. */

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

/** Files of lower rank load first. From this rank on, no frame is waiting for them. */
export const PREFETCH = 2;

export interface Loaded {
  bytes: number;
  dispose(): void;
}

/** `fileChanged` hears that the file has loaded, or failed to. */
export type Holder = object & { fileChanged?(): void };

export class File<Content extends Loaded = Loaded> {
  readonly url: string;
  readonly holders = new Set<Holder>();
  content?: Content;
  failures = 0;
  retryAt = -Infinity;
  rank = Infinity;

  constructor(url: string) {
    this.url = url;
  }
}

export interface FileSettings<Content> {
  load: (url: string, signal: AbortSignal) => Promise<Content>;
  now: () => number;
  /** Called after each load, with the error if it failed. */
  done: (error?: Error) => void;
  concurrency: number;
  memory: number;
}

export class Files<Content extends Loaded = Loaded> {
  readonly #settings: FileSettings<Content>;
  readonly #byUrl = new Map<string, File<Content>>();
  readonly #asked = new Set<File<Content>>();
  readonly #loading = new Map<File<Content>, AbortController>();
  /** Those that nothing holds, the longest unused first. */
  readonly #idle = new Set<File<Content>>();
  #bytes = 0;
  #idleBytes = 0;

  constructor(settings: FileSettings<Content>) {
    this.#settings = settings;
  }

  get bytes(): number {
    return this.#bytes;
  }

  get loading(): number {
    return this.#loading.size;
  }

  /** Whether the files that are held reach the cap. */
  get isFull(): boolean {
    return this.#bytes - this.#idleBytes >= this.#settings.memory;
  }

  /** Keeps a file from being cancelled or evicted. That alone does not load it. */
  hold(url: string, holder: Holder): File<Content> {
    let file = this.#byUrl.get(url);
    if (!file) this.#byUrl.set(url, (file = new File(url)));
    if (this.#idle.delete(file)) this.#idleBytes -= file.content?.bytes ?? 0;
    file.holders.add(holder);
    return file;
  }

  release(file: File<Content>, holder: Holder): void {
    if (!file.holders.delete(holder) || file.holders.size > 0) return;
    if (!file.content) return this.#forget(file);
    this.#idle.add(file);
    this.#idleBytes += file.content.bytes;
  }

  /** Empties the queue, so that it can be filled for another frame. */
  clearQueue(): void {
    for (const file of this.#asked) file.rank = Infinity;
    this.#asked.clear();
  }

  /** Queues a file that is held, at the lowest rank that it is given. */
  ask(file: File<Content>, rank: number): void {
    if (file.content) return;
    file.rank = Math.min(file.rank, rank);
    this.#asked.add(file);
  }

  /** Evicts down to the cap, and starts as many loads as may run. */
  pump(): void {
    const { memory, concurrency } = this.#settings;
    for (const file of this.#idle) {
      if (this.#bytes <= memory) break;
      this.#forget(file);
    }
    while (this.#loading.size < concurrency) {
      // Prefetching leaves a place free for what the next frame may need.
      const mayPrefetch = !this.isFull && this.#loading.size < Math.max(concurrency - 1, 1);
      const file = this.#next(mayPrefetch ? Infinity : PREFETCH);
      if (!file) return;
      void this.#load(file);
    }
  }

  /** When the next failed file may be tried again; Infinity if none waits for that. */
  get nextRetry(): number {
    const now = this.#settings.now();
    let next = Infinity;
    for (const { retryAt } of this.#asked) if (retryAt > now) next = Math.min(next, retryAt);
    return next;
  }

  close(): void {
    for (const file of this.#byUrl.values()) this.#forget(file);
  }

  #next(below: number): File<Content> | undefined {
    if (this.#asked.size === 0) return undefined;
    const now = this.#settings.now();
    let best: File<Content> | undefined;
    for (const file of this.#asked) {
      if (file.rank < (best?.rank ?? below) && file.retryAt <= now && !this.#loading.has(file)) {
        best = file;
      }
    }
    return best;
  }

  async #load(file: File<Content>): Promise<void> {
    const { load, now, done } = this.#settings;
    const controller = new AbortController();
    this.#loading.set(file, controller);
    let content: Content | undefined;
    let error: Error | undefined;
    try {
      content = await load(file.url, controller.signal);
    } catch (cause) {
      const reason = cause instanceof Error ? cause.message : String(cause);
      error = new Error(`cannot load ${file.url}: ${reason}`, { cause });
    }
    // A loader need not heed the signal.
    if (controller.signal.aborted) return content?.dispose();
    this.#loading.delete(file);
    if (content) {
      file.content = content;
      this.#bytes += content.bytes;
      this.#asked.delete(file);
    } else {
      file.retryAt = now() + Math.min(FIRST_RETRY_MS * 2 ** file.failures++, LONGEST_RETRY_MS);
    }
    for (const holder of file.holders) holder.fileChanged?.();
    this.pump();
    done(error);
  }

  #forget(file: File<Content>): void {
    const bytes = file.content?.bytes ?? 0;
    this.#loading.get(file)?.abort();
    this.#loading.delete(file);
    this.#asked.delete(file);
    this.#byUrl.delete(file.url);
    if (this.#idle.delete(file)) this.#idleBytes -= bytes;
    this.#bytes -= bytes;
    file.content?.dispose();
  }
}
