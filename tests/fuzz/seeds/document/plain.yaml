meta: {up_axis: Y, note: "caf\u00e9\n", blob: !!binary AAEC, tag: !ext5 AQ==, 7: [.inf, 0x1F, 0o7, ~]}
heuristics:
  tree:
    type: distance
    domain: imaging
    thresholds: [10, 50.5, 1e2]
    blend_thresholds: [11]
    center: [0, 4, 0]
    extent: [[-2, 0, -2], [2, 8, 2]]
  other: {type: fog, density: !!float 2, name: !!str 12}
roots:
  - path: /Tower
    items: [high, low]
    costs: [9, 1]
    heuristics: [tree, {type: screen_size, projection: projectedExtent}]
    position: [100, 0, 40]
overrides:
  /Tower/high: {mode: indexedLOD, index: 1.5}
