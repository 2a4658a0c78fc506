#include "runtime/inspect/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>

#include "base/bits.h"

namespace tachylite::runtime::inspect {
namespace {

using probes::Shape;
using Number = Shape::Number;

/// Of a width or a precision.
constexpr size_t kMaxDigits = 3;

struct Scalar {
  uint64_t bits;
  bool is_wide;

  double real() const {
    return is_wide ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
  }
  int64_t signed_integer() const { return sign_extend(bits, is_wide ? 64 : 32); }
};

/// Takes the next value, and spells its components with commas between them.
template <typename Spell>
std::string take(std::span<const Shape>& shapes, std::span<const uint32_t>& words, Spell spell) {
  const Shape shape = shapes.front();
  shapes = shapes.subspan(1);
  const bool is_wide = shape.bits == 64;
  std::string text;
  for (uint32_t component = 0; component < shape.components && words.size() > size_t{is_wide}; ++component) {
    if (component != 0) text += ", ";
    text += spell(Scalar{words[0] | (is_wide ? uint64_t{words[1]} << 32 : 0), is_wide});
    words = words.subspan(is_wide ? 2 : 1);
  }
  return text;
}

std::string spell(Number number, Scalar scalar) {
  switch (number) {
    case Number::boolean: return scalar.bits != 0 ? "true" : "false";
    case Number::signed_integer: return std::to_string(scalar.signed_integer());
    case Number::unsigned_integer: return std::to_string(scalar.bits);
    default:
      if (std::isnan(scalar.real())) return "NaN";
      return scalar.is_wide ? fmt::format("{}", scalar.real()) : fmt::format("{}", static_cast<float>(scalar.real()));
  }
}

template <typename T>
std::string printed(const std::string& conversion, T value) {
  std::string text(std::max(std::snprintf(nullptr, 0, conversion.c_str(), value), 0), ' ');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

/// `start` is the percent sign, flags, width and precision.
std::string convert(const std::string& start, char letter, Scalar scalar) {
  if (letter == 'p') return fmt::format("{:#x}", scalar.bits);
  if (letter == 'd' || letter == 'i') return printed(start + "lld", static_cast<long long>(scalar.signed_integer()));
  if (std::string_view("uoxX").find(letter) == std::string_view::npos) return printed(start + letter, scalar.real());
  return printed(start + "ll" + letter, static_cast<unsigned long long>(scalar.bits));
}

}  // namespace

uint32_t word_count(std::span<const Shape> shapes) {
  uint32_t count = 0;
  for (const Shape& shape : shapes) count += shape.components * (shape.bits == 64 ? 2 : 1);
  return count;
}

std::string fill_in(std::string_view pattern, std::span<const Shape> shapes, std::span<const uint32_t> words) {
  std::string text;
  for (size_t mark = 0; !shapes.empty() && (mark = pattern.find("{}")) != std::string_view::npos;) {
    const Shape shape = shapes.front();
    const std::string value = take(shapes, words, [&](Scalar scalar) { return spell(shape.number, scalar); });
    text += pattern.substr(0, mark);
    text += shape.components > 1 ? "(" + value + ")" : value;
    pattern.remove_prefix(mark + 2);
  }
  return text += pattern;
}

std::string format_printf(std::string_view format, std::span<const Shape> shapes, std::span<const uint32_t> words) {
  std::string text;
  for (size_t percent = 0; (percent = format.find('%')) != std::string_view::npos;) {
    text += format.substr(0, percent);
    format.remove_prefix(percent);
    size_t end = 1;
    const auto skip = [&](std::string_view characters, size_t most) {
      const size_t start = end;
      while (end < format.size() && end - start < most && characters.find(format[end]) != std::string_view::npos) ++end;
      return end != start;
    };
    if (skip("%", 1)) {
      text += '%';
      format.remove_prefix(end);
      continue;
    }
    skip("-+ #0", format.size());
    skip("0123456789", kMaxDigits);
    if (skip(".", 1)) skip("0123456789", kMaxDigits);
    const std::string start(format.substr(0, end));
    // A value says itself how many components and bits it has.
    if (skip("v", 1)) skip("234", 1);
    skip("lh", 2);
    if (!skip("diuoxXaAeEfFgGp", 1) || shapes.empty()) {
      text += format.substr(0, end);
    } else {
      const char letter = format[end - 1];
      text += take(shapes, words, [&](Scalar scalar) { return convert(start, letter, scalar); });
      // The extension's own spelling of a 64-bit number is %ul.
      if (letter == 'u' && format.substr(end).starts_with('l') && (shapes.data() - 1)->bits == 64) ++end;
    }
    format.remove_prefix(end);
  }
  return text += format;
}

}  // namespace tachylite::runtime::inspect
