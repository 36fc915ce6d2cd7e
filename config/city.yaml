# A small city, in metres with Y up: an avenue along X, a plaza ringed by towers, four quarters,
# a park and a harbour. `./dev run` serves it; proto/scene.md explains each key.
meta: {meters_per_unit: 1, up_axis: Y}

heuristics:
  # From afar a quarter is one skyline mesh, and the houses in it are not even considered.
  quarter:
    type: distance
    domain: imaging
    extent: [[-105, 0, -65], [105, 20, 65]]
    thresholds: [260]
  house:
    type: distance
    domain: imaging
    extent: [[-10, 0, -10], [10, 14, 10]]
    thresholds: [60, 130, 220]
    blend_thresholds: [66, 143, 242]
  tree: {type: distance, domain: imaging, center: [0, 4, 0], thresholds: [50, 120, 240]}
  boat:
    type: screen_size
    domain: imaging
    extent: [[-9, 0, -3], [9, 8, 3]]
    thresholds: [0.02, 0.004, 0.001]
  facade:
    type: screen_size
    domain: imaging
    projection: projectedExtent
    extent: [[-12, 0, -12], [12, 90, 12]]
    thresholds: [0.2, 0.04, 0.01]
  # Screen size needs a lens. A camera without one falls through to this.
  landmark: {type: distance, domain: imaging, thresholds: [120, 250, 500]}
  # Exact collisions up close, a box beyond, then nothing.
  solid: {type: distance, domain: physics, thresholds: [25, 80]}
  sound: {type: distance, domain: audio, thresholds: [30, 90], blend_thresholds: [45, 120]}
  # Follows the frame time that the viewer reports, in milliseconds.
  effects: {type: signal, domain: imaging, signal: frame_ms, thresholds: [17, 33]}

