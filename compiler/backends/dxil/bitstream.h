#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace tachylite::dxil {

/// LLVM's bitstream: nested blocks of records. It defines no abbreviations, which no reader needs.
class Bitstream {
 public:
  Bitstream();

  void block(uint32_t id, const std::function<void()>& contents);
  void record(uint32_t code, std::span<const uint64_t> fields);

  const std::vector<uint8_t>& bytes() const { return bytes_; }

 private:
  void fixed(uint64_t value, unsigned bits);
  /// In chunks of that many bits, whose top bit says that another follows.
  void variable(uint64_t value, unsigned bits);
  void align_to_word();

  std::vector<uint8_t> bytes_;
  uint64_t bit_count_ = 0;
};

}  // namespace tachylite::dxil
