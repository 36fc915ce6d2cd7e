/** The protocol's shapes, spelled as they are on the wire. */

export type Vec3 = readonly [x: number, y: number, z: number];
export type Quaternion = readonly [x: number, y: number, z: number, w: number];
export type Extent = readonly [min: Vec3, max: Vec3];

/** A root's `id` if it has one, else its path. */
export type Key = string | number;

/** An item's index, with a fraction while it blends into the next. */
export type Selection = number | "none" | "all";

export type ErrorCode =
  "bad_request" | "not_found" | "conflict" | "limit" | "unauthorized" | "forbidden" | "unavailable";

export interface Refusal {
  code: ErrorCode;
  message: string;
  place?: readonly (string | number)[];
  cause?: string;
}

interface Thresholds {
  /** Without one, the heuristic serves every view. */
  domain?: string;
  thresholds?: readonly number[];
  blend_thresholds?: readonly number[];
  /** Past the last threshold, the root selects `"none"`. */
  vanish?: boolean;
}

export interface DistanceHeuristic extends Thresholds {
  type: "distance";
  center?: Vec3;
  extent?: Extent;
}

export interface ScreenSizeHeuristic extends Thresholds {
  type: "screen_size";
  projection?: "projectedSphere" | "projectedExtent";
  extent?: Extent;
}

/** Its thresholds are the geometric errors of the items after the first. */
export interface ScreenErrorHeuristic extends Thresholds {
  type: "screen_error";
  extent?: Extent;
  center?: Vec3;
  radius?: number;
  outside?: "coarsest" | "none" | "measure";
  /** Boxes of 12 numbers or spheres of 4, of which one must be in view for the first item. */
  parts?: readonly (readonly number[])[];
}

export interface SignalHeuristic extends Thresholds {
  type: "signal";
  /** The name of one of a camera's `signals`. */
  signal: string;
}

/** Used by a daemon that has the plug-in for its type, and otherwise only kept. */
export interface CustomHeuristic extends Thresholds {
  type: string;
  [field: string]: unknown;
}

export type Heuristic =
  | DistanceHeuristic
  | ScreenSizeHeuristic
  | ScreenErrorHeuristic
  | SignalHeuristic
  | CustomHeuristic;

/** The levels of a root, or of all the roots that name it. */
export interface Asset {
  /** Their names, or just how many. Only a named item can hold nested roots. */
  items: number | readonly string[];
  /** Names of the scene's heuristics, or heuristics written in place. */
  heuristics?: readonly (string | Heuristic)[];
  default_index?: number;
  /** A whole number for each item, for views with a `budget`. */
  costs?: readonly number[];
  /** What to load for each item, relative to `meta.base_uri`. */
  uris?: readonly (string | readonly string[] | null)[];
}

interface Placed {
  path: string;
  id?: number;
  position?: Vec3;
  /** To the world: 16 numbers, in the order of three.js and glTF. */
  transform?: readonly number[];
  data?: unknown;
}

export interface Root extends Placed, Asset {}

/** A root that takes its levels from one of the scene's assets. */
export interface Instance extends Placed {
  asset: string;
}

/** A root as a client holds it: one that names an asset has that asset's fields too. */
export interface FilledRoot extends Root {
  asset?: string;
}

export interface Override {
  mode: "inherited" | "noOverride" | "indexedLOD" | "noLOD" | "allLOD";
  /** For `indexedLOD`; 0 by default. */
  index?: number;
}

/** By path. `null` removes one. */
export type Overrides = Record<string, Override | null>;

export type Meta = Record<string, unknown>;

interface Contents {
  meta?: Meta;
  /** In an edit, `null` removes one. */
  heuristics?: Record<string, Heuristic | null>;
  /** In an edit, `null` removes one. */
  assets?: Record<string, Asset | null>;
  roots?: readonly (Root | Instance)[];
  overrides?: Overrides;
}

