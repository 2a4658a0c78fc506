#pragma once

#include <string_view>

#include "compiler/options.h"

namespace tachylite::compiler {

/// Applies "name=value", or a flag's "name", spelt as in CompilerOptions: "subgroup_size=32", "lower_int64.add".
/// A group's name sets all its flags. Throws an Error that lists the valid names or values.
void set_option(CompilerOptions& options, std::string_view assignment);

}  // namespace tachylite::compiler
