/** The entry for Node, which has no WebSocket of its own before version 22. */
import { WebSocket } from "ws";
import { Client } from "./client.js";
import type { Urls } from "./client.js";
import type { ConnectionOptions } from "./core/connection.js";
import type { Socket } from "./core/link.js";

export * from "./index.js";

export interface NodeOptions extends ConnectionOptions {
  /** For `wss`: the PEM certificates to trust in place of the system's. */
  ca?: string;
}

/** Connects to a daemon's WebSocket, such as `ws://127.0.0.1:7462/ws`, or to any of several. */
export function connect(url: Urls, { ca, ...options }: NodeOptions = {}): Promise<Client> {
  const socket = (address: string) => new WebSocket(address, { ca }) as unknown as Socket;
  return Client.connect(url, { socket, ...options });
}
