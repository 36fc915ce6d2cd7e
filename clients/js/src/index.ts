import { Client } from "./client.js";
import type { Urls } from "./client.js";
import type { ConnectionOptions } from "./core/connection.js";

export type { Client };
export type { Evaluation, Placement, Urls } from "./client.js";
export type { ConnectionOptions, State } from "./core/connection.js";
export { LoddError } from "./core/error.js";
export { keyOf } from "./core/descriptions.js";
export type { RootChanges } from "./core/descriptions.js";
export type { Change, SceneCopy } from "./core/scene-copy.js";
export type { Spending, Step } from "./core/selections.js";
export type { Opening, View } from "./core/view.js";
export type { Watch } from "./core/watch.js";
export type * from "./protocol.js";

/** Connects to a daemon's WebSocket, such as `ws://127.0.0.1:7462/ws`, or to any of several. */
export function connect(url: Urls, options?: ConnectionOptions): Promise<Client> {
  return Client.connect(url, options);
}
