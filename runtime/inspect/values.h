// A shader's values as text.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "compiler/probes/catalog.h"

namespace tachylite::runtime::inspect {

uint32_t word_count(std::span<const probes::Shape> shapes);

/// Puts the next value in place of each `{}`. Floats get as many digits as tell them apart.
std::string fill_in(std::string_view pattern, std::span<const probes::Shape> shapes, std::span<const uint32_t> words);

/// As GL_EXT_debug_printf: C's conversions of numbers, with `v2` to `v4` before one for a vector. A conversion that is
/// malformed, or has no value, is left as it stands.
std::string format_printf(std::string_view format, std::span<const probes::Shape> shapes,
                          std::span<const uint32_t> words);

}  // namespace tachylite::runtime::inspect
