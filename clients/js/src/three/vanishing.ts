import type { View } from "../core/view.js";
import type { Heuristic, ScreenErrorHeuristic, SignalHeuristic } from "../protocol.js";

/** What it takes to read a selection of a root that can vanish. */
export interface Vanishing {
  /** The level whose blend is with nothing, if there is one. */
  fadingLevel: number | undefined;
}

/** All of a view that settles which of a root's heuristics it uses. */
export interface Preference {
  domains: readonly string[];
  signals: string[];
  hasLens: boolean;
}

export function preferenceOf({ options, camera }: View): Preference {
  const eyes = !camera ? [] : "cameras" in camera ? camera.cameras : [camera];
  return {
    domains: options.domains ?? ["imaging"],
    signals: Object.keys(camera?.signals ?? {}),
    hasLens: !camera || eyes.some(({ lens }) => lens),
  };
}

/** Undefined if a root with these heuristics cannot vanish. */
export function vanishingOf(
  heuristics: readonly Heuristic[],
  { domains, signals, hasLens }: Preference,
): Vanishing | undefined {
  const usable = heuristics.filter((it) =>
    it.type === "signal"
      ? signals.includes((it as SignalHeuristic).signal)
      : hasLens || (it.type !== "screen_size" && it.type !== "screen_error"),
  );
  const [used] = [...domains, undefined].flatMap((domain) =>
    usable.filter((it) => it.domain === domain),
  );
  if (used?.vanish) return { fadingLevel: used.thresholds && used.thresholds.length - 1 };
  const hidesOutside = (used as ScreenErrorHeuristic | undefined)?.outside === "none";
  return hidesOutside ? { fadingLevel: undefined } : undefined;
}
