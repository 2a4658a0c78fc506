#pragma once

#include <string>
#include <string_view>

namespace tachylite::tools {

/// "-" stands for the standard stream. Both throw an Error that names the file and the cause.
std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view bytes);

/// For comparing extensions.
std::string in_lower_case(std::string_view name);

}  // namespace tachylite::tools
