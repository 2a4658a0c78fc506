#include "hw/libresoc/expression.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"

namespace tachylite::libresoc {
namespace {

constexpr int kDeepestNesting = 100;

struct Operator {
  std::string_view sign;
  int precedence;
};

constexpr auto kOperators = std::to_array<Operator>(
    {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4}, {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6}, {"%", 6}});

bool is_digit(char c) { return c >= '0' && c <= '9'; }

Value combine(char sign, Value left, Value right) {
  const uint64_t a = left.number, b = right.number;
  const auto plain = [](uint64_t number) { return Value{static_cast<int64_t>(number)}; };
  switch (sign) {
    case '+': return {plain(a + b).number, left.labels + right.labels};
    case '-': return {plain(a - b).number, left.labels - right.labels};
    case '*': return plain(a * b);
    case '|': return plain(a | b);
    case '^': return plain(a ^ b);
    case '&': return plain(a & b);
    case '<': return plain(b < 64 ? a << b : 0);
    case '>': return plain(b < 64 ? a >> b : 0);
    default:
      if (b == 0) fail("a division by zero");
      if (right.number == -1) return plain(sign == '/' ? -a : 0);
      return {sign == '/' ? left.number / right.number : left.number % right.number};
  }
}

class Parser {
 public:
  Parser(std::string_view text, const LookUp& look_up) : whole_(text), rest_(text), look_up_(look_up) {}

  Value parse() {
    Value value = binary(1, 0);
    if (accept("@ha")) {
      value = half(value.number + uint64_t{0x8000}, 16);
    } else if (accept("@h")) {
      value = half(value.number, 16);
    } else if (accept("@l")) {
      value = half(value.number, 0);
    }
    if (!trim(rest_).empty()) refuse();
    return value;
  }

 private:
  static Value half(uint64_t number, unsigned shift) {
    return {static_cast<int64_t>(number >> shift & 0xffff), 0, true};
  }

  [[noreturn]] void refuse() const {
    if (trim(whole_).empty()) fail("an operand is empty");
    fail("cannot read \"{}\"", trim(whole_));
  }

  bool accept(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Value binary(int precedence, int depth) {
    Value left = unary(depth);
    while (true) {
      const auto* found = std::ranges::find_if(kOperators, [&](const Operator& candidate) {
        return candidate.precedence >= precedence && accept(candidate.sign);
      });
      if (found == kOperators.end()) return left;
      left = combine(found->sign[0], left, binary(found->precedence + 1, depth));
    }
  }

  Value unary(int depth) {
    if (depth > kDeepestNesting) fail("an expression nests too deeply");
    if (accept("-")) return combine('-', {}, unary(depth + 1));
    if (accept("+")) return unary(depth + 1);
    if (accept("~")) return {~unary(depth + 1).number};
    if (accept("(")) {
      const Value value = binary(1, depth + 1);
      if (!accept(")")) refuse();
      return value;
    }
    accept("%");
    const std::string_view word = rest_.substr(0, word_length(rest_));
    if (word.empty()) refuse();
    rest_.remove_prefix(word.size());
    const bool is_local_label = word.size() > 1 && (word.back() == 'b' || word.back() == 'f') &&
                                std::all_of(word.begin(), word.end() - 1, is_digit);
    return is_digit(word[0]) && !is_local_label ? number(word) : look_up_(word);
  }

  static Value number(std::string_view word) {
    const char letter = word.size() > 2 && word[0] == '0' ? static_cast<char>(word[1] | 0x20) : '\0';
    const int base = letter == 'x' ? 16 : letter == 'b' ? 2 : word[0] == '0' ? 8 : 10;
    uint64_t value = 0;
    const auto [end, error] =
        std::from_chars(word.begin() + (base == 16 || base == 2 ? 2 : 0), word.end(), value, base);
    if (error != std::errc{} || end != word.end()) fail("\"{}\" is not a number of up to 64 bits", word);
    return {static_cast<int64_t>(value)};
  }

  std::string_view whole_;
  std::string_view rest_;
  const LookUp& look_up_;
};

}  // namespace

Value evaluate(std::string_view text, const LookUp& look_up) { return Parser(text, look_up).parse(); }

size_t word_length(std::string_view text) {
  const auto is_part = [](char c) {
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '.' || c == '$';
  };
  return std::ranges::find_if_not(text, is_part) - text.begin();
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\f";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

}  // namespace tachylite::libresoc
