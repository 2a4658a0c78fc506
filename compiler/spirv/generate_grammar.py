"""Writes the tables of instruction shapes and enumerant names that follow from the installed SPIR-V grammar."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

NAMED_KINDS = ["ExecutionModel", "ExecutionMode", "StorageClass", "Decoration", "BuiltIn"]
RESULT_KINDS = ["IdResultType", "IdResult"]


def by_number(entries: list[Json], key: str) -> list[Json]:
    """Sorts the entries, keeping the first of each group of aliases."""
    unique = {entry[key]: entry for entry in reversed(entries)}
    return [unique[number] for number in sorted(unique)]


def shapes(table: str, grammar: Json) -> Iterator[str]:
    yield f"constexpr Shape {table}[] = {{"
    for instruction in by_number(grammar["instructions"], "opcode"):
        operands = instruction.get("operands", [])
        results = [str(any(operand["kind"] == kind for operand in operands)).lower() for kind in RESULT_KINDS]
        required = sum(operand["kind"] not in RESULT_KINDS and "quantifier" not in operand for operand in operands)
        yield f'    {{{instruction["opcode"]}, "{instruction["opname"]}", {", ".join(results)}, {required}}},'
    yield "};"


def names(grammar: Json) -> Iterator[str]:
    for kind in grammar["operand_kinds"]:
        if kind["kind"] in NAMED_KINDS:
            yield f'constexpr Enumerant k{kind["kind"]}Names[] = {{'
            for enumerant in by_number(kind["enumerants"], "value"):
                yield f'    {{{enumerant["value"]}, "{enumerant["enumerant"]}"}},'
            yield "};"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grammar_folder", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    core, glsl, opencl = (json.loads((arguments.grammar_folder / f"{name}.grammar.json").read_text())
                          for name in ("spirv.core", "extinst.glsl.std.450", "extinst.opencl.std.100"))
    lines = [*shapes("kCoreShapes", core), *shapes("kGlslShapes", glsl), *shapes("kOpenclShapes", opencl), *names(core)]
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    arguments.output.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
