#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace tachylite::fuzz {

/// The standard fixes its engines' numbers, but not its distributions'. C++ leaves the order of arguments open, so at
/// most one argument of a call may draw.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  uint32_t below(size_t limit) { return static_cast<uint32_t>(engine_() % limit); }
  bool one_in(uint32_t count) { return below(count) == 0; }

  template <typename Range>
  auto among(const Range& choices) {
    return *(std::begin(choices) + below(std::size(choices)));
  }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tachylite::fuzz
