const COMMAND = "lodd --config example/lodd.yaml";

/**
 * Says why the page has no link to the daemon at `url`, and what to do about it.
 * @param {string} url
 * @param {Error & { code?: unknown }} error
 */
export async function diagnose(url, { name, code, message }) {
  if (name === "SyntaxError")
    return `${url} is not a WebSocket's address, such as ws://HOST:PORT/ws.`;
  if (code === "unauthorized") {
    return `The daemon at ${url} needs a token, and this page has none. Use one that needs none, such as: ${COMMAND}`;
  }
  if (code !== "disconnected") return `Cannot use the daemon at ${url}: ${message}.`;

  // A browser does not say why a WebSocket failed. It does say whether anything answers there.
  const health = new URL("/healthz", new URL(url, location.href).href.replace(/^ws/, "http"));
  try {
    await fetch(health, { mode: "no-cors", signal: AbortSignal.timeout(5000) });
  } catch {
    return `No daemon answers at ${url}. Start one with: ${COMMAND}`;
  }
  return `${url} answers, but refuses this page. Is ${location.origin} in its allowed_origins?`;
}
