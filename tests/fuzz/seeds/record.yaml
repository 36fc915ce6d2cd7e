# Each entry is one record, or a list of them.
- {meta: {up_axis: Y}, roots: [{path: /a, items: 2, position: [1, 2, 3], data: {k: [1, x]}}]}
- - heuristics:
      d: {type: distance, domain: imaging, thresholds: [1, 2], blend_thresholds: [1.5], center: [0, 1, 0]}
      s: {type: screen_size, projection: projectedExtent, thresholds: [0.5], extent: [[0, 0, 0], [1, 1, 1]]}
      t: {type: signal, signal: ms, thresholds: [16]}
      o: {type: other, reach: [1, 2]}
  - roots:
      - {path: /a/x/b, id: 7, items: 2, costs: [5, 1], heuristics: [d, o, {type: distance}]}
      - {path: /a, items: [x, y], default_index: 1, heuristics: [s]}
      - {path: /c, items: 1, transform: [0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, 4, 5, 6, 1]}
  - overrides: {/: {mode: noLOD}, /a/x: {mode: indexedLOD, index: 0.5}}
  - [7, [1, 2, 3], /gone, [0, 0, 0], true]
  - [/a, [0, 1, 0, -1, 0, 0, 0, 0, 1, 9, 9, 9], false]
  - {remove: [/c], heuristics: {t: null}, overrides: {/: null}}
- - roots: [{path: /a, id: 1, items: [x]}, {path: /a/x/b, items: [y]}, {path: /a/x/b/y/c, items: 0}]
  - [/a/x/b, [5, 0, 0], true]
  - {remove: [1], roots: [{path: /a/x/b, id: 1, items: 3}]}
  - [false]
- - heuristics:
      e: {type: screen_error, thresholds: [1, 4], vanish: true, radius: 2, outside: none, parts: [[0, 0, 0, 1]]}
      old: {type: screenError, pixels: 4}
    assets:
      t: {items: [x, y], costs: [9, 1], uris: [null, [a, b]], heuristics: [e, {type: distance, thresholds: [9], vanish: true}]}
  - roots: [{path: /a, asset: t}, {path: /a/x/b, id: 7, asset: t, position: [1, 2, 3]}]
  - assets: {t: {items: [x], default_index: 1}}
  - {remove: [/a], assets: {t: null}, heuristics: {e: null}}
- - {assets: {t: {items: [x]}}, roots: [{path: /a, id: 1, asset: t}, {path: /a/x/b, items: 1}, {path: /g/c, items: 1}]}
  - null
  - {remove_below: [/g], update: [{id: 1, asset: null, costs: [3], data: x}, {path: /a/x/b, position: [1, 2, 3]}]}
