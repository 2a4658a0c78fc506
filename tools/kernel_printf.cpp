#include "tools/kernel_printf.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "base/bits.h"
#include "base/log.h"
#include "hw/abi/opencl.h"

namespace tachylite::tools {
namespace {

/// One of OpenCL C's conversions, such as `%-8.3v4hlf`.
struct Conversion {
  /// The percent sign, flags, width and precision.
  std::string start;
  size_t count = 1;
  unsigned bits = 32;
  /// Zero where there is none.
  char letter = 0;
};

Conversion take_conversion(std::string_view& text) {
  const auto take = [&](std::string_view characters, size_t most) {
    const std::string taken(text.substr(0, std::min(text.find_first_not_of(characters), most)));
    text.remove_prefix(taken.size());
    return taken;
  };
  constexpr std::string_view kDigits = "0123456789";
  Conversion conversion{take("%", 1)};
  conversion.start += take("-+ #0", 5);
  conversion.start += take(kDigits, 3);
  if (!take(".", 1).empty()) conversion.start += "." + take(kDigits, 3);
  if (!take("v", 1).empty()) conversion.count = std::strtoul(take(kDigits, 2).c_str(), nullptr, 10);
  const std::string length = take("hl", 2);
  conversion.bits = length == "hh" ? 8 : length == "h" ? 16 : length == "l" || length == "ll" ? 64 : 32;
  conversion.letter = take("diouxXaAeEfFgGcsp%", 1).c_str()[0];
  return conversion;
}

template <typename T>
std::string printed(const std::string& conversion, T value) {
  std::string text(std::max(std::snprintf(nullptr, 0, conversion.c_str(), value), 0), ' ');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

std::string print_number(const Conversion& conversion, uint64_t value) {
  const auto& [start, count, bits, letter] = conversion;
  if (letter == 'p') return fmt::format("{:#x}", value);
  if (letter == 'c') return printed(start + letter, static_cast<int>(value));
  if (letter == 'd' || letter == 'i') return printed(start + "lld", static_cast<long long>(sign_extend(value, bits)));
  if (std::string_view("ouxX").find(letter) == std::string_view::npos) {
    return printed(start + letter, std::bit_cast<double>(value));
  }
  return printed(start + "ll" + letter, static_cast<unsigned long long>(value & low_bits(bits)));
}

}  // namespace

KernelPrinter::KernelPrinter(const ir::Shader& shader) {
  for (const ir::Variable* variable : shader.variables) {
    is_used_ |= variable->attributes.get(ir::Attribute::binding) == abi::kPrintBinding;
    if (variable->storage != ir::Storage::constant || !variable->initializer) continue;
    std::string& bytes = constants_[variable->attributes.get(ir::Attribute::index)];
    for (const uint64_t unit : *variable->initializer) {
      for (unsigned shift = 0; shift < variable->type->element->value.bits; shift += 8) {
        bytes += static_cast<char>(unit >> shift);
      }
    }
  }
}

std::string KernelPrinter::string_at(uint64_t pointer) const {
  const auto found = constants_.find(pointer >> 32);
  if (found == constants_.end()) return "(not a literal)";
  return found->second.c_str() + std::min<size_t>(pointer & UINT32_MAX, found->second.size());
}

std::string KernelPrinter::format(std::string_view text, std::span<const uint64_t> values) const {
  std::string result;
  for (size_t percent = 0; (percent = text.find('%')) != std::string_view::npos;) {
    result += text.substr(0, percent);
    const std::string_view whole = text = text.substr(percent);
    const Conversion conversion = take_conversion(text);
    if (conversion.letter == '%') {
      result += '%';
    } else if (conversion.letter == 0 || conversion.count > values.size()) {
      result += whole.substr(0, whole.size() - text.size());
    } else {
      for (size_t index = 0; index < conversion.count; ++index) {
        if (index != 0) result += ',';
        result += conversion.letter == 's' ? printed(conversion.start + 's', string_at(values[index]).c_str())
                                           : print_number(conversion, values[index]);
      }
      values = values.subspan(conversion.count);
    }
  }
  return result += text;
}

std::string KernelPrinter::print(std::span<const uint64_t> buffer) const {
  std::string text;
  std::span<const uint64_t> left = buffer.subspan(1);
  while (left.size() >= 2 && left[0] != 0 && left[1] <= left.size() - 2) {
    text += format(string_at(left[0]), left.subspan(2, left[1]));
    left = left.subspan(2 + left[1]);
  }
  if (buffer[0] >= buffer.size()) log_message("the kernel printed more than its buffer holds, and the rest is lost");
  return text;
}

}  // namespace tachylite::tools
