#include "base/control_group.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <memory>
#include <string_view>
#include <vector>

namespace tachylite {
namespace {

std::vector<std::string> lines_of(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::vector<std::string> lines;
  for (char line[4096]; file && std::fgets(line, sizeof line, file.get()) != nullptr;) {
    const std::string_view text = line;
    lines.emplace_back(text.substr(0, text.find('\n')));
  }
  return lines;
}

/// A container may see its own group at the mount point and still be told its whole path, so a missing file is no end.
uint64_t lowest_limit(const std::string& mount, std::string group, const char* file) {
  uint64_t lowest = UINT64_MAX;
  if (!group.ends_with('/')) group += '/';
  for (size_t slash; (slash = group.rfind('/')) != std::string::npos; group.resize(slash)) {
    for (const std::string& line : lines_of(mount + group.substr(0, slash + 1) + file)) {
      uint64_t limit = UINT64_MAX;  // It stays so for "max".
      std::from_chars(line.data(), line.data() + line.size(), limit);
      lowest = std::min(lowest, limit);
    }
  }
  return lowest;
}

}  // namespace

uint64_t control_group_memory_bytes(const std::string& root) {
  constexpr std::string_view kVersion1 = ":memory:";
  constexpr std::string_view kVersion2 = "0::";
  uint64_t lowest = UINT64_MAX;
  for (const std::string& line : lines_of(root + "/proc/self/cgroup")) {
    if (line.starts_with(kVersion2)) {
      lowest = std::min(lowest, lowest_limit(root + "/sys/fs/cgroup", line.substr(kVersion2.size()), "memory.max"));
    } else if (const size_t at = line.find(kVersion1); at != std::string::npos) {
      const std::string group = line.substr(at + kVersion1.size());
      lowest = std::min(lowest, lowest_limit(root + "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return lowest;
}

}  // namespace tachylite
