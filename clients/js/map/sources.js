// The menu of scenes and named views.
import { paramsOf, sourceIn } from "./address.js";
import { byId, element } from "./dom.js";

/** @import { SceneSummary } from "../src/protocol.js" */
/** @import { Source } from "./subject.js" */

const menu = byId("source", HTMLSelectElement);
let listed = "";

/** @param {(source: Source | undefined) => void} chosen */
export function onSource(chosen) {
  menu.onchange = () => chosen(sourceIn(new URLSearchParams(menu.value)));
}

/**
 * A publisher's staging scene, or a page's own. Either may go at any moment.
 * @param {SceneSummary} summary
 */
function isTemporary({ scene, keep }) {
  return keep === "connection" && scene.includes("~");
}

/**
 * What to show when the visitor has chosen nothing.
 * @param {SceneSummary[]} scenes
 * @returns {Source | undefined}
 */
export function defaultSource(scenes) {
  const first = scenes.find((summary) => !isTemporary(summary));
  return first && { kind: "scene", name: first.scene };
}

/**
 * @param {SceneSummary[]} scenes
 * @param {Source | undefined} chosen
 */
export function showSources(scenes, chosen) {
  /** @type {(temporary: boolean) => Source[]} */
  const scenesThatAre = (temporary) =>
    scenes
      .filter((summary) => isTemporary(summary) === temporary)
      .map(({ scene }) => ({ kind: "scene", name: scene }));
  /** @type {Record<string, Source[]>} */
  const groups = {
    Scenes: scenesThatAre(false),
    "Watch a named view": scenes.flatMap(viewsOf),
    "Temporary scenes": scenesThatAre(true),
  };
  const entry = Object.values(groups)
    .flat()
    .find(
      ({ kind, name, scene }) =>
        kind === chosen?.kind && name === chosen.name && scene === (chosen.scene ?? scene),
    );
  if (chosen && !entry) groups["Not listed"] = [chosen];
  const value = String(paramsOf(entry ?? chosen));

  // Filling it again would close it under the pointer.
  if (listed === (listed = JSON.stringify([groups, value]))) return;
  menu.replaceChildren(...Object.entries(groups).flatMap(group));
  menu.value = value;
}

/**
 * A page's own scene has a new name each time that the page is loaded, so its views go by theirs.
 * @param {SceneSummary} summary
 * @returns {Source[]}
 */
function viewsOf(summary) {
  const scene = isTemporary(summary) ? undefined : summary.scene;
  return [...summary.names].sort().map((name) => ({ kind: "watch", name, scene }));
}

/** @param {[label: string, sources: Source[]]} entry */
function group([label, sources]) {
  const made = Object.assign(element("optgroup"), { label });
  for (const source of sources) {
    const text = source.scene ? `${source.name}, in ${source.scene}` : source.name;
    made.append(new Option(text, String(paramsOf(source))));
  }
  return sources.length > 0 ? [made] : [];
}
