// three.js's cameras, as lodd's eyes.
import assert from "node:assert/strict";
import { cameraOf, check, makeLod, open, runChecks, THREE } from "./three-releases.js";

/** Cameras of every kind, each in a rig of its own. */
function cameras() {
  const perspective = () => new THREE.PerspectiveCamera(50, 1.5, 0.5, 90);
  const bare = (projection) => {
    const camera = new THREE.Camera();
    camera.projectionMatrix.copy(projection);
    return camera;
  };
  const offset = (camera) => {
    camera.zoom = 2.5;
    camera.setViewOffset(300, 200, 120, 30, 100, 90);
    return camera;
  };
  const { projectionMatrix } = perspective();
  const mirrored = perspective();
  mirrored.projectionMatrix.scale(new THREE.Vector3(-1, 1, 1));
  // As maps give their custom layers.
  const pose = new THREE.Matrix4()
    .makeRotationFromEuler(new THREE.Euler(1, 2, 3))
    .setPosition(4, 5, 6);
  const all = {
    offset: offset(Object.assign(perspective(), { filmOffset: 4 })),
    orthographic: offset(new THREE.OrthographicCamera(-3, 9, 7, -1, 0.5, 90)),
    "upside down": new THREE.OrthographicCamera(0, 800, 0, 600),
    "near behind": new THREE.OrthographicCamera(5, -5, 5, -5, -100, 100),
    mirrored,
    "cube face": new THREE.CubeCamera(0.5, 90, { texture: {} }).children[2],
    identity: new THREE.Camera(),
    bare: bare(projectionMatrix),
    "left-handed": bare(projectionMatrix.clone().scale(new THREE.Vector3(1, 1, -1))),
    "pose in the projection": bare(projectionMatrix.clone().multiply(pose)),
  };
  const depths = {
    webgpu: { coordinateSystem: THREE.WebGPUCoordinateSystem },
    reversed: { _reversedDepth: true },
  };
  for (const [name, settings] of Object.entries(depths)) {
    all[name] = Object.assign(perspective(), settings);
    all[name].updateProjectionMatrix();
  }
  for (const camera of Object.values(all)) {
    new THREE.Group().add(camera).rotateY(1).translateX(5);
    camera.position.set(1, 2, 3);
    camera.lookAt(9, -4, 2);
  }
  return all;
}

check("a lens has the corners of its camera's frustum, in a rig of any scale", async (t) => {
  const { lods } = await open(t);
  for (const scale of [
    [1, 1, 1],
    [100, 100, 100],
    [-0.1, 0.1, 0.1],
  ]) {
    for (const [name, camera] of Object.entries(cameras())) {
      camera.parent.scale.set(...scale);
      const { position, rotation, lens } = cameraOf(camera);
      await lods.view.step({ position, rotation, lens });

      const isFromZero = camera.reversedDepth || camera.coordinateSystem === 2001;
      const [left, bottom, right, top] = lens.window;
      const corners = [
        [left, bottom, lens.near],
        [right, top, lens.far],
      ].map(([x, y, depth]) =>
        new THREE.Vector3(x, y, -depth)
          .multiply(lens.orthographic ? { x: 1, y: 1, z: 1 } : { x: depth, y: depth, z: 1 })
          .applyQuaternion(new THREE.Quaternion(...rotation))
          .add(new THREE.Vector3(...position))
          .project(camera),
      );
      const box = new THREE.Box3().setFromPoints(corners);
      const wanted = [-1, -1, isFromZero ? 0 : -1, 1, 1, 1];
      const errors = [...box.min, ...box.max].map((value, at) => value - wanted[at]);
      assert.ok(Math.hypot(...errors) < 1e-6, `${name} at ${scale}: ${errors}`);
    }
  }
  const eyes = Object.values(cameras());
  assert.equal(cameraOf(new THREE.ArrayCamera(eyes)).cameras.length, eyes.length);
  assert.equal(cameraOf(eyes[0], 720).lens.height, 720);
});

check("no camera is refused, with no far plane or on a canvas of no size", async (t) => {
  const { lods, frame } = await open(t);
  const refusals = [];
  lods.view.on("refused", (error) => refusals.push(error.message));
  const endless = new THREE.PerspectiveCamera();
  Object.assign(endless.projectionMatrix.elements, { 10: -1, 14: -0.2 });
  const flat = [NaN, 0, Infinity].map((aspect) => new THREE.PerspectiveCamera(50, aspect));
  for (const camera of [...Object.values(cameras()), ...flat, endless]) await frame(camera);
  assert.deepEqual(refusals, []);
  assert.equal(lods.view.camera.lens.far, 1e15);
});

check("in a scaled rig, an object has a size exactly if three.js draws it", async (t) => {
  const { lods, frame } = await open(t);
  const lod = makeLod(0, -5000, [0, 1]);
  lods.add(lod, { heuristics: [{ type: "screen_size", thresholds: [0.001] }] });
  const camera = new THREE.PerspectiveCamera(90, 1, 0.1, 100);
  const rig = new THREE.Group().add(camera);
  rig.scale.setScalar(100);
  await frame(camera);
  rig.updateMatrixWorld();
  const isDrawn = lod.position.clone().project(camera).z < 1;
  assert.equal(isDrawn, Number(THREE.REVISION) <= 170);
  const size = isDrawn ? (Math.PI * 3) / 5000 ** 2 / 4 : 0;
  assert.ok(Math.abs((await lods.view.explain(lod.id)).metric - size) < 1e-15);
});

runChecks();
