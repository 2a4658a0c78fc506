#include "samples/support/build_folder.h"

#include <filesystem>

namespace tachylite::support {

std::string build_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path(); }

std::string built_driver_manifest() { return build_folder() + "/tachylite_icd.json"; }

bool file_exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

}  // namespace tachylite::support
