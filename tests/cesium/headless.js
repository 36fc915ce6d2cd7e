// CesiumJS's traversal, with every tile loaded and no WebGL.
import { readFileSync } from "node:fs";

import * as C from "@cesium/engine";

const ASPECT = 16 / 9;
const HOST = "http://files.invalid"; // never reached: requests are answered from the disk

const pathOf = (url) => decodeURIComponent(new URL(url).pathname);

console.warn = () => {};
C.RequestScheduler.throttleRequests = false;
C.ApproximateTerrainHeights.initialize = async () => {};
C.Cesium3DTileContentFactory.b3dm = (tileset, tile, resource) => ({ drawn: pathOf(resource.url) });
C.Resource._Implementations.loadWithXhr = (url, type, method, data, headers, deferred) => {
  const path = pathOf(url);
  const bytes = /\.(b3dm|glb)$/.test(path) ? Buffer.from("b3dm\0\0\0\0") : readFileSync(path);
  deferred.resolve(type === "text" ? bytes.toString() : new Uint8Array(bytes).buffer);
};

async function loadAll(tile) {
  if (!tile.hasEmptyContent) {
    await tile.requestContent();
    tile._contentState = C.Cesium3DTileContentState.READY;
  }
  for (const child of tile.children) await loadAll(child);
}

// A camera is {position, rotation, fov_y, height}, at 16:9.
export function frameOf({ position, rotation, fov_y, height }, culls) {
  const turn = C.Quaternion.unpack(rotation);
  const axes = C.Matrix3.fromQuaternion(C.Quaternion.normalize(turn, turn));
  const axis = (index) => C.Matrix3.getColumn(axes, index, new C.Cartesian3());
  const positionWC = C.Cartesian3.unpack(position);
  const directionWC = C.Cartesian3.negate(axis(2), new C.Cartesian3());
  const fov = 2 * Math.atan(Math.tan(C.Math.toRadians(fov_y) / 2) * ASPECT);
  const frustum = new C.PerspectiveFrustum({ fov, aspectRatio: ASPECT, near: 0.01, far: 1e10 });
  const positionCartographic = C.Cartographic.fromCartesian(positionWC) ?? new C.Cartographic();
  return {
    mode: C.SceneMode.SCENE3D,
    pixelRatio: 1,
    verticalExaggeration: 1,
    verticalExaggerationRelativeHeight: 0,
    context: { drawingBufferWidth: height * ASPECT, drawingBufferHeight: height },
    camera: { positionWC, directionWC, positionCartographic, frustum },
    cullingVolume: culls
      ? frustum.computeCullingVolume(positionWC, directionWC, axis(1))
      : new C.CullingVolume([]),
  };
}

export async function load(path) {
  const tileset = await C.Cesium3DTileset.fromUrl(HOST + encodeURI(path), {
    cullWithChildrenBounds: false,
    dynamicScreenSpaceError: false,
    foveatedScreenSpaceError: false,
  });
  await loadAll(tileset.root);
  // Each new tile has scaled the tileset's error by its own transform, in place of the top tile's.
  tileset.root.updateGeometricErrorScale();
  return tileset;
}

export function traverse(tileset, frame) {
  frame.frameNumber = ++tileset._updatedVisibilityFrame;
  C.Cesium3DTilesetBaseTraversal.selectTiles(tileset, frame);
}
