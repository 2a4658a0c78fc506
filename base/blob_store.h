// Cached bytes under a hash of what they were made from, and the one form in which they leave the process.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/hash.h"

namespace tachylite {

struct Blob {
  Hash128 key;
  std::string_view bytes;
};

/// The bytes behind a header: a mark and the format's version, the key, the size, and a checksum of them all.
std::string seal(const Blob& blob);

/// Takes the first sealed blob off `data`. Nothing if it is cut short, damaged, or of another version.
std::optional<Blob> unseal(std::string_view& data);

/// Blobs in memory. Thread-safe.
class BlobStore {
 public:
  struct Sealed {
    std::string bytes;
    bool is_whole = true;
  };

  std::optional<std::string> find(const Hash128& key) const;
  void insert(const Hash128& key, std::string bytes);

  /// As many blobs as fit, sealed one after another, in an order that depends on their keys alone.
  Sealed seal_all(size_t max_bytes) const;
  /// Adds those that come before any damage.
  void add_sealed(std::string_view data);

 private:
  mutable std::mutex mutex_;
  std::map<std::pair<uint64_t, uint64_t>, std::string> blobs_;
};

}  // namespace tachylite
