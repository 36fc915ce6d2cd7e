// The menu of scenes and named views. The choice lives in the address, so that it can be shared.
import { byId, element } from "./dom.js";

/** @import { SceneSummary } from "../src/protocol.js" */
/** @import { Source } from "./subject.js" */

const menu = byId("source", HTMLSelectElement);
let listed = "";

menu.onchange = () => (location.hash = menu.value);

/** @param {Source} source */
function hashOf({ kind, name }) {
  return new URLSearchParams({ [kind]: name }).toString();
}

/** @returns {Source | undefined} */
export function chosenSource() {
  const [[kind, name] = []] = new URLSearchParams(location.hash.slice(1));
  return name && (kind === "scene" || kind === "watch") ? { kind, name } : undefined;
}

/**
 * Fills the menu, and chooses the first scene if nothing is chosen yet.
 * @param {SceneSummary[]} scenes
 */
export function listSources(scenes) {
  const names = {
    scene: scenes.map(({ scene }) => scene).sort(),
    watch: scenes.flatMap((summary) => summary.names).sort(),
  };
  const chosen = chosenSource();
  if (!chosen && scenes.length > 0) {
    // A name with a tilde is some publisher's staging scene, or a page's private one.
    const name = names.scene.find((each) => !each.includes("~")) ?? names.scene[0];
    location.replace(`#${hashOf({ kind: "scene", name })}`);
  }
  if (chosen && !names[chosen.kind].includes(chosen.name)) names[chosen.kind].push(chosen.name);

  // Filling it again would close it under the pointer.
  if (listed !== (listed = JSON.stringify(names))) {
    menu.replaceChildren(
      ...group("Scenes", "scene", names.scene),
      ...group("Watch a named view", "watch", names.watch),
    );
  }
  if (chosen && menu.value !== hashOf(chosen)) menu.value = hashOf(chosen);
}

/**
 * @param {string} label
 * @param {Source["kind"]} kind
 * @param {string[]} names
 */
function group(label, kind, names) {
  const made = Object.assign(element("optgroup"), { label });
  for (const name of names) made.append(new Option(name, hashOf({ kind, name })));
  return names.length > 0 ? [made] : [];
}
