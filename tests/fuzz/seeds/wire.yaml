- [0, 1, hello, [{protocol: 1, token: 0123456789abcdef}]]
- stream: [[0, 1, ping, []], [2, stats, [{}]], [0, 2, scene.list, []]]
- [0, 1, scene.replace, [{scene: s, from: t, keep: memory}]]
- [0, 1, scene.get, [{scene: s, cursor: 7, limit: 10}]]
- [0, 1, scene.get, [{scene: s, roots: [/a, 7]}]]
- stream: [[0, 1, scene.follow, [{scene: s, moves: true, stop: false}]], [2, scene.drop, [{scene: s}]]]
- stream: [[0, 1, view.watch, [{name: n}]], [0, 2, view.resume, [{resume: r}]], [2, view.close, [{view: 1}]]]
- stream:
    - - 0
      - 1
      - scene.register
      - - scene: s
          keep: connection
          meta: {up_axis: Y, blob: !!binary AAEC, time: !ext-1 AAAAAQ==}
          heuristics:
            d: {type: distance, domain: imaging, thresholds: [1, 9.5], blend_thresholds: [2], center: [0, 1, 0]}
            s: {type: screen_size, projection: projectedExtent, thresholds: [0.1], extent: [[-1, 0, -1], [1, 2, 1]]}
            e: {type: screen_error, thresholds: [1, 4], vanish: true, radius: 2, outside: none, parts: [[0, 0, 0, 1]]}
            o: {type: other, domain: audio, gain: [1, 2], note: x}
          roots:
            - {path: /a, items: [hi, lo], costs: [9, 1], uris: [a, [b, c]], heuristics: [s, d, e], position: [1, 2, 3], data: [1.5, null]}
            - path: /a/hi/b
              id: 7
              items: 3
              default_index: 1
              heuristics: [o, {type: signal, signal: ms, thresholds: [16]}]
              transform: [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 4, 5, 6, 1]
          overrides: {/a/lo: {mode: indexedLOD, index: 0.5}}
    - [2, view.open, [{scene: s, name: n, domains: [imaging, audio], blend: true, blend_steps: 4, budget: 5}]]
    - - 2
      - view.camera
      - [{view: 1, seq: 1, position: [0, 0, 9], rotation: [0, 0, 0, 1], lens: {fov_y: 60, aspect: 1, near: 0.1, far: 99}}]
    - [2, scene.move, [{scene: s, roots: [/a, 9], positions: [0, 0, 1, 0, 0, 2]}]]
    - [2, view.override, [{view: 1, overrides: {/: {mode: allLOD}, /a: null}}]]
    - [2, view.explain, [{view: 1, root: 7}]]
    - [2, view.camera, [{view: 1, cameras: [{position: [0, 0, 0]}, {position: [5, 0, 0]}], cut: true, after: 5, bias: 2, signals: {ms: 20}}]]
    - [2, scene.register, [{scene: s, if_revision: 3, assets: {t: {items: 3}}, update: [{id: 7, asset: t, data: null, position: [1, 2, 3]}]}]]
    - [2, scene.register, [{scene: s, update: [{id: 7, asset: null, items: 1, costs: [4], heuristics: []}, {path: /a, uris: null, default_index: 1}]}]]
    - [2, scene.register, [{scene: s, owned: true, remove_below: [/a/lo], roots: [{path: /a/hi/b, id: 7, items: [x]}, {path: /o, items: 1}]}]]
    - [2, scene.register, [{scene: s, remove: [7], heuristics: {o: null}}]]
- stream:
    - [2, scene.register, [{scene: s, roots: [{path: /a, id: 1, items: 2, heuristics: [{type: screen_size, thresholds: [0.1]}]}]}]]
    - [2, scene.move, [{scene: s, roots: !!binary AQAAAA==, positions: !!binary AAAAAAAA8D8AAAAAAADwPwAAAAAAAPA/}]]
    - [2, scene.move, [{scene: s, roots: [1], transforms: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]}]]
    - [2, view.set, [{view: 1, hysteresis: {distance: 1, screen_size: 0, signal: 2, relative: 0.1}, sparse: true, matched_only: true, cull: false, lockstep: true, budget: null}]]
    - [0, 1, scene.evaluate, [{scene: s, camera: {position: [0, 0, 5], lens: {window: [-1, -1, 1, 1], near: 0, far: 9, orthographic: true}}}]]
    - [2, view.explain, [{view: 1, root: /a}]]
- stream:
    - - 2
      - scene.register
      - - scene: s
          heuristics:
            e: {type: screen_error, thresholds: [1, 4], extent: [[-1, -1, -1], [1, 1, 1]], outside: none, parts: [[0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1]]}
          assets:
            t: {items: [hi, lo], costs: [9, 1], uris: [null, a], default_index: 1, heuristics: [e, {type: distance, thresholds: [9], vanish: true}]}
          roots: [{path: /a, asset: t}, {path: /a/hi/b, id: 7, asset: t, position: [1, 2, 3]}]
    - [2, view.open, [{scene: s, sparse: true, max_error: 8, hysteresis: {screen_error: 2}}]]
    - [2, view.camera, [{view: 1, position: [0, 0, 9], lens: {fov_y: 60, aspect: 1, near: 0.1, far: 99, height: 720}}]]
    - [2, scene.register, [{scene: s, assets: {t: {items: [hi]}}}]]
    - [0, 1, scene.get, [{scene: s, roots: [7]}]]
    - [2, scene.register, [{scene: s, remove: [/a], assets: {t: null}}]]
- stream:
    - [0, 1, client.list, [{cursor: 65}]]
    - [0, 2, client.close, [{client: 7}]]
    - [0, 3, backup.restore, [{scenes: [{scene: a, from: a~1}, {scene: b, from: b~1}]}]]
- stream:
    - [0, 1, backup.read, [{scene: s, page: 2}]]
    - [0, 2, scene.register, [{scene: s, from_backup: true, heuristics: {h: {type: screen_error, pixels: 4}}}]]
- stream:
    - - 2
      - scene.register
      - - scene: s
          heuristics: {d: {type: distance, thresholds: [4, 9], blend_thresholds: [6], vanish: true}}
          roots: [{path: /a, items: [hi, lo], costs: [9, 1], heuristics: [d]}, {path: /a/hi/b, id: 7, items: 2, heuristics: [d]}]
    - [2, view.open, [{scene: s, sparse: true, blend: true, budget: 9, hysteresis: {distance: 3}}]]
    - [2, view.restore, [{view: 1, roots: [/a, 7], lods: [0.25, none], budget_state: 21}]]
    - [2, view.restore, [{view: 1, roots: [/gone, /a/hi/b], lods: [all, 300]}]]
    - [2, view.camera, [{view: 1, position: [0, 0, 5]}]]
    - [2, view.camera, [{view: 1, position: [0, 0, 8]}]]
