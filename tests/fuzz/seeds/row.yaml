# Each entry is one row.
- - edit: {meta: {up_axis: Y}, heuristics: {d: {type: distance, thresholds: [1]}}, assets: {a: {items: 2}}}
  - edit: {roots: [{path: /a, id: 1, items: [x], heuristics: [d]}, {path: /a/x/b, asset: a}]}
  - outdated: ["#1", /c]
  - {owner: 5, edit: {roots: [{path: /c, items: 1}]}}
  - move: {roots: [1, /gone], positions: [1, 2, 3, 4, 5, 6]}
  - {remove_owners: [5, 6], edit: {}}
- - move: {roots: [/a], transforms: [0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, 4, 5, 6, 1]}
