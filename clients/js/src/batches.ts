import type { LoddError } from "./core/error.js";

/** Large enough to be quick, and small enough that no edit holds up the daemon's other clients. */
export const ROOTS_PER_EDIT = 2000;

/** Sends a list in order. A batch that passes a limit, such as a message's size, is halved. */
export async function inBatches<Entry>(
  entries: readonly Entry[],
  send: (batch: Entry[], first: number) => Promise<unknown>,
): Promise<void> {
  let size = ROOTS_PER_EDIT;
  for (let first = 0; first < entries.length;) {
    const batch = entries.slice(first, first + size);
    try {
      await send(batch, first);
      first += batch.length;
    } catch (error) {
      if ((error as LoddError).code !== "limit" || batch.length === 1) throw error;
      size = batch.length >> 1;
    }
  }
}
