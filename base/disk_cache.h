#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/hash.h"

namespace tachylite {

/// Sealed blobs in a folder, a file each, which any number of threads and processes may share. It is only ever a
/// saving: a damaged entry is a miss, and a folder that is full or cannot be written keeps nothing.
class DiskCache {
 public:
  /// With no folder it keeps nothing. The folder is made with the first entry.
  DiskCache(std::string folder, uint64_t max_bytes) : folder_(std::move(folder)), max_bytes_(max_bytes) {}

  std::optional<std::string> find(const Hash128& key) const;
  /// The entries used longest ago make room.
  void insert(const Hash128& key, std::string_view bytes) const;

  /// Keys are spread over this many subfolders, each with its part of the budget, so that trimming reads only one.
  static constexpr uint64_t kShelves = 64;

 private:
  std::string path_of(const Hash128& key) const;

  std::string folder_;
  uint64_t max_bytes_;
};

}  // namespace tachylite
