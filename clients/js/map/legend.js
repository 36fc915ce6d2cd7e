import { byId, element, formatCount, setText } from "./dom.js";
import { GROUPS } from "./palette.js";

/** @import { Subject } from "./subject.js" */

const rows = GROUPS.map(({ label, rgb }) => {
  const count = element("data");
  const row = element("li", element("span", label), count);
  row.style.setProperty("--swatch", `rgb(${rgb.join(" ")})`);
  row.hidden = true;
  byId("legend").append(row);
  return { row, count };
});

/** @param {Subject | undefined} subject */
export function showLegend(subject) {
  setText(byId("root-count"), subject ? formatCount(subject.rootCount) : "–");
  // Unreported roots come last, and may have no dots.
  const counts = subject?.hasStepped
    ? [
        ...subject.dots.counts.slice(0, -1),
        Math.max(subject.rootCount - subject.view.selections.size, 0),
      ]
    : [];
  rows.forEach(({ row, count }, group) => {
    const value = counts[group] ?? 0;
    setText(count, formatCount(value));
    // A row stays once it has appeared, so that the forms below do not jump.
    if (value > 0) row.hidden = false;
  });
}

/** For another scene. */
export function clearLegend() {
  for (const { row } of rows) row.hidden = true;
}
