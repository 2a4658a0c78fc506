#include "tools/files.h"

#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/error.h"

namespace tachylite::tools {
namespace {

// Well above the largest module that the reader takes.
constexpr size_t kMaxFileBytes = size_t{1} << 28;

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

File open_file(const std::string& path, const char* mode, FILE* standard) {
  return path == "-" ? File(standard, [](FILE*) { return 0; }) : File(std::fopen(path.c_str(), mode), std::fclose);
}

}  // namespace

std::string read_file(const std::string& path) {
  const File file = open_file(path, "rb", stdin);
  std::string bytes;
  std::array<char, 1 << 16> piece{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(piece.data(), std::fread(piece.data(), 1, piece.size(), file.get()));
    if (bytes.size() > kMaxFileBytes) fail("cannot read {}: it has more than {} bytes", path, kMaxFileBytes);
  }
  if (!file || std::ferror(file.get()) != 0) fail("cannot read {}: {}", path, std::strerror(errno));
  return bytes;
}

void write_file(const std::string& path, std::string_view bytes) {
  const File file = open_file(path, "wb", stdout);
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() || std::fflush(file.get()) != 0) {
    fail("cannot write {}: {}", path == "-" ? "to standard output" : path, std::strerror(errno));
  }
}

std::string in_lower_case(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

}  // namespace tachylite::tools
