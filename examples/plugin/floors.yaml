# From [0, 0, 0], both desks are 4 away. With the plug-in, the one upstairs shows item 1.
# Without it, lodd falls through to `plain`, and both show item 0.
heuristics:
  indoors: {type: weighted_distance, domain: imaging, weights: [1, 5, 1], thresholds: [10, 40]}
  plain: {type: distance, domain: imaging, thresholds: [10, 40]}
roots:
  - {path: /Office/Ground/Desk, items: 3, heuristics: [indoors, plain], position: [4, 0, 0]}
  - {path: /Office/Upstairs/Desk, items: 3, heuristics: [indoors, plain], position: [0, 4, 0]}
