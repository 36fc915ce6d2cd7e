import type { Material } from "three";

/*
 * A fade travels in the instance's colour, as (1 - low, high, 1): that is the one attribute that
 * three.js keeps for each mesh and not for each geometry. At rest it is white, and so harmless.
 */
const VERTEX = `
#ifdef USE_INSTANCING_COLOR
  loddFade = vec2(1.0 - instanceColor.x, instanceColor.y);
  #undef USE_INSTANCING_COLOR
#else
  loddFade = vec2(0.0, 1.0);
#endif`;

/* A 4 × 4 ordered dither. Its values are fixed, so that a pixel's owner cannot be in doubt. */
const FRAGMENT = `
vec2 loddFine = mod(floor(gl_FragCoord.xy), 2.0);
vec2 loddCoarse = mod(floor(gl_FragCoord.xy / 2.0), 2.0);
float loddDither = (4.0 * mod(2.0 * loddFine.x + 3.0 * loddFine.y, 4.0) +
  mod(2.0 * loddCoarse.x + 3.0 * loddCoarse.y, 4.0) + 0.5) / 16.0;
if (loddDither < loddFade.x || loddDither >= loddFade.y) discard;`;

const STEPS = 16;
const patched = new WeakSet<Material>();

export function fadeColour(low: number, high: number): [number, number, number] {
  return [1 - Math.round(low * STEPS) / STEPS, Math.round(high * STEPS) / STEPS, 1];
}

/** Has a material discard the pixels that an instance's fade leaves out. */
export function addDither(material: Material): void {
  if (patched.has(material)) return;
  patched.add(material);
  const compile = material.onBeforeCompile.bind(material);
  const key = material.customProgramCacheKey();
  material.customProgramCacheKey = () => `lodd ${key}`;
  material.onBeforeCompile = (shader, renderer) => {
    compile(shader, renderer);
    shader.vertexShader = insert(shader.vertexShader, VERTEX);
    shader.fragmentShader = insert(shader.fragmentShader, FRAGMENT);
  };
  material.needsUpdate = true;
}

function insert(source: string, code: string): string {
  return source.replace(/void\s+main\s*\(\s*\)\s*{/, `varying vec2 loddFade;\n$&${code}\n`);
}
