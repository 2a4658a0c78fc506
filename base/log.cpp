#include "base/log.h"

#include <cstdio>
#include <exception>

namespace tachylite {

void write_to_log(std::string_view text) noexcept { std::fwrite(text.data(), 1, text.size(), stderr); }

void log_formatted(fmt::string_view format, fmt::format_args args) noexcept {
  try {
    write_to_log("tachylite: " + fmt::vformat(format, args) + "\n");
  } catch (const std::exception&) {
    write_to_log("tachylite: out of memory while reporting an error\n");
  }
}

}  // namespace tachylite
