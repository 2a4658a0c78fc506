#pragma once

#include <fmt/core.h>

#include <string_view>

namespace tachylite {

/// Writes text to standard error in one piece, so that threads do not interleave.
void write_to_log(std::string_view text) noexcept;

void log_formatted(fmt::string_view format, fmt::format_args args) noexcept;

/// Tells the user of something that is wrong, or that they asked to see, on one line after the driver's name.
template <typename... Args>
void log_message(fmt::format_string<const Args&...> format, const Args&... args) noexcept {
  log_formatted(format, fmt::make_format_args(args...));
}

}  // namespace tachylite
