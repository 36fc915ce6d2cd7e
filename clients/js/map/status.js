// How things stand with the daemon: the light, the notice and the meters.
import { byId, formatCount, setText } from "./dom.js";
import { savedToken, showSignIn } from "./sign-in.js";

/** @import { Connection } from "../src/core/connection.js" */
/** @import { SceneSummary } from "../src/protocol.js" */
/** @import { Subject } from "./subject.js" */

/** @typedef {{ title: string, text?: string, isTrouble?: boolean }} Notice */

const STATE_NAMES = {
  connecting: "Connecting",
  connected: "Connected",
  disconnected: "Disconnected",
  unauthorized: "Needs a token",
  closed: "Disconnected",
};

/**
 * @param {Connection} connection
 * @param {Notice | undefined} notice shown unless the connection has something to say
 */
export function showStatus(connection, notice) {
  const { state } = connection;
  const shown = state === "connected" ? notice : connectionNotice(connection);
  setText(byId("state"), STATE_NAMES[state]);
  byId("state").dataset.state = state;
  byId("notice").hidden = !shown;
  setText(byId("notice-title"), shown?.title ?? "");
  setText(byId("notice-text"), shown?.text ?? "");
  // Whatever the trouble, the token may be its cause.
  showSignIn(state === "unauthorized" || Boolean(shown?.isTrouble && savedToken()));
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
 * @param {SceneSummary[]} temporary those that there are
 * @returns {Notice}
 */
export function noScenes(temporary) {
  if (temporary.length > 0) {
    const text = "One is being published, or is a client's own. The menu has it, as temporary.";
    return { title: "No scenes yet", text };
  }
  if (!savedToken()) {
    return { title: "No scenes yet", text: "Publish one: lodctl publish --help says how." };
  }
  const text =
    "It covers none of the daemon's scenes, or there are none yet. Give another, or wait.";
  return { title: "No scenes for this token", text, isTrouble: true };
}

/**
 * @param {Subject} subject
 * @returns {Notice | undefined}
 */
export function troubleWith({ problem, isAbandoned }) {
  if (problem) {
    const { code, message } = problem;
    const text = code === "closed" ? `The daemon has ended it, saying “${message}”.` : message;
    return { title: "Waiting for the view", text, isTrouble: true };
  }
  if (!isAbandoned) return undefined;
  const text = "This is the last that it showed. The daemon keeps it for a while, to be resumed.";
  return { title: "The view's owner has disconnected", text, isTrouble: true };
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
    setText(byId("change-rate"), formatCount((this.#changes * 1000) / (now - this.#since)));
    [this.#changes, this.#since] = [0, now];
    if (this.#isPinging) return;
    this.#isPinging = true;
    const roundTrip = await connection.call("ping", {}).then(
      () => `${(performance.now() - now).toFixed(1)} ms`,
      () => "–",
    );
    setText(byId("round-trip"), roundTrip);
    this.#isPinging = false;
  }
}
