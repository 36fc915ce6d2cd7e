import type { Connection } from "./core/connection.js";
import { isDisconnection } from "./core/error.js";
import type { LoddError } from "./core/error.js";
import type { Reply } from "./core/link.js";
import type { Methods, Registered } from "./protocol.js";

interface Entry extends Reply<Registered> {
  params: Methods["scene.register"]["params"];
  isSent: boolean;
  /** Why its last try failed. */
  error?: LoddError;
  timer?: ReturnType<typeof setTimeout>;
  isLate?: boolean;
}

/** Edits that are sent again, in order, until they are answered. Each has an id, so applies once. */
export class ResentEdits {
  readonly #connection: Connection;
  readonly #patience: number;
  readonly #retry;
  /** Oldest first. */
  readonly #entries = new Set<Entry>();
  /** The daemon is `unavailable`, and new edits must not overtake those that it refused. */
  #isPaused = false;

  /** `patience` is in milliseconds, from an edit's first failure. */
  constructor(connection: Connection, patience: number) {
    this.#connection = connection;
    this.#patience = patience;
    this.#retry = connection.createRetry();
    connection.on("state", (state) => {
      this.#retry.reset();
      this.#isPaused = false;
      if (state === "connected") this.#sendAgain();
      if (state !== "closed") return;
      for (const entry of this.#entries) this.#fail(entry, connection.problem);
    });
  }

  register(params: Entry["params"]): Promise<Registered> {
    return new Promise((resolve, reject) => {
      const copy = { ...structuredClone(params), edit_id: params.edit_id ?? randomId() };
      const entry = { params: copy, isSent: false, resolve, reject };
      this.#entries.add(entry);
      if (!this.#isPaused) this.#send(entry);
    });
  }

  #sendAgain(): void {
    const entries = [...this.#entries];
    if (entries.some(({ isSent }) => isSent)) return this.#retry.schedule(() => this.#sendAgain());
    this.#isPaused = false;
    for (const entry of entries) this.#send(entry);
  }

  #send(entry: Entry): void {
    entry.isSent = true;
    this.#connection.request("scene.register", entry.params, {
      resolve: (result) => {
        // It is too late for those that it has overtaken.
        for (const earlier of this.#entries) {
          if (earlier === entry) break;
          this.#fail(earlier);
        }
        this.#forget(entry);
        if (!this.#isPaused) this.#retry.reset();
        entry.resolve(result);
      },
      reject: (error) => this.#failed(entry, error),
    });
  }

  #failed(entry: Entry, error: LoddError): void {
    const isUnavailable = error.code === "unavailable";
    Object.assign(entry, { isSent: false, error });
    if (entry.isLate || !(isUnavailable || isDisconnection(error))) return this.#fail(entry);
    const remembered = (this.#connection.hello?.edit_id_ms ?? 0) / 2;
    entry.timer ??= setTimeout(
      () => (entry.isSent ? (entry.isLate = true) : this.#fail(entry)),
      Math.min(this.#patience, remembered),
    );
    if (isUnavailable && !this.#isPaused) {
      this.#isPaused = true;
      this.#retry.schedule(() => this.#sendAgain());
    }
  }

  #fail(entry: Entry, error = entry.error): void {
    this.#forget(entry);
    entry.reject(error!);
  }

  #forget(entry: Entry): void {
    clearTimeout(entry.timer);
    this.#entries.delete(entry);
  }
}

function randomId(): string {
  return Array.from({ length: 3 }, () => Math.random().toString(36).slice(2)).join("");
}