export interface SceneDocument extends Contents {
  /** For editors, in a file. It is not published. */
  $schema?: string;
}

export type Keep = "disk" | "memory" | "connection";

type Nullable<Fields> = { [Name in keyof Fields]?: Fields[Name] | null };

/** Names a root, and gives the fields to change. `null` removes one. */
export type Patch = ({ path: string } | { id: number }) &
  Partial<Omit<Root, "path" | "id" | "costs" | "uris">> &
  Nullable<Pick<FilledRoot, "asset" | "costs" | "uris">>;

export interface Edit extends Contents {
  remove?: readonly Key[];
  /** Removes every root at or under each of these paths. */
  remove_below?: readonly string[];
  update?: readonly Patch[];
  /** The edit's `roots` go when this connection does, and are never stored. */
  owned?: boolean;
  /** A `conflict` unless the scene is at this revision; 0 if it must not exist. */
  if_revision?: number;
  keep?: Keep;
  /** An edit with the id of an earlier one gets its result, and is not applied again. */
  edit_id?: string;
  /** For roots that come in several edits: how many came before. */
  first_root?: number;
}

/** `height` is the window's, in pixels. */
export type Lens =
  | { fov_y: number; aspect: number; near: number; far: number; height?: number }
  | {
      window: readonly [left: number, bottom: number, right: number, top: number];
      near: number;
      far: number;
      height?: number;
      orthographic?: boolean;
    };

export interface Eye {
  position: Vec3;
  rotation?: Quaternion;
  lens?: Lens;
}

export interface CameraExtras {
  /** Comes back in the steps that take this camera into account. */
  seq?: number;
  /** The step waits until the scene has reached this revision. */
  after?: number;
  /** Forgets hysteresis, as after a teleport. */
  cut?: boolean;
  /** Above 1 gives more detail. */
  bias?: number;
  signals?: Record<string, number>;
}

/** One eye, or several, of which the one that wants most detail decides. */
export type Camera = (Eye | { cameras: readonly Eye[] }) & CameraExtras;

export interface ViewOptions {
  domains?: readonly string[];
  hysteresis?: {
    distance?: number;
    screen_size?: number;
    screen_error?: number;
    signal?: number;
    relative?: number;
  };
  /** In pixels, for `screen_error` heuristics. */
  max_error?: number;
  blend?: boolean;
  blend_steps?: number;
  cull?: boolean;
  sparse?: boolean;
  matched_only?: boolean;
  lockstep?: boolean;
  /** The most that the shown items may cost. `null` takes it away. */
  budget?: number | null;
  /** Gives each step the `cost` of all that is shown, even with no budget. */
  report_cost?: boolean;
  /** Keeps the description and place of each reported root in the view's `roots`. */
  describe?: boolean;
  /** Steps between a root's moves, for each level. The last is for all coarser ones. */
  move_every?: readonly number[];
}

export interface WatchOptions {
  /** Views of different scenes may have the same name. */
  scene?: string;
  cameras?: boolean;
}

export interface Explanation {
  path: string;
  parent: string | null;
  reason: "inactive" | "no_items" | "override" | "heuristic" | "default";
  selection: Selection | null;
  reported: boolean;
  bias: number;
  override?: Override & { path: string; from: "view" | "scene" };
  heuristic?: { name: string | null; index: number; definition: Heuristic };
  /** After bias, before hysteresis. */
  metric?: number;
  /** What a budget's bias left paid for this item. */
  from_leftover?: boolean;
}

export interface Hello {
  protocol: number;
  version: string;
  limits: Record<string, number>;
  /** How long an `edit_id` is remembered. */
  edit_id_ms?: number;
}

export interface SceneSummary {
  scene: string;
  roots: number;
  views: number;
  revision: number;
  keep: Keep | "file";
  /** Of its named views. */
  names: string[];
  /** Of the heuristics that its roots use. */
  domains: string[];
}

