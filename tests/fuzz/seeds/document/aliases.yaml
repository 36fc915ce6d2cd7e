---
roots:
  - &first {path: /a, items: &n 2, heuristics: &h [{type: signal, signal: ms}], data: &d {x: [1]}}
  - {<<: *first, path: /b, items: *n}
  - <<: [*first, {id: 4}]
    path: /c
    data: {<<: *d, y: *h}
...
