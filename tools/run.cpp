#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/log.h"
#include "runtime/device.h"
#include "tools/commands.h"

namespace tachylite::tools {

std::optional<std::string> find_manifest() {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const char* relative : {"../tachylite_icd.json", INSTALLED_MANIFEST}) {
    const std::filesystem::path manifest = (folder / relative).lexically_normal();
    if (std::filesystem::is_regular_file(manifest)) return manifest;
  }
  return std::nullopt;
}

int run_program(const std::vector<std::string>& command, const std::string& targets) {
  if (!targets.empty()) setenv("TACHYLITE_TARGET", targets.c_str(), 1);
  // The program would only learn that there is no device.
  for (const std::string& name : read_settings().targets) runtime::find_target(name);

  const std::optional<std::string> manifest = find_manifest();
  if (!manifest)
    fail("the driver's manifest, tachylite_icd.json, is not where it was built or installed with this program");
  setenv("VK_DRIVER_FILES", manifest->c_str(), 1);
  setenv("VK_ICD_FILENAMES", manifest->c_str(), 1);  // Its name in older loaders.
  for (const char* filter : {"VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"}) unsetenv(filter);

  std::vector<char*> arguments(command.size() + 1);
  for (size_t index = 0; index < command.size(); ++index) arguments[index] = const_cast<char*>(command[index].c_str());
  execvp(arguments[0], arguments.data());
  const int error = errno;
  log_message("cannot run {}: {}", command[0], std::strerror(error));
  return error == ENOENT ? 127 : 126;
}

}  // namespace tachylite::tools
