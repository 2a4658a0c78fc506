"""Writes the parts of the entry layer that follow from vk.xml and extensions.txt."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from registry import Command, Condition, Registry, Structure, Variable, add_later_name, read_registry

DISPATCHABLE = {"VkInstance": "instance", "VkPhysicalDevice": "physical_device", "VkDevice": "device",
                "VkQueue": "device", "VkCommandBuffer": "device"}

# Members that the structures of the core versions know by another name.
RENAMED = {
    ("VkPhysicalDeviceSubgroupProperties", "supportedStages"): "subgroupSupportedStages",
    ("VkPhysicalDeviceSubgroupProperties", "supportedOperations"): "subgroupSupportedOperations",
    ("VkPhysicalDeviceSubgroupProperties", "quadOperationsInAllStages"): "subgroupQuadOperationsInAllStages",
}

Lines = Iterator[str]


def class_of(handle: str) -> str:
    return re.sub(r"^Vk|(KHR|EXT)$", "", handle)


def is_object(registry: Registry, parameter: Variable) -> bool:
    return parameter.type in registry.handles and parameter.is_plain


def is_reference(command: Command, parameter: Variable) -> bool:
    return parameter is command.parameters[0] and parameter.type in DISPATCHABLE and not parameter.optional


def handles_header(registry: Registry) -> Lines:
    yield "#pragma once\n#include <vulkan/vulkan_core.h>\nnamespace tachylite::icd {"
    for handle in sorted(registry.handles):
        name = class_of(handle)
        yield f"class {name};"
        yield f"inline {name}* from_handle({handle} handle) {{ return reinterpret_cast<{name}*>(handle); }}"
        yield f"inline {handle} to_handle({name}* object) {{ return reinterpret_cast<{handle}>(object); }}"
    yield "}"


def entry_points_header(registry: Registry) -> Lines:
    yield '#pragma once\n#include "icd/handles.h"\n#include "icd/platform_types.h"\nnamespace tachylite::icd::api {'
    for command in [*registry.commands.values(), *registry.withheld]:
        parameters = [f"{class_of(item.type)}{'&' if is_reference(command, item) else '*'} {item.name}"
                      if is_object(registry, item) else item.declaration for item in command.parameters]
        yield f"{command.result} {command.name[2:]}({', '.join(parameters)});"
    yield "}"


def inspection(name: str, origin: str) -> str:
    """What a command does for the inspector before its own work; see inspection.h."""
    if re.match(r"vkCmd(?!Bind|Push|Set(?!Event)|ExecuteCommands|.*Label)", name):
        return f'mark(*{origin}, "{name}"); '
    if re.match(r"vkCreate.*Pipelines", name):
        return f'const runtime::inspect::CompilationSpan span(inspector_of(*{origin}), "{name}"); '
    if re.match(r"vk(WaitFor|WaitSemaphores|GetFenceStatus|GetSemaphoreCounter|.*WaitIdle|QueueSubmit)", name):
        return f"const Delivery delivery({origin}); "
    return ""


def thunk(registry: Registry, command: Command) -> Lines:
    """The function that the application calls: it turns handles into objects, and exceptions into results.

    Nothing behind it sees the floating-point mode that the application keeps its thread in."""
    arguments = [f"{'*' if is_reference(command, item) else ''}from_handle({item.name})"
                 if is_object(registry, item) else item.name for item in command.parameters]
    first = command.parameters[0]
    origin = f"from_handle({first.name})" if first.type in DISPATCHABLE else "nullptr"
    fallback = "INITIALIZATION_FAILED" if "VK_ERROR_INITIALIZATION_FAILED" in command.errors else "UNKNOWN"
    report = f'report_exception({origin}, "{command.name}", VK_ERROR_{fallback})'
    handler = {"VkResult": f"return {report};", "void": f"{report};"}.get(command.result, f"{report}; return {{}};")
    parameters = ", ".join(item.declaration for item in command.parameters)
    yield f"VKAPI_ATTR {command.result} VKAPI_CALL {command.name}({parameters}) noexcept {{"
    yield "  const StandardFloatMode float_mode;"
    yield f"  try {{ {inspection(command.name, origin)}return api::{command.name[2:]}({', '.join(arguments)}); }}"
    yield f"  catch (...) {{ {handler} }}\n}}"


def requirement(condition: Condition) -> str:
    version = max((name for name in condition if name.startswith("VK_VERSION")), default="VK_VERSION_1_0")
    extensions = [f"Extension::{name[3:]}" for name in condition if not name.startswith("VK_VERSION")]
    return f"VK_API_{version[3:]}, {len(extensions)}, {{{', '.join(extensions)}}}"


def entry_points_source(registry: Registry) -> Lines:
    yield '#include "icd/entry_points.h"\n#include "icd/errors.h"\n#include "icd/proc_address.h"'
    yield '#include "base/thread_pool.h"\n#include "icd/inspection.h"'
    yield "namespace tachylite::icd {\nnamespace {"
    for command in registry.commands.values():
        yield from thunk(registry, command)
    yield "const EntryPoint kEntryPoints[] = {"
    for name, (command, conditions) in sorted(registry.entry_points.items()):
        level = DISPATCHABLE.get(command.parameters[0].type, "global")
        for condition in sorted(conditions):
            yield (f'  {{"{name}", reinterpret_cast<PFN_vkVoidFunction>({command.name}), Level::{level}, '
                   f"{requirement(condition)}}},")
    yield "};\n}\nstd::span<const EntryPoint> entry_points() { return kEntryPoints; }\n}"


def extensions_header(registry: Registry) -> Lines:
    yield "#pragma once\n#include <cstdint>\nnamespace tachylite::icd {\nenum class Extension : uint16_t {"
    yield from (f"  {extension.name[3:]}," for extension in registry.extensions)
    yield "};\nstruct ExtensionInfo { const char* name; uint32_t version; bool for_instance; };"
    yield "inline constexpr ExtensionInfo kExtensions[] = {"
    for item in registry.extensions:
        yield f'  {{"{item.name}", {item.version}, {str(item.for_instance).lower()}}},'
    yield "};\n}"


def extending(registry: Registry, kind: str) -> list[Structure]:
    return [item for item in registry.structures.values() if f"VkPhysicalDevice{kind}2" in item.extends]


def flat_name(structure: Structure, member: Variable) -> str:
    return RENAMED.get((structure.name, member.name), member.name)


def capabilities_header(registry: Registry) -> Lines:
    """One flat structure for all features and one for all properties, so that each is stated once."""
    yield "#pragma once\n#include <vulkan/vulkan_core.h>\nnamespace tachylite::icd {"
    for kind in ("Features", "Properties"):
        members = {flat_name(structure, member): member.declaration.replace(member.name, flat_name(structure, member))
                   for structure in extending(registry, kind) for member in structure.members}
        yield f"struct {kind} : VkPhysicalDevice{kind} {{"
        yield from (f"  {declaration};" for declaration in members.values())
        yield "};\n/// Leaves a structure that it does not know alone."
        yield f"void fill(const {kind}&, VkBaseOutStructure&);"
    yield "/// The name of a feature that is asked for and not supported, or null."
    yield "const char* find_missing(const Features&, const VkPhysicalDeviceFeatures& wanted);"
    yield "const char* find_missing(const Features&, const VkBaseInStructure& wanted);\n}"


def feature_checks(members: list[Variable]) -> Lines:
    yield from (f'    if (wanted.{item.name} && !all.{item.name}) return "{item.name}";' for item in members)


def capabilities_source(registry: Registry) -> Lines:
    yield '#include "icd/capabilities.h"\n#include <cstring>\nnamespace tachylite::icd {'
    for kind in ("Features", "Properties"):
        yield f"void fill(const {kind}& all, VkBaseOutStructure& structure) {{\n  switch (structure.sType) {{"
        for structure in extending(registry, kind):
            yield f"  case {structure.structure_type}: {{"
            yield f"    auto& out = reinterpret_cast<{structure.name}&>(structure);"
            for member in structure.members:
                target = f"out.{member.name}"
                yield f"    std::memcpy(&{target}, &all.{flat_name(structure, member)}, sizeof {target});"
            yield "    break;\n  }"
        yield "  default: break;\n  }\n}"
    yield "const char* find_missing(const Features& all, const VkPhysicalDeviceFeatures& wanted) {"
    yield from feature_checks(registry.core_features)
    yield "  return nullptr;\n}"
    yield "const char* find_missing(const Features& all, const VkBaseInStructure& structure) {"
    yield "  switch (structure.sType) {\n  case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2:"
    yield "    return find_missing(all, reinterpret_cast<const VkPhysicalDeviceFeatures2&>(structure).features);"
    for structure in extending(registry, "Features"):
        yield f"  case {structure.structure_type}: {{"
        yield f"    const auto& wanted = reinterpret_cast<const {structure.name}&>(structure);"
        yield from feature_checks(structure.members)
        yield "    return nullptr;\n  }"
    yield "  default: return nullptr;\n  }\n}\n}"


def structure_types_header(registry: Registry) -> Lines:
    yield "#pragma once\n#include <vulkan/vulkan_core.h>\nnamespace tachylite::icd {"
    yield "template <typename T> struct StructureType;"
    for item in registry.structures.values():
        yield f"template <> struct StructureType<{item.name}> {{"
        yield f"  static constexpr auto kValue = {item.structure_type};\n}};"
    yield "}"


def write(path: Path, lines: Lines) -> None:
    """Leaves an unchanged file alone, so that nothing is rebuilt for it."""
    text = "// Generated from vk.xml by icd/generate.py.\n" + "\n".join(lines) + "\n"
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", type=Path)
    parser.add_argument("extensions", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()

    rows = [word.split("=") for word in re.sub(r"#.*", "", arguments.extensions.read_text()).split()]
    registry = read_registry(arguments.registry, [row[0] for row in rows if len(row) == 1])
    for name, earlier in (row for row in rows if len(row) == 2):
        add_later_name(registry, name, earlier)
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, generate in (("handles.h", handles_header), ("entry_points.h", entry_points_header),
                           ("entry_points.cpp", entry_points_source), ("extension_table.h", extensions_header),
                           ("capabilities.h", capabilities_header), ("capabilities.cpp", capabilities_source),
                           ("structure_types.h", structure_types_header)):
        write(arguments.output / name, generate(registry))


if __name__ == "__main__":
    main()
