#include "base/shared_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

namespace tachylite {

SharedFile::SharedFile(const char* name, uint64_t size_bytes)
    : descriptor_(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  if (descriptor_ < 0) return;
  // Pages are taken now, since a lack of them later would be a signal.
  if (posix_fallocate(descriptor_, 0, static_cast<off_t>(size_bytes)) != 0 ||
      fcntl(descriptor_, F_ADD_SEALS, F_SEAL_SHRINK) != 0) {
    close(release());
  }
}

SharedFile::~SharedFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

SharedFile SharedFile::duplicate(int descriptor, uint64_t size_bytes) {
  SharedFile file;
  struct stat status{};
  const int seals = fcntl(descriptor, F_GET_SEALS);
  if (seals >= 0 && (seals & F_SEAL_SHRINK) != 0 && fstat(descriptor, &status) == 0 &&
      std::cmp_greater_equal(status.st_size, size_bytes)) {
    file.descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  }
  return file;
}

}  // namespace tachylite
