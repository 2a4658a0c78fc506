#include "base/blob_store.h"

#include <array>
#include <cstring>

namespace tachylite {
namespace {

struct Header {
  std::array<char, 4> mark = {'T', 'L', 'C', 'E'};
  uint32_t version = 1;
  Hash128 key;
  uint64_t size_bytes = 0;
  uint64_t checksum = 0;

  bool operator==(const Header&) const = default;
};

Header header_of(const Blob& blob) {
  Header header{.key = blob.key, .size_bytes = blob.bytes.size()};
  header.checksum = hash_bytes(blob.bytes.data(), blob.bytes.size(), hash_bytes(&header, sizeof header));
  return header;
}

}  // namespace

std::string seal(const Blob& blob) {
  const Header header = header_of(blob);
  return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(blob.bytes);
}

std::optional<Blob> unseal(std::string_view& data) {
  Header header;
  if (data.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, data.data(), sizeof header);
  const Blob blob{header.key, data.substr(sizeof header, header.size_bytes)};
  if (header != header_of(blob)) return std::nullopt;
  data.remove_prefix(sizeof header + blob.bytes.size());
  return blob;
}

std::optional<std::string> BlobStore::find(const Hash128& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = blobs_.find({key.low, key.high});
  if (found == blobs_.end()) return std::nullopt;
  return found->second;
}

void BlobStore::insert(const Hash128& key, std::string bytes) {
  const std::lock_guard lock(mutex_);
  blobs_.emplace(std::pair(key.low, key.high), std::move(bytes));
}

BlobStore::Sealed BlobStore::seal_all(size_t max_bytes) const {
  const std::lock_guard lock(mutex_);
  Sealed sealed;
  for (const auto& [key, bytes] : blobs_) {
    const std::string one = seal({{key.first, key.second}, bytes});
    const bool fits = one.size() <= max_bytes - sealed.bytes.size();
    if (fits) sealed.bytes += one;
    sealed.is_whole &= fits;
  }
  return sealed;
}

void BlobStore::add_sealed(std::string_view data) {
  while (const std::optional<Blob> blob = unseal(data)) insert(blob->key, std::string(blob->bytes));
}

}  // namespace tachylite
