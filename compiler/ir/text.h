// The IR as text. README.md gives the syntax.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "compiler/ir/ir.h"

namespace tachylite::ir {

std::string to_string(Type type);
std::string to_string(const DataType& type);

/// If an instruction is `marked`, `note` is printed under it.
std::string print(const Shader& shader, const Instruction* marked = nullptr, std::string_view note = {});

/// Throws an Error that starts with "line:column: ". The result is not validated.
std::unique_ptr<Shader> parse(std::string_view text);

}  // namespace tachylite::ir