export interface Page extends Contents {
  revision: number;
  cursor: number | null;
  heuristics: Record<string, Heuristic>;
  assets?: Record<string, Asset>;
  roots: (Root | Instance)[];
}

export interface Opened {
  view: number;
  meta: Meta;
}

export interface Registered {
  revision: number;
  roots: number;
}

export interface Moved {
  revision: number;
  missing: Key[];
}

/** Only for a view with a budget, or `cost` alone with `report_cost`. */
export interface BudgetReport {
  bias?: number;
  cost?: number;
  over_budget?: boolean;
}

/** A position's 3 numbers, or a transform's 16. */
export type Place = readonly number[];

export type Description =
  Root | Instance | [path: string, id: number | null, asset: string, place: Place];

/** Only for a view with `describe`. */
export interface Described {
  heuristics?: Record<string, Heuristic>;
  assets?: Record<string, Asset>;
  described?: Description[];
  /** A key, its place, the next key, and so on. */
  moved?: (Key | Place)[];
}

export interface Changes extends BudgetReport, Described {
  view: number;
  seq: number | null;
  revision: number;
  roots: Key[];
  lods: (Selection | null)[];
  meta?: Meta;
  reset?: boolean;
  more?: boolean;
  budget_state?: number;
}

export interface WatchedCamera {
  view: number;
  camera: Camera | null;
  connected: boolean;
}

export interface Edited {
  scene: string;
  revision: number;
  roots: Key[];
  removed: Key[];
  /** An asset may have changed, and with it roots that are not listed. */
  assets?: boolean;
  meta?: Meta;
  reset?: boolean;
}

type Method<Params, Result = null> = { params: Params; result: Result };
type Nothing = Record<string, never>;
type InScene<Params = unknown> = { scene: string } & Params;
type InView<Params = unknown> = { view: number } & Params;

/** Numbers in a list, or the bytes of little-endian ones. */
type Column<Element> = readonly Element[] | ArrayBufferView;

export interface Methods {
  hello: Method<{ protocol: 1; token?: string }, Hello>;
  ping: Method<Nothing>;
  stats: Method<Nothing, Record<string, number>>;
  "scene.register": Method<InScene<Edit>, Registered>;
  "scene.move": Method<
    InScene<{ roots: Column<Key>; positions?: Column<number>; transforms?: Column<number> }>,
    Moved
  >;
  "scene.replace": Method<InScene<{ from: string; keep?: Keep; edit_id?: string }>, Registered>;
  "scene.get": Method<InScene<{ cursor?: number; limit?: number; roots?: readonly Key[] }>, Page>;
  "scene.follow": Method<InScene<{ moves?: boolean; stop?: boolean }>, { revision: number }>;
  "scene.list": Method<Nothing, SceneSummary[]>;
  "scene.drop": Method<InScene<{ edit_id?: string }>>;
  "scene.evaluate": Method<
    InScene<ViewOptions & { camera: Camera }>,
    { roots: Key[]; lods: Selection[] } & BudgetReport & Described
  >;
  "view.open": Method<InScene<ViewOptions & { name?: string }>, Opened & { resume: string }>;
  "view.camera": Method<InView<Camera>>;
  "view.set": Method<InView<ViewOptions>>;
  "view.override": Method<InView<{ overrides: Overrides }>>;
  "view.explain": Method<InView<{ root: Key }>, Explanation>;
  "view.watch": Method<{ name: string } & WatchOptions, InScene<Opened>>;
  "view.resume": Method<{ resume: string }, InScene<Opened>>;
  "view.restore": Method<InView<{ roots: Key[]; lods: Selection[]; budget_state?: number }>>;
  "view.close": Method<InView>;
}

export interface Notifications {
  changes: Changes;
  camera: WatchedCamera;
  edited: Edited;
  closed: { view: number; reason: string };
  error: Refusal & { method: string | null };
  shutdown: undefined;
}
