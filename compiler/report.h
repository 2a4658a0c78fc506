#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tachylite::compiler {

/// What became of a shader, for people to read.
struct Report {
  struct Listing {
    std::string_view name;
    std::string_view description;
    std::string text;
  };

  struct Statistic {
    std::string_view name;
    std::string_view description;
    uint64_t value = 0;
  };

  /// In the order of compilation; the last is the target's assembly.
  std::vector<Listing> listings;
  std::vector<Statistic> statistics;
};

}  // namespace tachylite::compiler
