// The addresses that simulated code may use. Instructions are fetched from elsewhere.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace tachylite::sim {

struct Region {
  uint64_t address = 0;
  uint64_t size_bytes = 0;
  /// Where the bytes are on the host.
  std::byte* bytes = nullptr;
  bool writable = true;

  bool holds(uint64_t first, uint64_t count) const {
    return first - address < size_bytes && size_bytes - (first - address) >= count;
  }

  /// Host memory, at its own address.
  static Region of(const void* bytes, uint64_t size_bytes, bool writable = true) {
    return {reinterpret_cast<uintptr_t>(bytes), size_bytes, static_cast<std::byte*>(const_cast<void*>(bytes)),
            writable};
  }
};

struct Memory {
  /// They may change between runs. The first few are the quickest; any that overlap must hold the same bytes.
  std::vector<Region> regions;
  /// If set, is asked about an address in none of the regions. Its answer must hold until the run returns.
  std::function<std::optional<Region>(uint64_t address)> find_other;

  std::optional<Region> find(uint64_t address) const;
  /// Both return false if a byte is out of reach; `write` then changes nothing.
  bool read(uint64_t address, void* bytes, uint64_t size_bytes) const;
  bool write(uint64_t address, const void* bytes, uint64_t size_bytes) const;
};

}  // namespace tachylite::sim
