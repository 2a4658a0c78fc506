#pragma once

#include <string>

namespace tachylite {

/// Names the very build of the library or program that holds this code: the linker's hash of it, in hexadecimal.
std::string build_id();

}  // namespace tachylite