roots:
  # The plaza.
  - path: /Plaza/Fountain
    items: [particles, sheets, still]
    heuristics: [effects, tree, sound]
    costs: [60000, 4000, 300]
    data: {asset: plaza/fountain.usd}
  - {path: /Plaza/Lime1, items: 4, heuristics: [tree], position: [33, 0, 9]}
  - {path: /Plaza/Lime2, items: 4, heuristics: [tree], position: [24, 0, 24]}
  - {path: /Plaza/Lime3, items: 4, heuristics: [tree], position: [9, 0, 33]}
  - {path: /Plaza/Lime4, items: 4, heuristics: [tree], position: [-9, 0, 33]}
  - {path: /Plaza/Lime5, items: 4, heuristics: [tree], position: [-24, 0, 24]}
  - {path: /Plaza/Lime6, items: 4, heuristics: [tree], position: [-33, 0, 9]}
  - {path: /Plaza/Lime7, items: 4, heuristics: [tree], position: [-33, 0, -9]}
  - {path: /Plaza/Lime8, items: 4, heuristics: [tree], position: [-24, 0, -24]}
  - {path: /Plaza/Lime9, items: 4, heuristics: [tree], position: [-9, 0, -33]}
  - {path: /Plaza/Lime10, items: 4, heuristics: [tree], position: [9, 0, -33]}
  - {path: /Plaza/Lime11, items: 4, heuristics: [tree], position: [24, 0, -24]}
  - {path: /Plaza/Lime12, items: 4, heuristics: [tree], position: [33, 0, -9]}

  # The towers. A roof garden lies in the item `high`, so it counts only while that is shown.
  - path: /Towers/Clock
    items: &floors [high, medium, low, proxy]
    heuristics: &tower [facade, landmark, solid]
    costs: &triangles [400000, 60000, 5000, 12]
    position: [0, 0, -72]
  - {path: /Towers/Clock/high/Garden, items: 4, heuristics: [tree], position: [7, 90, -65]}
  - path: /Towers/Bank
    items: *floors
    heuristics: *tower
    costs: *triangles
    position: [51, 0, -51]
  - {path: /Towers/Bank/high/Garden, items: 4, heuristics: [tree], position: [58, 90, -44]}
  - path: /Towers/Hotel
    items: *floors
    heuristics: *tower
    costs: *triangles
    position: [51, 0, 51]
  - {path: /Towers/Hotel/high/Garden, items: 4, heuristics: [tree], position: [58, 90, 58]}
  - path: /Towers/Opera
    items: *floors
    heuristics: *tower
    costs: *triangles
    position: [0, 0, 72]
  - {path: /Towers/Opera/high/Garden, items: 4, heuristics: [tree], position: [7, 90, 79]}
  - path: /Towers/Press
    items: *floors
    heuristics: *tower
    costs: *triangles
    position: [-51, 0, 51]
  - {path: /Towers/Press/high/Garden, items: 4, heuristics: [tree], position: [-44, 90, 58]}
  - path: /Towers/Guild
    items: *floors
    heuristics: *tower
    costs: *triangles
    position: [-51, 0, -51]
  - {path: /Towers/Guild/high/Garden, items: 4, heuristics: [tree], position: [-44, 90, -44]}

  # The avenue.
  - {path: /Avenue/Plane1, items: 4, heuristics: [tree], position: [-306, 0, -14]}
  - {path: /Avenue/Plane2, items: 4, heuristics: [tree], position: [-306, 0, 14]}
  - {path: /Avenue/Plane3, items: 4, heuristics: [tree], position: [-282, 0, -14]}
  - {path: /Avenue/Plane4, items: 4, heuristics: [tree], position: [-282, 0, 14]}
  - {path: /Avenue/Plane5, items: 4, heuristics: [tree], position: [-258, 0, -14]}
  - {path: /Avenue/Plane6, items: 4, heuristics: [tree], position: [-258, 0, 14]}
  - {path: /Avenue/Plane7, items: 4, heuristics: [tree], position: [-234, 0, -14]}
  - {path: /Avenue/Plane8, items: 4, heuristics: [tree], position: [-234, 0, 14]}
  - {path: /Avenue/Plane9, items: 4, heuristics: [tree], position: [-210, 0, -14]}
  - {path: /Avenue/Plane10, items: 4, heuristics: [tree], position: [-210, 0, 14]}
  - {path: /Avenue/Plane11, items: 4, heuristics: [tree], position: [-186, 0, -14]}
  - {path: /Avenue/Plane12, items: 4, heuristics: [tree], position: [-186, 0, 14]}
  - {path: /Avenue/Plane13, items: 4, heuristics: [tree], position: [-162, 0, -14]}
  - {path: /Avenue/Plane14, items: 4, heuristics: [tree], position: [-162, 0, 14]}
  - {path: /Avenue/Plane15, items: 4, heuristics: [tree], position: [-138, 0, -14]}
  - {path: /Avenue/Plane16, items: 4, heuristics: [tree], position: [-138, 0, 14]}
  - {path: /Avenue/Plane17, items: 4, heuristics: [tree], position: [-114, 0, -14]}
  - {path: /Avenue/Plane18, items: 4, heuristics: [tree], position: [-114, 0, 14]}
  - {path: /Avenue/Plane19, items: 4, heuristics: [tree], position: [-90, 0, -14]}
  - {path: /Avenue/Plane20, items: 4, heuristics: [tree], position: [-90, 0, 14]}
  - {path: /Avenue/Plane21, items: 4, heuristics: [tree], position: [-66, 0, -14]}
  - {path: /Avenue/Plane22, items: 4, heuristics: [tree], position: [-66, 0, 14]}
  - {path: /Avenue/Plane23, items: 4, heuristics: [tree], position: [66, 0, -14]}
  - {path: /Avenue/Plane24, items: 4, heuristics: [tree], position: [66, 0, 14]}
  - {path: /Avenue/Plane25, items: 4, heuristics: [tree], position: [90, 0, -14]}
  - {path: /Avenue/Plane26, items: 4, heuristics: [tree], position: [90, 0, 14]}
  - {path: /Avenue/Plane27, items: 4, heuristics: [tree], position: [114, 0, -14]}
  - {path: /Avenue/Plane28, items: 4, heuristics: [tree], position: [114, 0, 14]}
  - {path: /Avenue/Plane29, items: 4, heuristics: [tree], position: [138, 0, -14]}
  - {path: /Avenue/Plane30, items: 4, heuristics: [tree], position: [138, 0, 14]}
  - {path: /Avenue/Plane31, items: 4, heuristics: [tree], position: [162, 0, -14]}
  - {path: /Avenue/Plane32, items: 4, heuristics: [tree], position: [162, 0, 14]}
  - {path: /Avenue/Plane33, items: 4, heuristics: [tree], position: [186, 0, -14]}
  - {path: /Avenue/Plane34, items: 4, heuristics: [tree], position: [186, 0, 14]}
  - {path: /Avenue/Plane35, items: 4, heuristics: [tree], position: [210, 0, -14]}
  - {path: /Avenue/Plane36, items: 4, heuristics: [tree], position: [210, 0, 14]}
  - {path: /Avenue/Plane37, items: 4, heuristics: [tree], position: [234, 0, -14]}
  - {path: /Avenue/Plane38, items: 4, heuristics: [tree], position: [234, 0, 14]}
  - {path: /Avenue/Plane39, items: 4, heuristics: [tree], position: [258, 0, -14]}
  - {path: /Avenue/Plane40, items: 4, heuristics: [tree], position: [258, 0, 14]}
  - {path: /Avenue/Plane41, items: 4, heuristics: [tree], position: [282, 0, -14]}
  - {path: /Avenue/Plane42, items: 4, heuristics: [tree], position: [282, 0, 14]}
  - {path: /Avenue/Plane43, items: 4, heuristics: [tree], position: [306, 0, -14]}
  - {path: /Avenue/Plane44, items: 4, heuristics: [tree], position: [306, 0, 14]}

  # The Mills quarter.
  - {path: /Mills, items: [streets, skyline], heuristics: [quarter, solid], position: [-210, 0, -105]}
  - {path: /Mills/streets/A1, items: 4, heuristics: [house, solid], position: [-304, 0, -160]}
  - {path: /Mills/streets/A2, items: 4, heuristics: [house, solid], position: [-276, 0, -160]}
  - {path: /Mills/streets/A3, items: 4, heuristics: [house, solid], position: [-224, 0, -160]}
  - {path: /Mills/streets/A4, items: 4, heuristics: [house, solid], position: [-196, 0, -160]}
  - {path: /Mills/streets/A5, items: 4, heuristics: [house, solid], position: [-144, 0, -160]}
  - {path: /Mills/streets/A6, items: 4, heuristics: [house, solid], position: [-116, 0, -160]}
  - {path: /Mills/streets/B1, items: 4, heuristics: [house, solid], position: [-304, 0, -132]}
  - {path: /Mills/streets/B2, items: 4, heuristics: [house, solid], position: [-276, 0, -132]}
  - {path: /Mills/streets/B3, items: 4, heuristics: [house, solid], position: [-224, 0, -132]}
  - {path: /Mills/streets/B4, items: 4, heuristics: [house, solid], position: [-196, 0, -132]}
  - {path: /Mills/streets/B5, items: 4, heuristics: [house, solid], position: [-144, 0, -132]}
  - {path: /Mills/streets/B6, items: 4, heuristics: [house, solid], position: [-116, 0, -132]}
  - {path: /Mills/streets/C1, items: 4, heuristics: [house, solid], position: [-304, 0, -78]}
  - {path: /Mills/streets/C2, items: 4, heuristics: [house, solid], position: [-276, 0, -78]}
  - {path: /Mills/streets/C3, items: 4, heuristics: [house, solid], position: [-224, 0, -78]}
  - {path: /Mills/streets/C4, items: 4, heuristics: [house, solid], position: [-196, 0, -78]}
  - {path: /Mills/streets/C5, items: 4, heuristics: [house, solid], position: [-144, 0, -78]}
  - {path: /Mills/streets/C6, items: 4, heuristics: [house, solid], position: [-116, 0, -78]}
  - {path: /Mills/streets/D1, items: 4, heuristics: [house, solid], position: [-304, 0, -50]}
  - {path: /Mills/streets/D2, items: 4, heuristics: [house, solid], position: [-276, 0, -50]}
  - {path: /Mills/streets/D3, items: 4, heuristics: [house, solid], position: [-224, 0, -50]}
  - {path: /Mills/streets/D4, items: 4, heuristics: [house, solid], position: [-196, 0, -50]}
  - {path: /Mills/streets/D5, items: 4, heuristics: [house, solid], position: [-144, 0, -50]}
  - {path: /Mills/streets/D6, items: 4, heuristics: [house, solid], position: [-116, 0, -50]}

  # The Hill quarter.
  - {path: /Hill, items: [streets, skyline], heuristics: [quarter, solid], position: [210, 0, -105]}
  - {path: /Hill/streets/A1, items: 4, heuristics: [house, solid], position: [116, 0, -160]}
  - {path: /Hill/streets/A2, items: 4, heuristics: [house, solid], position: [144, 0, -160]}
  - {path: /Hill/streets/A3, items: 4, heuristics: [house, solid], position: [196, 0, -160]}
  - {path: /Hill/streets/A4, items: 4, heuristics: [house, solid], position: [224, 0, -160]}
  - {path: /Hill/streets/A5, items: 4, heuristics: [house, solid], position: [276, 0, -160]}
  - {path: /Hill/streets/A6, items: 4, heuristics: [house, solid], position: [304, 0, -160]}
  - {path: /Hill/streets/B1, items: 4, heuristics: [house, solid], position: [116, 0, -132]}
  - {path: /Hill/streets/B2, items: 4, heuristics: [house, solid], position: [144, 0, -132]}
  - {path: /Hill/streets/B3, items: 4, heuristics: [house, solid], position: [196, 0, -132]}
  - {path: /Hill/streets/B4, items: 4, heuristics: [house, solid], position: [224, 0, -132]}
  - {path: /Hill/streets/B5, items: 4, heuristics: [house, solid], position: [276, 0, -132]}
  - {path: /Hill/streets/B6, items: 4, heuristics: [house, solid], position: [304, 0, -132]}
  - {path: /Hill/streets/C1, items: 4, heuristics: [house, solid], position: [116, 0, -78]}
  - {path: /Hill/streets/C2, items: 4, heuristics: [house, solid], position: [144, 0, -78]}
  - {path: /Hill/streets/C3, items: 4, heuristics: [house, solid], position: [196, 0, -78]}
  - {path: /Hill/streets/C4, items: 4, heuristics: [house, solid], position: [224, 0, -78]}
  - {path: /Hill/streets/C5, items: 4, heuristics: [house, solid], position: [276, 0, -78]}
  - {path: /Hill/streets/C6, items: 4, heuristics: [house, solid], position: [304, 0, -78]}
  - {path: /Hill/streets/D1, items: 4, heuristics: [house, solid], position: [116, 0, -50]}
  - {path: /Hill/streets/D2, items: 4, heuristics: [house, solid], position: [144, 0, -50]}
  - {path: /Hill/streets/D3, items: 4, heuristics: [house, solid], position: [196, 0, -50]}
  - {path: /Hill/streets/D4, items: 4, heuristics: [house, solid], position: [224, 0, -50]}
  - {path: /Hill/streets/D5, items: 4, heuristics: [house, solid], position: [276, 0, -50]}
  - {path: /Hill/streets/D6, items: 4, heuristics: [house, solid], position: [304, 0, -50]}

  # The Docks quarter.
  - {path: /Docks, items: [streets, skyline], heuristics: [quarter, solid], position: [-210, 0, 105]}
  - {path: /Docks/streets/A1, items: 4, heuristics: [house, solid], position: [-304, 0, 50]}
  - {path: /Docks/streets/A2, items: 4, heuristics: [house, solid], position: [-276, 0, 50]}
  - {path: /Docks/streets/A3, items: 4, heuristics: [house, solid], position: [-224, 0, 50]}
  - {path: /Docks/streets/A4, items: 4, heuristics: [house, solid], position: [-196, 0, 50]}
  - {path: /Docks/streets/A5, items: 4, heuristics: [house, solid], position: [-144, 0, 50]}
  - {path: /Docks/streets/A6, items: 4, heuristics: [house, solid], position: [-116, 0, 50]}
  - {path: /Docks/streets/B1, items: 4, heuristics: [house, solid], position: [-304, 0, 78]}
  - {path: /Docks/streets/B2, items: 4, heuristics: [house, solid], position: [-276, 0, 78]}
  - {path: /Docks/streets/B3, items: 4, heuristics: [house, solid], position: [-224, 0, 78]}
  - {path: /Docks/streets/B4, items: 4, heuristics: [house, solid], position: [-196, 0, 78]}
  - {path: /Docks/streets/B5, items: 4, heuristics: [house, solid], position: [-144, 0, 78]}
  - {path: /Docks/streets/B6, items: 4, heuristics: [house, solid], position: [-116, 0, 78]}
  - {path: /Docks/streets/C1, items: 4, heuristics: [house, solid], position: [-304, 0, 132]}
  - {path: /Docks/streets/C2, items: 4, heuristics: [house, solid], position: [-276, 0, 132]}
  - {path: /Docks/streets/C3, items: 4, heuristics: [house, solid], position: [-224, 0, 132]}
  - {path: /Docks/streets/C4, items: 4, heuristics: [house, solid], position: [-196, 0, 132]}
  - {path: /Docks/streets/C5, items: 4, heuristics: [house, solid], position: [-144, 0, 132]}
  - {path: /Docks/streets/C6, items: 4, heuristics: [house, solid], position: [-116, 0, 132]}
  - {path: /Docks/streets/D1, items: 4, heuristics: [house, solid], position: [-304, 0, 160]}
  - {path: /Docks/streets/D2, items: 4, heuristics: [house, solid], position: [-276, 0, 160]}
  - {path: /Docks/streets/D3, items: 4, heuristics: [house, solid], position: [-224, 0, 160]}
  - {path: /Docks/streets/D4, items: 4, heuristics: [house, solid], position: [-196, 0, 160]}
  - {path: /Docks/streets/D5, items: 4, heuristics: [house, solid], position: [-144, 0, 160]}
  - {path: /Docks/streets/D6, items: 4, heuristics: [house, solid], position: [-116, 0, 160]}

  # The Market quarter.
  - {path: /Market, items: [streets, skyline], heuristics: [quarter, solid], position: [210, 0, 105]}
  - {path: /Market/streets/A1, items: 4, heuristics: [house, solid], position: [116, 0, 50]}
  - {path: /Market/streets/A2, items: 4, heuristics: [house, solid], position: [144, 0, 50]}
  - {path: /Market/streets/A3, items: 4, heuristics: [house, solid], position: [196, 0, 50]}
  - {path: /Market/streets/A4, items: 4, heuristics: [house, solid], position: [224, 0, 50]}
  - {path: /Market/streets/A5, items: 4, heuristics: [house, solid], position: [276, 0, 50]}
  - {path: /Market/streets/A6, items: 4, heuristics: [house, solid], position: [304, 0, 50]}
  - {path: /Market/streets/B1, items: 4, heuristics: [house, solid], position: [116, 0, 78]}
  - {path: /Market/streets/B2, items: 4, heuristics: [house, solid], position: [144, 0, 78]}
  - {path: /Market/streets/B3, items: 4, heuristics: [house, solid], position: [196, 0, 78]}
  - {path: /Market/streets/B4, items: 4, heuristics: [house, solid], position: [224, 0, 78]}
  - {path: /Market/streets/B5, items: 4, heuristics: [house, solid], position: [276, 0, 78]}
  - {path: /Market/streets/B6, items: 4, heuristics: [house, solid], position: [304, 0, 78]}
  - {path: /Market/streets/C1, items: 4, heuristics: [house, solid], position: [116, 0, 132]}
  - {path: /Market/streets/C2, items: 4, heuristics: [house, solid], position: [144, 0, 132]}
  - {path: /Market/streets/C3, items: 4, heuristics: [house, solid], position: [196, 0, 132]}
  - {path: /Market/streets/C4, items: 4, heuristics: [house, solid], position: [224, 0, 132]}
  - {path: /Market/streets/C5, items: 4, heuristics: [house, solid], position: [276, 0, 132]}
  - {path: /Market/streets/C6, items: 4, heuristics: [house, solid], position: [304, 0, 132]}
  - {path: /Market/streets/D1, items: 4, heuristics: [house, solid], position: [116, 0, 160]}
  - {path: /Market/streets/D2, items: 4, heuristics: [house, solid], position: [144, 0, 160]}
  - {path: /Market/streets/D3, items: 4, heuristics: [house, solid], position: [196, 0, 160]}
  - {path: /Market/streets/D4, items: 4, heuristics: [house, solid], position: [224, 0, 160]}
  - {path: /Market/streets/D5, items: 4, heuristics: [house, solid], position: [276, 0, 160]}
  - {path: /Market/streets/D6, items: 4, heuristics: [house, solid], position: [304, 0, 160]}

  # The park.
  - {path: /Park/Oak1, items: 4, heuristics: [tree], position: [9, 0, -175]}
  - {path: /Park/Oak2, items: 4, heuristics: [tree], position: [-11, 0, -165]}
  - {path: /Park/Oak3, items: 4, heuristics: [tree], position: [2, 0, -195]}
  - {path: /Park/Oak4, items: 4, heuristics: [tree], position: [14, 0, -156]}
  - {path: /Park/Oak5, items: 4, heuristics: [tree], position: [-26, 0, -180]}
  - {path: /Park/Oak6, items: 4, heuristics: [tree], position: [25, 0, -191]}
  - {path: /Park/Oak7, items: 4, heuristics: [tree], position: [-8, 0, -144]}
  - {path: /Park/Oak8, items: 4, heuristics: [tree], position: [-16, 0, -205]}
  - {path: /Park/Oak9, items: 4, heuristics: [tree], position: [34, 0, -162]}
  - {path: /Park/Oak10, items: 4, heuristics: [tree], position: [-36, 0, -160]}
  - {path: /Park/Oak11, items: 4, heuristics: [tree], position: [17, 0, -212]}
  - {path: /Park/Oak12, items: 4, heuristics: [tree], position: [13, 0, -135]}
  - {path: /Park/Oak13, items: 4, heuristics: [tree], position: [-38, 0, -197]}
  - {path: /Park/Oak14, items: 4, heuristics: [tree], position: [45, 0, -185]}
  - {path: /Park/Oak15, items: 4, heuristics: [tree], position: [-27, 0, -136]}
  - {path: /Park/Oak16, items: 4, heuristics: [tree], position: [-6, 0, -224]}
  - {path: /Park/Oak17, items: 4, heuristics: [tree], position: [39, 0, -142]}
  - {path: /Park/Oak18, items: 4, heuristics: [tree], position: [-52, 0, -173]}
  - {path: /Park/Oak19, items: 4, heuristics: [tree], position: [38, 0, -213]}
  - {path: /Park/Oak20, items: 4, heuristics: [tree], position: [-3, 0, -120]}
  - {path: /Park/Oak21, items: 4, heuristics: [tree], position: [-36, 0, -218]}
  - {path: /Park/Oak22, items: 4, heuristics: [tree], position: [57, 0, -167]}
  - {path: /Park/Oak23, items: 4, heuristics: [tree], position: [-49, 0, -141]}
  - {path: /Park/Oak24, items: 4, heuristics: [tree], position: [13, 0, -234]}
  - {path: /Park/Oak25, items: 4, heuristics: [tree], position: [31, 0, -121]}
  - {path: /Park/Oak26, items: 4, heuristics: [tree], position: [-60, 0, -194]}
  - {path: /Park/Oak27, items: 4, heuristics: [tree], position: [58, 0, -202]}
  - {path: /Park/Oak28, items: 4, heuristics: [tree], position: [-25, 0, -115]}

  # The harbour.
  - {path: /Harbour/Boat1, items: 4, heuristics: [boat, tree], position: [42, 0, 145]}
  - {path: /Harbour/Boat2, items: 4, heuristics: [boat, tree], position: [26, 0, 167]}
  - {path: /Harbour/Boat3, items: 4, heuristics: [boat, tree], position: [0, 0, 175]}
  - {path: /Harbour/Boat4, items: 4, heuristics: [boat, tree], position: [-26, 0, 167]}
  - {path: /Harbour/Boat5, items: 4, heuristics: [boat, tree], position: [-42, 0, 145]}
  - {path: /Harbour/Boat6, items: 4, heuristics: [boat, tree], position: [70, 0, 156]}
  - {path: /Harbour/Boat7, items: 4, heuristics: [boat, tree], position: [55, 0, 181]}
  - {path: /Harbour/Boat8, items: 4, heuristics: [boat, tree], position: [30, 0, 199]}
  - {path: /Harbour/Boat9, items: 4, heuristics: [boat, tree], position: [0, 0, 205]}
  - {path: /Harbour/Boat10, items: 4, heuristics: [boat, tree], position: [-30, 0, 199]}
  - {path: /Harbour/Boat11, items: 4, heuristics: [boat, tree], position: [-55, 0, 181]}
  - {path: /Harbour/Boat12, items: 4, heuristics: [boat, tree], position: [-70, 0, 156]}

overrides:
  # The clock face must stay legible from anywhere.
  /Towers/Clock: {mode: indexedLOD, index: 0}
  /Towers/Clock/high: {mode: noOverride}
