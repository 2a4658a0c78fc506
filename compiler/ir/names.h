// How the IR's enumerations are spelt in text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/ir/attributes.h"
#include "compiler/ir/op.h"
#include "compiler/ir/shader_info.h"
#include "compiler/ir/type.h"

namespace tachylite::ir {

std::string_view name_of(Op op);
std::string_view name_of(Stage stage);
std::string_view name_of(Storage storage);
std::string_view name_of(Builtin builtin);
std::string_view name_of(Attribute attribute);

/// For any of the five enumerations above.
template <typename Enum>
std::optional<Enum> find_named(std::string_view name);

bool is_flag(Attribute attribute);
std::string spell_value(Attribute attribute, uint32_t value);
/// The value that has this name; numbers have none.
std::optional<uint32_t> find_value(Attribute attribute, std::string_view name);

}  // namespace tachylite::ir
