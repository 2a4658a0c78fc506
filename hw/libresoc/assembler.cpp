// Lines, labels, directives and sections. The first pass finds the labels, and the second makes the bytes.
#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <map>
#include <optional>

#include "base/bits.h"
#include "base/error.h"
#include "hw/libresoc/mnemonics.h"
#include "hw/libresoc/object.h"

namespace tachylite::libresoc {
namespace {

// Where Linux would load them too.
constexpr uint64_t kTextAddress = 0x10000000;
constexpr uint64_t kDataAddress = 0x20000000;
constexpr uint64_t kLargestSection = kDataAddress - kTextAddress;
constexpr uint32_t kNop = 0x60000000;

/// Splits at each separator outside a string, and stops at a comment.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  size_t start = 0, at = 0;
  for (bool in_string = false; at < text.size() && (in_string || text[at] != '#'); ++at) {
    if (in_string && text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      in_string = !in_string;
    } else if (!in_string && text[at] == separator) {
      parts.push_back(trim(text.substr(start, at - start)));
      start = at + 1;
    }
  }
  parts.push_back(trim(text.substr(start, at - start)));
  return parts;
}

/// Takes what follows a backslash off the text, and gives the byte that it stands for.
char take_escape(std::string_view& text) {
  const std::string_view digits = text.substr(0, 3);
  unsigned code = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, 8);
  if (error == std::errc{}) {
    text.remove_prefix(end - digits.begin());
    return static_cast<char>(code);
  }
  constexpr std::string_view kLetters = "bfnrt\\\"", kMeanings = "\b\f\n\r\t\\\"";
  const size_t letter = kLetters.find(text[0]);
  if (letter == std::string_view::npos) fail("there is no escape \\{}", text[0]);
  text.remove_prefix(1);
  return kMeanings[letter];
}

std::string unquote(std::string_view text) {
  std::string bytes;
  std::string_view rest = text.starts_with('"') ? text.substr(1) : std::string_view();
  while (rest.size() > 1 && rest[0] != '"') {
    const char first = rest[0];
    rest.remove_prefix(1);
    bytes += first == '\\' ? take_escape(rest) : first;
  }
  if (rest != "\"") fail("{} is not a quoted string", text);
  return bytes;
}

unsigned integer_bytes(std::string_view directive) {
  if (directive == ".byte") return 1;
  if (directive == ".short") return 2;
  if (directive == ".long" || directive == ".int") return 4;
  return directive == ".quad" ? 8 : 0;
}

