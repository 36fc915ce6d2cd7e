// Serves this package's pages and generated models, and passes /ws on to a daemon. The page and its
// socket then share an origin, so the daemon needs no `allowed_origins`.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

const PACKAGE = fileURLToPath(new URL("..", import.meta.url));

/**
 * @param {string} daemon its HTTP address
 * @param {(name: string) => Buffer | undefined} modelOf for the files of any folder named `models`
 * @param {number} port on loopback; 0 for any
 */
export async function serve(daemon, modelOf, port = 0) {
  const { hostname, port: daemonPort } = new URL(daemon);
  const files = sirv(PACKAGE, { dev: true });
  const server = http.createServer((request, response) => {
    const [, name] = request.url?.match(/\/models\/(.*)/) ?? [];
    const model = name && modelOf(name);
    if (model) response.end(model);
    else if (request.url === "/") response.writeHead(302, { location: "/town/" }).end();
    else files(request, response);
  });
  server.on("upgrade", ({ rawHeaders }, client) => {
    const host = hostname.replace(/^\[|\]$/g, "");
    const upstream = net.connect({ host, port: Number(daemonPort), noDelay: true });
    const headers = rawHeaders.map((text, at) => text + (at % 2 ? "\r\n" : ": "));
    upstream.write(`GET /ws HTTP/1.1\r\n${headers.join("")}\r\n`);
    upstream.on("error", () => client.destroy());
    client.on("error", () => upstream.destroy()).on("close", () => upstream.destroy());
    client.pipe(upstream).pipe(client);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return server;
}
