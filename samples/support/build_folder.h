#pragma once

#include <string>

namespace tachylite::support {

/// The folder above the running program's own: build/release for build/release/bin/tachylite-demo.
std::string build_folder();

/// Where the manifest of the driver built with this program is, if it has been built.
std::string built_driver_manifest();

bool file_exists(const std::string& path);

}  // namespace tachylite::support
