// The TypeScript shapes against the scene's JSON Schema. Each is reduced to one form, which keeps
// what both can say: kinds, keys, which keys are required, literals and the lengths of tuples.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import ts from "typescript";
import { PACKAGE } from "./support.js";

const schema = JSON.parse(fs.readFileSync(path.join(PACKAGE, "../../proto/scene.schema.json")));
const file = path.join(PACKAGE, "src/protocol.ts");
const program = ts.createProgram([file], { strict: true, lib: ["lib.es5.d.ts"], types: [] });
const checker = program.getTypeChecker();

/** `null` is left out: the schema has it for an empty section, and the types for a removal. */
function union(shapes) {
  const label = (shape) => JSON.stringify(shape.keys ? [shape.keys.type, shape.keys.asset] : shape);
  const sorted = shapes
    .flatMap((shape) => shape.anyOf ?? shape)
    .filter((shape) => shape !== "null" && shape !== "false")
    .map((shape) => (shape === "true" ? "boolean" : shape))
    .sort((a, b) => (label(a) < label(b) ? -1 : 1));
  return sorted.length === 1 ? sorted[0] : { anyOf: sorted };
}

/** An object with any other keys says nothing of those that it does not require. */
function object(entries, others) {
  const kept = entries.filter(([, , isRequired]) => isRequired || others !== "any");
  const keys = kept.map(([key, shape, isRequired]) => [isRequired ? key : `${key}?`, shape]);
  return { keys: Object.fromEntries(keys), others };
}

function ofType(type) {
  if (type.flags & ts.TypeFlags.Unknown) return "any";
  if (type.isStringLiteral()) return JSON.stringify(type.value);
  if (type.isUnion())
    return union(type.types.filter((it) => !(it.flags & ts.TypeFlags.Undefined)).map(ofType));
  if (!(type.flags & ts.TypeFlags.Object)) return checker.typeToString(type);
  if (checker.isArrayLikeType(type)) {
    const elements = checker.getTypeArguments(type).map(ofType);
    for (const element of elements) assert.deepEqual(element, elements[0]);
    return { list: elements[0], length: checker.isTupleType(type) ? elements.length : undefined };
  }
  const entries = type
    .getProperties()
    .map((it) => [
      it.name,
      ofType(checker.getTypeOfSymbol(it)),
      !(it.flags & ts.SymbolFlags.Optional),
    ]);
  const others = type.getStringIndexType();
  return object(entries, others && ofType(others));
}

/** Both schemas as one. `true` for a property leaves it as it is. */
function merge(base, more) {
  const own = Object.entries(more.properties ?? {}).filter(([, it]) => it !== true);
  const properties = { ...base.properties, ...Object.fromEntries(own) };
  return {
    ...base,
    ...more,
    properties,
    required: [base, more].flatMap((it) => it.required ?? []),
  };
}

function resolve({ $ref, ...own }) {
  return $ref
    ? merge(
        resolve(
          $ref
            .split("/")
            .slice(1)
            .reduce((at, key) => at[key], schema),
        ),
        own,
      )
    : own;
}

function ofSchema(given) {
  const { allOf, anyOf, ...node } = resolve(given);
  // Beside a type, `anyOf` only gives the lengths that a list may have.
  if (anyOf && !node.type) return union(anyOf.map(ofSchema));
  if (node.else) {
    // Some keys if the condition holds, and otherwise all but the one that it asks for.
    const { if: condition, then, else: otherwise, ...both } = node;
    const having = (isKept) => {
      const kept = Object.entries(both.properties).filter(([key]) => isKept(key));
      return { ...both, properties: Object.fromEntries(kept) };
    };
    const cases = [
      merge(
        having((key) => then.propertyNames.enum.includes(key)),
        condition,
      ),
      merge(
        having((key) => !condition.required.includes(key)),
        otherwise,
      ),
    ];
    return union(cases.map(ofSchema));
  }
  if (allOf) {
    const cases = allOf.map((it) => merge(merge(node, it.if), resolve(it.then)));
    return union([node, ...cases].map(ofSchema));
  }
  if (node.const ?? node.enum)
    return union((node.enum ?? [node.const]).map((it) => JSON.stringify(it)));
  return union([node.type ?? "any"].flat().map((kind) => ofKind(kind, node)));
}

function ofKind(kind, node) {
  if (kind === "array") {
    // A transform is typed as any list, as three.js and glTF give theirs.
    const isTuple = node.minItems === node.maxItems && node.maxItems < 16;
    return { list: ofSchema(node.items), length: isTuple ? node.maxItems : undefined };
  }
  if (kind !== "object") return kind === "integer" ? "number" : kind;
  const { properties = {}, required = [] } = node;
  const entries = Object.entries(properties).map(([key, it]) => [
    key,
    ofSchema(it),
    required.includes(key),
  ]);
  const others = node.additionalProperties ?? node.unevaluatedProperties ?? {};
  return object(entries, others ? ofSchema(others) : undefined);
}

test("a scene document's type is its schema's", () => {
  const exported = checker.getExportsOfModule(
    checker.getSymbolAtLocation(program.getSourceFile(file)),
  );
  const type = checker.getDeclaredTypeOfSymbol(
    exported.find(({ name }) => name === "SceneDocument"),
  );
  assert.deepEqual(ofType(type), ofSchema(schema));
});
