#include "compiler/ir/scanner.h"

#include <algorithm>
#include <charconv>

#include "base/bits.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/syntax.h"
#include "compiler/ir/text.h"
#include "compiler/ir/type_rules.h"

namespace tachylite::ir {
namespace {

constexpr std::string_view kSigns = "%@^";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

size_t token_length(std::string_view text) {
  if (text.empty()) return 0;
  if (text.starts_with("->") || text.starts_with("==")) return 2;
  const bool is_number = is_digit(text[0]) || text[0] == '-';
  if (!is_number && !is_name_character(text[0]) && kSigns.find(text[0]) == std::string_view::npos) return 1;
  size_t length = 1;
  for (; length < text.size(); ++length) {
    const bool signs_exponent = is_number && text[length - 1] == 'e' && (text[length] == '+' || text[length] == '-');
    if (!is_name_character(text[length]) && !signs_exponent) break;
  }
  return length;
}

template <typename T, typename... Base>
std::optional<T> convert(std::string_view text, Base... base) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<uint64_t> integer_bits(std::string_view text, unsigned bits) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  const auto magnitude = text.starts_with("0x") ? convert<uint64_t>(text.substr(2), 16) : convert<uint64_t>(text);
  if (!magnitude || *magnitude > (is_negative ? low_bits(bits - 1) + 1 : low_bits(bits))) return std::nullopt;
  return (is_negative ? 0 - *magnitude : *magnitude) & low_bits(bits);
}

std::optional<uint64_t> scalar_bits(std::string_view text, Type type) {
  if (type.is_bool() && (text == "true" || text == "false")) return text == "true" ? 1 : 0;
  if (!type.is_float() || text.starts_with("0x")) return integer_bits(text, type.bits);
  // By way of a double, a float could be rounded twice.
  const std::optional<double> number =
      type.bits == 32 ? std::optional<double>(convert<float>(text)) : convert<double>(text);
  return number ? std::optional(float_to_bits(*number, type)) : std::nullopt;
}

std::optional<Type> find_value_type(std::string_view name) {
  for (const Type scalar : {kU32, kF32, kBool, kU64, kF64, kU16, kF16, kU8}) {
    const std::string spelt = to_string(scalar);
    if (name == spelt) return scalar;
    if (!name.starts_with(spelt + "x")) continue;
    const unsigned count = convert<unsigned>(name.substr(spelt.size() + 1)).value_or(0);
    if (count >= 2 && count <= kMaxComponents) return scalar.vector(count);
  }
  return std::nullopt;
}

}  // namespace

std::string_view strip_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

Scanner::Scanner(std::string_view text, uint32_t first_line)
    : rest_(strip_byte_order_mark(text)), line_start_(rest_.data()), line_(first_line) {
  take();
}

std::string_view Scanner::take() {
  const std::string_view taken = token_;
  if (taken == "\n") {
    ++line_;
    line_start_ = rest_.data();
  }
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
  if (rest_.starts_with(';')) rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
  token_ = rest_.substr(0, token_length(rest_));
  rest_.remove_prefix(token_.size());
  return taken;
}

bool Scanner::accept(std::string_view token) {
  if (token_ != token) return false;
  take();
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) unexpected(fmt::format("'{}'", token));
}

std::string_view Scanner::peek_name(char sign) const {
  if (token_.size() < 2 || token_[0] != sign) unexpected(fmt::format("a name that starts with {}", sign));
  return token_.substr(1);
}

void Scanner::end_line() {
  if (!at_line_end()) unexpected("the end of the line");
  while (token_ == "\n") take();
}

uint32_t Scanner::count() {
  if (token_.starts_with('-')) unexpected("a count");
  return static_cast<uint32_t>(scalar(kU32));
}

uint64_t Scanner::scalar(Type type) {
  const std::optional<uint64_t> bits = scalar_bits(token_, type);
  if (!bits) unexpected("a " + to_string(type.scalar()));
  take();
  return *bits;
}

bool Scanner::at_fraction() const { return !integer_bits(token_, 64) && convert<double>(token_); }

Type Scanner::type(TypeTable& types) {
  if (!accept("ref")) {
    const std::optional<Type> found = find_value_type(token_);
    if (!found) unexpected("a type");
    take();
    return *found;
  }
  expect("<");
  const auto storage = named<Storage>("a storage class");
  const DataType* pointee = data_type(types);
  expect(">");
  return ref_type(storage, pointee);
}

const DataType* Scanner::data_type(TypeTable& types) {
  for (const auto& [name, form] : kOpaqueTypes) {
    if (accept(name)) return types.opaque(form);
  }
  const DataType* found = nullptr;
  nest([&] { found = token_ == "(" || token_ == "[" || token_ == "{" ? aggregate(types) : types.value(type(types)); });
  return found;
}

const DataType* Scanner::aggregate(TypeTable& types) {
  if (accept("(")) {
    const Type vector = type(types);
    expect("stride");
    const uint32_t stride_bytes = count();
    expect(")");
    return types.value(vector, stride_bytes);
  }
  if (accept("[")) {
    const DataType* element = data_type(types);
    const uint32_t length = accept("*") ? count() : 0;
    const uint32_t stride_bytes = accept("stride") ? count() : 0;
    expect("]");
    return types.array(element, length, stride_bytes);
  }
  expect("{");
  std::vector<Member> members;
  const auto add_member = [&] {
    const Scanner place = *this;
    members.push_back({data_type(types), attributes()});
    // The validator does not look inside types, which are shared and can be very large.
    try {
      check_attributes(members.back().attributes);
    } catch (const Error& error) {
      place.reject(fmt::format("the member {}", error.what()));
    }
  };
  if (token_ != "}") list(add_member);
  expect("}");
  return types.structure(std::move(members));
}

Attributes Scanner::attributes() {
  Attributes found;
  while (!token_.empty() && is_name_character(token_[0])) {
    const auto key = named<Attribute>("an attribute");
    if (is_flag(key)) {
      found.set(key);
      continue;
    }
    expect("=");
    if (const std::optional<uint32_t> value = find_value(key, token_)) {
      found.set(key, *value);
      take();
    } else {
      if (token_.empty() || !is_digit(token_[0])) unexpected(fmt::format("a value for {}", name_of(key)));
      found.set(key, count());
    }
  }
  return found;
}

void Scanner::reject(std::string_view message) const {
  fail("{}:{}: {}", line_, token_.data() - line_start_ + 1, message);
}

void Scanner::unexpected(std::string_view expected) const {
  if (at_line_end())
    reject(fmt::format("expected {} before the end of the {}", expected, token_.empty() ? "text" : "line"));
  const auto first = static_cast<unsigned char>(token_[0]);
  if (first < ' ' || first > '~') reject(fmt::format("expected {}, not the byte {:#04x}", expected, first));
  reject(fmt::format("expected {}, not '{}'", expected, token_));
}

}  // namespace tachylite::ir