class Assembler {
 public:
  Object run(std::string_view text, std::string_view name) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    for (const bool is_final : {false, true}) {
      is_final_ = is_final;
      text_.bytes.clear();
      data_.bytes.clear();
      section_ = &text_;
      local_counts_.clear();
      size_t line_number = 0;
      try {
        for (size_t start = 0; start < text.size();) {
          const std::string_view line = text.substr(start, text.find_first_of("\r\n", start) - start);
          ++line_number;
          for (const std::string_view statement : split(line, ';')) read_statement(statement);
          start += line.size();
          start += text.substr(start).starts_with("\r\n") ? 2 : 1;
        }
      } catch (const Error& error) {
        fail("{}:{}: {}", name, line_number, error.what());
      }
    }
    return finish();
  }

 private:
  using Operands = std::span<const std::string_view>;

  uint64_t here() const { return section_->address + section_->bytes.size(); }

  Value look_up(std::string_view name) const {
    if (name == ".") return {static_cast<int64_t>(here()), 1};
    std::string key(name);
    if (name[0] >= '0' && name[0] <= '9') {
      key.pop_back();
      const auto count = local_counts_.find(key);
      key =
          fmt::format("{}:{}", key, (count != local_counts_.end() ? count->second : 0) + (name.back() == 'f' ? 1 : 0));
    }
    const auto found = symbols_.find(key);
    if (found == symbols_.end()) fail("{} is not defined{}", name, is_final_ ? "" : " yet");
    return found->second;
  }

  LookUp names() const {
    return [this](std::string_view name) { return look_up(name); };
  }

  /// A size has to be known in the first pass.
  uint64_t size_from(std::string_view text, uint64_t largest) const {
    const int64_t size = evaluate(text, names()).number;
    if (static_cast<uint64_t>(size) > largest) fail("{} is not between 0 and {}", size, largest);
    return size;
  }

  void define_label(std::string name) {
    if (name[0] >= '0' && name[0] <= '9') name = fmt::format("{}:{}", name, ++local_counts_[name]);
    if (!is_final_ && !symbols_.emplace(name, Value{static_cast<int64_t>(here()), 1}).second) {
      fail("{} is defined twice", name);
    }
  }

  void append(const void* bytes, uint64_t count) {
    const size_t start = section_->bytes.size();
    if (start + count > kLargestSection) fail("the section is larger than {} bytes", kLargestSection);
    section_->bytes.resize(start + count);
    if (bytes != nullptr && count != 0) std::memcpy(&section_->bytes[start], bytes, count);
  }

  void read_statement(std::string_view statement) {
    for (size_t length = word_length(statement); length != 0 && statement.substr(length).starts_with(':');
         length = word_length(statement)) {
      define_label(std::string(statement.substr(0, length)));
      statement = trim(statement.substr(length + 1));
    }
    if (statement.empty()) return;
    std::string head(statement.substr(0, statement.find_first_of(" \t")));
    for (char& c : head) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
    const std::string_view rest = trim(statement.substr(head.size()));
    const std::vector<std::string_view> operands = rest.empty() ? std::vector<std::string_view>() : split(rest, ',');
    if (head.starts_with('.')) return read_directive(head, operands);

    if (section_ != &text_) fail("an instruction can only be in .text");
    if (here() % 4 != 0) fail("this instruction is not aligned; put .balign 4 before it");
    std::vector<uint32_t> words;
    if (is_final_) {
      encode(parse_instruction(head, operands, here(), names()), words);
    } else {
      words.resize(head.starts_with("sv.") ? 2 : 1);
    }
    append(words.data(), words.size() * 4);
  }

  void read_directive(std::string_view name, Operands operands) {
    constexpr auto kIgnored = std::to_array<std::string_view>(
        {".globl", ".global", ".type", ".size", ".abiversion", ".machine", ".file", ".ident"});
    const auto expect = [&](size_t count) {
      if (operands.size() != count) fail("{} takes {} operands, not {}", name, count, operands.size());
    };
    if (std::ranges::count(kIgnored, name) != 0) return;
    if (name == ".text" || name == ".data" || name == ".bss" || (name == ".section" && !operands.empty())) {
      section_ = (name == ".section" ? operands[0] : name).starts_with(".text") ? &text_ : &data_;
    } else if (name == ".set" || name == ".equ") {
      expect(2);
      symbols_[std::string(operands[0])] = evaluate(operands[1], names());
    } else if (name == ".space" || name == ".zero") {
      expect(1);
      append(nullptr, size_from(operands[0], kLargestSection));
    } else if (name == ".align" || name == ".p2align" || name == ".balign") {
      expect(1);
      align(name == ".balign" ? size_from(operands[0], 1 << 16) : uint64_t{1} << size_from(operands[0], 16));
    } else {
      append_data(name, operands);
    }
  }

  void align(uint64_t alignment) {
    if (!std::has_single_bit(alignment)) fail("{} is not a power of two", alignment);
    while (here() % alignment != 0) section_ == &text_&& here() % 4 == 0 ? append(&kNop, 4) : append(nullptr, 1);
  }

  template <typename Float>
  void append_float(std::string_view text) {
    Float value = 0;
    const auto [end, error] = std::from_chars(text.begin() + (text.starts_with('+') ? 1 : 0), text.end(), value);
    if (error != std::errc{} || end != text.end()) fail("\"{}\" is not a {}-bit float", text, sizeof value * 8);
    append(&value, sizeof value);
  }

  void append_data(std::string_view directive, Operands operands) {
    const bool is_string = directive == ".ascii" || directive == ".asciz" || directive == ".string";
    const unsigned size = integer_bytes(directive);
    if (size == 0 && !is_string && directive != ".float" && directive != ".double")
      fail("there is no directive {}", directive);
    for (const std::string_view operand : operands) {
      if (is_string) {
        const std::string bytes = unquote(operand);
        append(bytes.c_str(), bytes.size() + (directive == ".ascii" ? 0 : 1));
      } else if (size == 0) {
        directive == ".float" ? append_float<float>(operand) : append_float<double>(operand);
      } else {
        const int64_t value = is_final_ ? evaluate(operand, names()).number : 0;
        if (value != sign_extend(value, size * 8) && static_cast<uint64_t>(value) > low_bits(size * 8)) {
          fail("{} does not fit in {}", value, directive);
        }
        append(&value, size);
      }
    }
  }

  Object finish() {
    Object object{.code_address = kTextAddress, .entry = kTextAddress};
    object.code.resize(divide_rounding_up(text_.bytes.size(), 4));
    std::ranges::copy(text_.bytes, reinterpret_cast<uint8_t*>(object.code.data()));
    if (!data_.bytes.empty()) object.data.push_back(std::move(data_));
    for (const auto& [name, value] : symbols_) {
      if (value.labels != 1 || name.find(':') != std::string::npos || name.starts_with(".L")) continue;
      object.symbols.push_back({name, static_cast<uint64_t>(value.number)});
      if (name == "_start") object.entry = value.number;
    }
    return object;
  }

  bool is_final_ = false;
  Segment text_{kTextAddress};
  Segment data_{kDataAddress};
  Segment* section_ = &text_;
  /// The third definition of the numeric label 1 is "1:3".
  std::map<std::string, Value> symbols_;
  std::map<std::string, unsigned> local_counts_;
};

}  // namespace

Object assemble(std::string_view text, std::string_view name) { return Assembler().run(text, name); }

}  // namespace tachylite::libresoc
