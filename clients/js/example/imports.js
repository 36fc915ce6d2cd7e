// The import map of the example and the town. A page cannot link to one, so this writes it in.
document.head.append(
  Object.assign(document.createElement("script"), {
    type: "importmap",
    textContent: JSON.stringify({
      imports: {
        lodd: "/dist/index.js",
        "lodd/three": "/dist/three/index.js",
        "@msgpack/msgpack": "/node_modules/@msgpack/msgpack/dist.esm/index.mjs",
        three: "/node_modules/three/build/three.module.js",
        "three/addons/": "/node_modules/three/examples/jsm/",
      },
    }),
  }),
);
