#pragma once

#include <cstdint>
#include <string>

namespace tachylite {

/// The most memory that this process's container or service may use before the kernel kills it: the lowest limit of its
/// control group (version 1 or 2) and those above. UINT64_MAX if there is none. `root` goes before /proc and /sys.
uint64_t control_group_memory_bytes(const std::string& root = {});

}  // namespace tachylite
