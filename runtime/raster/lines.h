// The outline and the planes of a line, in each of the modes.
#pragma once

#include <optional>

#include "runtime/raster/commands.h"

namespace tachylite::runtime::raster {

/// Nothing for a line that is too short to draw. `stipple_counter` is moved on to the line's end.
std::optional<Shape> make_line(const Corner& from, const Corner& to, const DrawSetup& setup, uint32_t& stipple_counter);

}  // namespace tachylite::runtime::raster
