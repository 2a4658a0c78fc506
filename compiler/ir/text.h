// The IR as text. README.md gives the syntax.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/ir.h"

namespace tachylite::ir {

std::string to_string(Type type);
std::string to_string(const DataType& type);

/// If an instruction is `marked`, `note` is printed under it.
std::string print(const Shader& shader, const Instruction* marked = nullptr, std::string_view note = {});

/// Also gives the SPIR-V word that each line of the text came from, or 0.
std::string print(const Shader& shader, std::vector<uint32_t>& words);

/// Throws an Error that starts with "line:column: ". The result is not validated.
std::unique_ptr<Shader> parse(std::string_view text);

}  // namespace tachylite::ir
