import { Group, Matrix4 } from "three";
import type { Object3D } from "three";
import type { LoadModels, Models } from "./content.js";

/** What is used of three.js's `GLTFLoader`. */
export interface GltfLoader {
  parseAsync(data: ArrayBuffer, path: string): Promise<Gltf>;
}

interface Gltf {
  scene?: Object3D;
  parser: { json: unknown; getDependencies(type: "node"): Promise<unknown[]> };
}

interface GltfJson {
  nodes?: { extensions?: { MSFT_lod?: { ids?: number[] } } }[];
}

export function gltfLoading(own: GltfLoader | undefined, init?: RequestInit): LoadModels {
  // Imported only now, so that a page with its own loader needs none of the addons.
  const plain = async () => new (await import("three/addons/loaders/GLTFLoader.js")).GLTFLoader();
  const loader = own ? Promise.resolve(own) : plain();
  // Its failure is that of each load.
  loader.catch(() => {});
  return (url, signal) => loadGltf(loader, url, { ...init, signal });
}

/** It fetches the file itself, since a loader cannot cancel one request among others. */
async function loadGltf(
  loader: Promise<GltfLoader>,
  url: string,
  init: RequestInit,
): Promise<Models> {
  const response = await fetch(url, init);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const data = await response.arrayBuffer();
  const magic = String.fromCharCode(...new Uint8Array(data).subarray(0, 4));
  if (["b3dm", "i3dm", "pnts", "cmpt"].includes(magic)) {
    throw new Error(`it is ${magic}, not glTF; give the streamer a \`load\` that reads it`);
  }
  const { scene, parser } = await (
    await loader
  ).parseAsync(data, url.replace(/[^/?]*(\?.*)?$/, ""));
  const nodes = (await parser.getDependencies("node")) as Object3D[];

  const named = new Map(
    nodes.map((object, at) => [
      `/nodes/${at}`,
      { object, matrix: new Matrix4(), standsAlone: false },
    ]),
  );
  // A root's place is that of its finest node. A coarser one has its own, below the same parent.
  (parser.json as GltfJson).nodes?.forEach(({ extensions }, at) => {
    const ids = extensions?.MSFT_lod?.ids;
    if (!ids) return;
    named.get(`/nodes/${at}`)!.standsAlone = true;
    for (const id of ids) {
      const coarser = named.get(`/nodes/${id}`);
      coarser?.matrix.copy(matrixOf(nodes[at])).invert().multiply(matrixOf(coarser.object));
    }
  });
  return { whole: scene ?? new Group(), named };
}

function matrixOf(object: Object3D): Matrix4 {
  object.updateMatrix();
  return object.matrix;
}
