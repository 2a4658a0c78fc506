// Random instructions, and Intel's assembler.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "hw/intel/encoding.h"

namespace tachylite::intel {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  unsigned below(unsigned limit) { return engine_() % limit; }
  bool one_in(unsigned count) { return below(count) == 0; }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  /// Often a value at an edge of the type.
  uint64_t bits(Type type);

  /// One that computes, keeps the rules and uses only the first kSampleRegisters.
  Instruction instruction(Opcode opcode);

 private:
  Operand operand(const Instruction& instruction, Type type, bool is_destination);
  Instruction attempt(Opcode opcode);

  std::mt19937_64 engine_;
};

inline constexpr unsigned kSampleRegisters = 10;

/// A warning from either fails the test.
std::vector<uint8_t> iga_assemble(const std::string& text);
std::string iga_disassemble(std::span<const uint8_t> bytes);

}  // namespace tachylite::intel
