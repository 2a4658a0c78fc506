#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tachylite::support {

/// Writes R8G8B8A8 pixels, top row first, as an RGB file. Throws std::runtime_error with the path and the cause.
void write_png(const std::string& path, uint32_t width, uint32_t height, std::span<const uint32_t> pixels);

}  // namespace tachylite::support
