// The assembler's integer expressions.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace tachylite::libresoc {

struct Value {
  int64_t number = 0;
  /// How many labels are added in, less those subtracted: 1 for an address, 0 for a plain number.
  int labels = 0;
  /// From `@l`, `@h` or `@ha`: 16 bits that suit a signed field as well as an unsigned one.
  bool is_half = false;
};

/// Gives a name's value, or throws an Error.
using LookUp = std::function<Value(std::string_view name)>;

/// C's operators and precedence, on 64 bits. Throws an Error that quotes what it cannot read.
Value evaluate(std::string_view text, const LookUp& look_up);

/// The length of the name or number that the text starts with.
size_t word_length(std::string_view text);

std::string_view trim(std::string_view text);

}  // namespace tachylite::libresoc
