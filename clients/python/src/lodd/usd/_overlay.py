"""Opinions over a stage's prims, gathered in memory and then written to a layer.

USD ignores opinions under a native instance. Those go into a class that the instance inherits, so
it stays an instance, and shares its prototype with all that get the same opinions.
"""

from dataclasses import dataclass, field
from typing import Any

from pxr import Sdf, Usd

from ._problems import refusal


@dataclass
class Attribute:
    kind: Sdf.ValueTypeName = field(repr=False)
    default: Any = None
    samples: dict[float, Any] = field(default_factory=dict)
    connections: list[Sdf.Path] = field(default_factory=list)
    is_uniform: bool = False
    _last: Any = field(default=None, repr=False)

    def hold(self, time: float, value: Any) -> None:
        """Tokens and integers are held between samples, so only a change needs one."""
        if not self.samples or value != self._last:
            self.samples[time] = self._last = value


@dataclass
class Spec:
    """The opinions on one prim. Two specs with the same repr say the same."""

    info: dict[str, Any] = field(default_factory=dict)
    variants: dict[str, str] = field(default_factory=dict)  # "" selects none
    attributes: dict[str, Attribute] = field(default_factory=dict)
    targets: dict[str, list[Sdf.Path]] = field(default_factory=dict)  # by relationship
    children: dict[str, "Spec"] = field(default_factory=dict)
    is_instance: bool = False
    source: Sdf.Path | None = field(default=None, repr=False)  # that it lies over, or is a copy of

    def child(self, name: str) -> "Spec":
        return self.children.get(name) or self.children.setdefault(name, Spec())

    def over(self, top: Usd.Prim, prim: Usd.Prim) -> "Spec":
        """The spec for `prim`, given that this is the spec for its ancestor `top`."""
        if prim == top:
            return self
        return self.over(top, prim.GetParent()).child(prim.GetName()).lies_over(prim)

    def lies_over(self, prim: Usd.Prim) -> "Spec":
        self.source, self.is_instance = prim.GetPath(), prim.IsInstance()
        return self

    def attribute(self, name: str, kind: Sdf.ValueTypeName) -> Attribute:
        return self.attributes.get(name) or self.attributes.setdefault(name, Attribute(kind))

    def uniform(self, name: str, kind: Sdf.ValueTypeName, value: Any) -> None:
        self.attributes[name] = Attribute(kind, value, is_uniform=True)

    def refer_to(self, reference: Sdf.Reference) -> None:
        self.info["references"] = Sdf.ReferenceListOp.Create(prependedItems=[reference])

    def point(self, source: Usd.Property, targets: list[Sdf.Path]) -> None:
        """Sets the targets of a relationship, or the connections of an attribute."""
        if isinstance(source, Usd.Relationship):
            self.targets[source.GetName()] = targets
        else:
            self.attribute(source.GetName(), source.GetTypeName()).connections = targets

    def repeat(self, other: "Spec") -> None:
        """Takes on another's opinions. The specs of their children are shared."""
        self.info.update(other.info)
        self.variants.update(other.variants)
        self.attributes.update(other.attributes)
        self.targets.update(other.targets)
        self.children.update(other.children)


class Overlay:
    """`name` is for the prims that it has to add to the stage."""

    def __init__(self, stage: Usd.Stage, name: str) -> None:
        self._stage = stage
        self._name = name
        self._top = Spec()
        self._ended: set[Sdf.Path] = set()
        self._classes: dict[str, Sdf.Path] = {}
        self._folder = Spec({"specifier": Sdf.SpecifierClass})  # of the classes
        self._folder_path = Sdf.Path(f"/{name}Classes")
        while any(layer.GetPrimAtPath(self._folder_path) for layer in stage.GetLayerStack()):
            self._folder_path = Sdf.Path(f"{self._folder_path}_")

    def over(self, prim: Usd.Prim) -> Spec:
        return self._top.over(prim.GetStage().GetPseudoRoot(), prim)

    def free_name(self, parent: Usd.Prim) -> str:
        name = self._name
        while parent.GetChild(name):
            name += "_"
        return name

    def new_class(self) -> tuple[Sdf.Path, Spec]:
        name = f"Source{len(self._folder.children)}"
        spec = self._folder.child(name)
        spec.info["specifier"] = Sdf.SpecifierClass
        return self._folder_path.AppendChild(name), spec

    def end_instances(self, prim: Usd.Prim) -> None:
        """Makes plain prims of the native instances at and above `prim`."""
        while prim:
            if prim.IsInstance() and prim.GetPath() not in self._ended:
                refuse_ignored_opinions(prim)
                self._ended.add(prim.GetPath())
                self.over(prim).info["instanceable"] = False
            prim = prim.GetParent()

    def write(self, layer: Sdf.Layer) -> None:
        with Sdf.ChangeBlock():
            self._write_children(self._top, layer.pseudoRoot)
            if self._folder.children or self._classes:
                self._write(self._folder, Sdf.CreatePrimInLayer(layer, self._folder_path))

    def _write_children(self, spec: Spec, parent: Sdf.PrimSpec) -> None:
        for name, child in spec.children.items():
            self._write(child, Sdf.CreatePrimInLayer(parent.layer, parent.path.AppendChild(name)))

    def _write(self, spec: Spec, prim: Sdf.PrimSpec) -> None:
        for key, value in spec.info.items():
            prim.SetInfo(key, value)
        for name, variant in spec.variants.items():
            if variant:
                prim.variantSelections[name] = variant
            else:
                prim.BlockVariantSelection(name)
        for name, attribute in spec.attributes.items():
            variability = Sdf.VariabilityUniform if attribute.is_uniform else Sdf.VariabilityVarying
            written = Sdf.AttributeSpec(prim, name, attribute.kind, variability)
            if attribute.connections:
                written.connectionPathList.explicitItems = _anchored(attribute.connections, prim)
            if attribute.default is not None:
                written.default = attribute.default
            for time, value in attribute.samples.items():
                prim.layer.SetTimeSample(written.path, time, value)
        for name, targets in spec.targets.items():
            relationship = Sdf.RelationshipSpec(prim, name, False)
            relationship.targetPathList.explicitItems = _anchored(targets, prim)
        if spec.children and spec.is_instance and spec.source not in self._ended:
            prim.inheritPathList.Prepend(self._class(spec, prim.layer))
        else:
            self._write_children(spec, prim)

    def _class(self, spec: Spec, layer: Sdf.Layer) -> Sdf.Path:
        if (said := repr(spec.children)) not in self._classes:
            path = self._classes[said] = self._folder_path.AppendChild(f"Class{len(self._classes)}")
            prim = Sdf.CreatePrimInLayer(layer, path)
            prim.specifier = Sdf.SpecifierClass
            self._write_children(spec, prim)
        return self._classes[said]


def _anchored(paths: list[Sdf.Path], prim: Sdf.PrimSpec) -> list[Sdf.Path]:
    return [path.MakeAbsolutePath(prim.path) for path in paths]


def refuse_ignored_opinions(prim: Usd.Prim) -> None:
    """Ending or referencing a native instance would bring the opinions under it into force."""
    for spec in prim.GetPrimStack() if prim.IsInstance() else ():
        for below in spec.nameChildren:
            child = prim.GetChild(below.name)
            if not child or below not in child.GetPrimStack():
                raise refusal(
                    prim.GetPath(),
                    f"USD ignores <{below.path}> in {spec.layer.GetDisplayName()}, as it lies under"
                    " this instance, but would apply it in the new layer: remove it",
                )
