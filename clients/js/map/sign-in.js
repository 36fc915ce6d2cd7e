// The visitor's token. It is kept for this tab alone, and never put in an address.
import { byId, field, formatCount, setText } from "./dom.js";

const KEY = "lodd token";
const LONGEST = 1024;

const form = byId("sign-in", HTMLFormElement);

export function savedToken() {
  return sessionStorage.getItem(KEY) ?? undefined;
}

/** @param {() => void} changed */
export function onToken(changed) {
  const complain = (/** @type {string} */ text) => setText(byId("sign-in-error"), text);
  form.oninput = () => complain("");
  form.onsubmit = (event) => {
    event.preventDefault();
    const token = field(form, "token").value.trim();
    form.reset();
    if (token.length > LONGEST) {
      const [most, given] = [LONGEST, token.length].map(formatCount);
      return complain(`A token has at most ${most} characters, and that had ${given}.`);
    }
    sessionStorage.setItem(KEY, token);
    changed();
  };
  byId("sign-out").onclick = () => {
    sessionStorage.removeItem(KEY);
    changed();
  };
}

/** @param {boolean} isOffered whether to show the form */
export function showSignIn(isOffered) {
  const appears = isOffered && form.hidden;
  form.hidden = !isOffered;
  if (appears && document.activeElement === document.body) field(form, "token").focus();
  byId("sign-out").hidden = savedToken() === undefined;
}
