// Describing views: the roots that they hold, and what each step says of them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Selections } from "../dist/core/selections.js";

const NOTHING = { added: [], moved: [], edited: [], removed: [] };
const changesOf = ({ added, moved, edited, removed }) => ({ added, moved, edited, removed });

test("a step's parts apply together, and a merged root counts once", () => {
  const held = new Selections();
  const take = (part) => held.take({ roots: [], lods: [], ...part });
  const { roots } = held.descriptions;
  const tree = (id, x = 0) => [`/${id}`, id, "tree", [x, 0, 0]];

  const first = { described: [tree(1), tree(2), tree(3)], roots: [1, 2, 3], lods: [0, 0, 0] };
  assert.equal(take({ ...first, reset: true, more: true }), undefined);
  assert.equal(roots.size, 0);
  const opened = take({ assets: { tree: { items: 2 } }, moved: [1, [5, 0, 0]] });
  assert.deepEqual(changesOf(opened), { ...NOTHING, added: [1, 2, 3] });
  const one = { path: "/1", id: 1, asset: "tree", items: 2, position: [5, 0, 0] };
  assert.deepEqual(roots.get(1), one);

  const merged = take({
    described: [tree(2, 1), tree(4)],
    moved: [1, [6, 0, 0], 2, [7, 0, 0], 3, [8, 0, 0], 9, [0, 0, 0]],
    roots: [3, 4, 9],
    lods: [null, null, null],
  });
  assert.deepEqual(changesOf(merged), { added: [], moved: [1], edited: [2], removed: [3] });
  assert.deepEqual([...roots.keys()], [1, 2]);
  assert.deepEqual(roots.get(2).position, [7, 0, 0]);
});
