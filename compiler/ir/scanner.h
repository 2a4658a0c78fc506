// The words of text IR, and the parts of its grammar that need no shader: numbers, types and attributes.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "compiler/ir/names.h"

namespace tachylite::ir {

/// Each failure is an Error that starts with "line:column: ".
class Scanner {
 public:
  explicit Scanner(std::string_view text, uint32_t first_line = 1);

  /// A word, a `%`, `@` or `^` with its name, a punctuation mark, or "\n". Empty at the end.
  std::string_view peek() const { return token_; }
  std::string_view take();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// The name after this sign.
  std::string_view peek_name(char sign) const;
  bool at_line_end() const { return token_.empty() || token_ == "\n"; }
  /// Passes the end of the line, and any empty lines after it.
  void end_line();
  uint32_t line() const { return line_; }

  uint32_t count();
  /// A scalar's bits. A float is decimal, or `0x` and its bits.
  uint64_t scalar(Type type);
  /// Whether the next number is written as only a float can be.
  bool at_fraction() const;
  Type type(TypeTable& types);
  const DataType* data_type(TypeTable& types);
  Attributes attributes();

  template <typename Enum>
  Enum named(std::string_view what) {
    const std::optional<Enum> found = find_named<Enum>(token_);
    if (!found) unexpected(what);
    take();
    return *found;
  }

  /// Calls `item` for each of one or more items between commas.
  template <typename Item>
  void list(Item item) {
    do item();
    while (accept(","));
  }

  /// Runs `body` one level deeper, within a limit that keeps every later recursion on the stack.
  template <typename Body>
  void nest(Body body) {
    if (++depth_ > kMaxDepth) reject(fmt::format("more than {} levels of nesting", kMaxDepth));
    body();
    --depth_;
  }

  [[noreturn]] void reject(std::string_view message) const;
  [[noreturn]] void unexpected(std::string_view expected) const;

 private:
  static constexpr unsigned kMaxDepth = 2048;

  const DataType* aggregate(TypeTable& types);

  std::string_view rest_;
  std::string_view token_;
  const char* line_start_;
  uint32_t line_;
  unsigned depth_ = 0;
};

/// Without the byte-order mark of UTF-8, if it has one.
std::string_view strip_byte_order_mark(std::string_view text);

}  // namespace tachylite::ir
