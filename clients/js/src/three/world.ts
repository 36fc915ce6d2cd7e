import type { Matrix4, Object3D } from "three";

/**
 * Brings an object's `matrixWorld` up to date, with its ancestors', and gives it. From r185,
 * `updateWorldMatrix` skips an object that is not flagged, though its parent has moved; it also
 * clears flags that the renderer needs to reach the object's siblings.
 */
export function worldMatrixOf(object: Object3D): Matrix4 {
  const { parent, matrix, matrixWorld } = object;
  if (!object.matrixWorldAutoUpdate) return matrixWorld;
  if (object.matrixAutoUpdate) object.updateMatrix();
  if (!parent) return matrixWorld.copy(matrix);
  return matrixWorld.multiplyMatrices(worldMatrixOf(parent), matrix);
}
