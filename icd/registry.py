"""Reads what the driver needs from Vulkan's registry, vk.xml."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

VERSIONS = ("VK_VERSION_1_0", "VK_VERSION_1_1", "VK_VERSION_1_2", "VK_VERSION_1_3")

# Versions and extensions that must all be enabled.
Condition = tuple[str, ...]


@dataclass(frozen=True)
class Variable:
    """A parameter or a member."""

    name: str
    type: str
    declaration: str
    optional: bool

    @property
    def is_plain(self) -> bool:
        return "*" not in self.declaration and "[" not in self.declaration


@dataclass
class Command:
    name: str
    result: str
    parameters: list[Variable]
    errors: list[str]


@dataclass
class Structure:
    name: str
    structure_type: str
    extends: list[str]
    members: list[Variable]


@dataclass
class Extension:
    name: str
    version: int
    for_instance: bool


@dataclass
class Registry:
    """The part of the API that the supported versions and extensions make up."""

    extensions: list[Extension] = field(default_factory=list)
    commands: dict[str, Command] = field(default_factory=dict)
    # Those that also need an unsupported extension. They are declared, since an older registry may not say so.
    withheld: list[Command] = field(default_factory=list)
    # For each entry point's name, aliases too: the command behind it and the ways of enabling it.
    entry_points: dict[str, tuple[Command, set[Condition]]] = field(default_factory=dict)
    structures: dict[str, Structure] = field(default_factory=dict)
    core_features: list[Variable] = field(default_factory=list)
    handles: set[str] = field(default_factory=set)


def children(parent: Element, path: str) -> list[Element]:
    """Leaves out what belongs to Vulkan SC alone."""
    return [child for child in parent.findall(path) if "vulkan" in child.get("api", "vulkan").split(",")]


def name_of(element: Element) -> str:
    return element.get("name", "") or element.findtext("name", "") or element.findtext("proto/name", "")


def read_variable(element: Element) -> Variable:
    parts = [element.text or ""]
    for child in element:
        parts += ["" if child.tag == "comment" else child.text or "", child.tail or ""]
    return Variable(element.findtext("name", ""), element.findtext("type", ""), " ".join("".join(parts).split()),
                    element.get("optional", "").startswith("true"))


def parse_alternatives(tokens: list[str]) -> list[Condition]:
    """Consumes an expression in which `+` is and, `,` is or, and neither binds more tightly."""
    def operand() -> list[Condition]:
        token = tokens.pop(0)
        return parse_alternatives(tokens) if token == "(" else [(token,)]

    result = operand()
    while tokens and (operator := tokens.pop(0)) != ")":
        right = operand()
        result = result + right if operator == "," else [a + b for a in result for b in right]
    return result


def conditions_of(provider: str, block: Element) -> list[Condition]:
    terms = [provider] + [f"({text})" for key in ("feature", "extension", "depends") if (text := block.get(key))]
    return parse_alternatives(re.findall(r"[\w:]+|[+,()]", "+".join(terms)))


def read_command(element: Element) -> Command:
    return Command(element.findtext("proto/name", ""), element.findtext("proto/type", ""),
                   [read_variable(parameter) for parameter in children(element, "param")],
                   element.get("errorcodes", "").split(","))


def read_structure(element: Element) -> Structure:
    members = children(element, "member")
    return Structure(element.get("name", ""), members[0].get("values", ""), element.get("structextends", "").split(","),
                     [read_variable(member) for member in members[2:]])


def read_extension(element: Element) -> Extension:
    version = next(item for item in element.findall("require/enum") if item.get("name", "").endswith("_SPEC_VERSION"))
    return Extension(element.get("name", ""), int(version.get("value", "")), element.get("type") == "instance")


def add_later_name(registry: Registry, name: str, earlier: str) -> None:
    """Adds a KHR extension that the registry is too old to have, and that differs from an EXT one in its suffixes."""
    registry.extensions.append(Extension(name, 1, for_instance=False))
    for entry_point, (command, conditions) in list(registry.entry_points.items()):
        if (earlier,) in conditions:
            registry.entry_points[entry_point.removesuffix("EXT") + "KHR"] = (command, {(name,)})


def blocks_of(root: Element, provider: Element) -> list[Element]:
    """Newer registries divide each version among internal features: base, compute and graphics."""
    parts = [item for item in children(root, "feature") if item.get("apitype") == "internal"
             and provider.tag == "feature" and item.get("number") == provider.get("number")]
    return [block for part in [*parts, provider] for block in children(part, "require")]


def read_registry(path: Path, extension_names: list[str]) -> Registry:
    root = ElementTree.parse(path).getroot()
    types = {name_of(item): item for item in children(root, "types/type")}
    commands = {name_of(item): item for item in children(root, "commands/command")}
    providers = {item.get("name", ""): item
                 for item in children(root, "feature") + root.findall("extensions/extension")}
    if unknown := [name for name in extension_names if name not in providers]:
        raise SystemExit(f"{path} has no extension named {', '.join(unknown)}")

    def resolve(table: dict[str, Element], name: str) -> str:
        alias = table[name].get("alias")
        return resolve(table, alias) if alias else name

    supported = [*VERSIONS, *sorted(extension_names)]
    registry = Registry([read_extension(providers[name]) for name in sorted(extension_names)])
    registry.core_features = [read_variable(item) for item in children(types["VkPhysicalDeviceFeatures"], "member")]
    for provider in supported:
        for block in blocks_of(root, providers[provider]):
            conditions = {item for item in conditions_of(provider, block) if set(item) <= set(supported)}
            if not conditions:
                registry.withheld += [read_command(commands[resolve(commands, name_of(item))])
                                      for item in block.findall("command")]
                continue
            for name in (item.get("name", "") for item in block.findall("command")):
                target = resolve(commands, name)
                command = registry.commands.setdefault(target, read_command(commands[target]))
                registry.entry_points.setdefault(name, (command, set()))[1].update(conditions)
            for name in (resolve(types, item.get("name", "")) for item in block.findall("type")):
                if types[name].get("category") == "handle":
                    registry.handles.add(name)
                elif types[name].get("structextends"):
                    registry.structures[name] = read_structure(types[name])
    for command in registry.commands.values():
        # A promotion beyond what is supported must not rename the function that implements a command.
        if command.name not in registry.entry_points:
            command.name = next(name for name, (each, _) in registry.entry_points.items() if each is command)
    return registry
