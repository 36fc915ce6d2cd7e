export { cameraOf } from "./camera.js";
export type { Camera as ThreeCamera } from "three";
export { LodDriver } from "./driver.js";
export type { FrameOptions } from "./driver.js";
export { rootOf } from "./root.js";
export type { RootOptions } from "./root.js";
export { LodScene } from "./scene.js";
export type { LodSceneOptions } from "./scene.js";
export type { Fade } from "./show.js";
