// How things stand with the daemon: the light, the notice and the meters.
import { byId, field, formatCount } from "./dom.js";

/** @import { Connection } from "../src/core/connection.js" */

/** @typedef {{ title: string, text?: string, isTrouble?: boolean }} Notice */

const STATE_NAMES = {
  connecting: "Connecting",
  connected: "Connected",
  disconnected: "Disconnected",
  unauthorized: "Needs a token",
  closed: "Disconnected",
};

const signIn = byId("sign-in", HTMLFormElement);

/** Kept for this tab alone, and never put in an address. */
export function savedToken() {
  return sessionStorage.getItem("lodd token") ?? undefined;
}

/** @param {() => void} given */
export function onToken(given) {
  signIn.onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("lodd token", field(signIn, "token").value.trim());
    signIn.reset();
    given();
  };
}

/**
 * @param {Connection} connection
 * @param {Notice | undefined} notice shown unless the connection has something to say
 */
export function showStatus(connection, notice) {
  const { state } = connection;
  const shown = state === "connected" ? notice : connectionNotice(connection);
  setText("state", STATE_NAMES[state]);
  byId("state").dataset.state = state;
  byId("notice").hidden = !shown;
  setText("notice-title", shown?.title ?? "");
  setText("notice-text", shown?.text ?? "");
  signIn.hidden = state !== "unauthorized";
  byId("map").parentElement?.classList.toggle("stale", shown?.isTrouble ?? false);
}

/**
 * @param {Connection} connection
 * @returns {Notice}
 */
function connectionNotice({ state, problem }) {
  if (state === "connecting") return { title: "Connecting…" };
  if (state !== "unauthorized") {
    const text = `No link to the daemon: ${problem?.message}. Trying again…`;
    return { title: "Disconnected", text, isTrouble: true };
  }
  const text = savedToken() ? "It refused the one given." : "A viewer's token is enough.";
  return { title: "This daemon needs a token", text, isTrouble: true };
}

/**
 * Leaves equal text alone, or a screen reader would announce it with every frame.
 * @param {string} id
 * @param {string} text
 */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** Changes a second, and the time of a round trip. */
export class Meters {
  #changes = 0;
  #since = performance.now();
  #isPinging = false;

  /** @param {number} changes */
  count(changes) {
    this.#changes += changes;
  }

  /** @param {Connection} connection */
  async tick(connection) {
    const now = performance.now();
    setText("change-rate", formatCount((this.#changes * 1000) / (now - this.#since)));
    [this.#changes, this.#since] = [0, now];
    if (this.#isPinging) return;
    this.#isPinging = true;
    const roundTrip = await connection.call("ping", {}).then(
      () => `${(performance.now() - now).toFixed(1)} ms`,
      () => "–",
    );
    setText("round-trip", roundTrip);
    this.#isPinging = false;
  }
}
