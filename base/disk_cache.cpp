#include "base/disk_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/blob_store.h"

namespace tachylite {
namespace {

namespace fs = std::filesystem;

/// In the name of every file that the cache makes, finished or not. It removes no other.
constexpr std::string_view kSuffix = ".tlce";

class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

void trim(const fs::path& shelf, uint64_t max_bytes) {
  struct Entry {
    fs::file_time_type used;
    uint64_t size_bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(shelf, error); !error && file != fs::directory_iterator(); file.increment(error)) {
    if (file->path().filename().string().find(kSuffix) == std::string::npos) continue;
    // Another process may have removed it by now.
    std::error_code gone;
    const uint64_t size_bytes = file->file_size(gone);
    if (!gone) entries.push_back({file->last_write_time(gone), size_bytes, file->path()});
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  uint64_t total_bytes = 0;
  for (const Entry& entry : entries) {
    total_bytes += entry.size_bytes;
    if (total_bytes > max_bytes) fs::remove(entry.path, error);
  }
}

}  // namespace

std::string DiskCache::path_of(const Hash128& key) const {
  return fmt::format("{}/{:02x}/{:016x}{:016x}{}", folder_, key.low % kShelves, key.high, key.low, kSuffix);
}

std::optional<std::string> DiskCache::find(const Hash128& key) const {
  if (folder_.empty()) return std::nullopt;
  const File file(open(path_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0 || static_cast<uint64_t>(status.st_size) > max_bytes_) return std::nullopt;
  // Entries are code, so one that another user could have planted is not trusted.
  if (status.st_uid != geteuid() && status.st_uid != 0) return std::nullopt;

  std::string content(status.st_size, '\0');
  if (read(file.descriptor(), content.data(), content.size()) != status.st_size) return std::nullopt;
  std::string_view sealed = content;
  const std::optional<Blob> blob = unseal(sealed);
  if (!blob || blob->key != key) return std::nullopt;
  futimens(file.descriptor(), nullptr);
  return std::string(blob->bytes);
}

void DiskCache::insert(const Hash128& key, std::string_view bytes) const {
  if (folder_.empty()) return;
  const fs::path path = path_of(key);
  std::error_code error;
  fs::create_directories(path.parent_path(), error);

  // Renaming is atomic, so a reader never sees a part, even of a writer that is killed.
  std::string unfinished = path.string() + ".XXXXXX";
  const File file(mkostemp(unfinished.data(), O_CLOEXEC));
  if (file.descriptor() < 0) return;
  const std::string sealed = seal({key, bytes});
  if (write(file.descriptor(), sealed.data(), sealed.size()) != std::ssize(sealed) ||
      rename(unfinished.c_str(), path.c_str()) != 0) {
    unlink(unfinished.c_str());
  }
  trim(path.parent_path(), max_bytes_ / kShelves);
}

}  // namespace tachylite
