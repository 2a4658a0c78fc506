#include "hw/libresoc/prefix.h"

#include <algorithm>
#include <array>

#include "base/bits.h"
#include "base/error.h"

namespace tachylite::libresoc {
namespace {

/// The prefix's 24-bit field, with bit 0 the most significant. One description of a layout serves both directions:
/// a field is written if this encodes, and then read.
class Rm {
 public:
  enum class Direction { decode, encode };

  Rm(Direction direction, uint32_t bits) : direction_(direction), bits_(bits) {}

  static Rm of_word(uint32_t word) {
    return {Direction::decode, (word >> 25 & 1) << 23 | (word >> 23 & 1) << 22 | (word & 0x3fffff)};
  }
  uint32_t word() const { return kPrefixBits | (bits_ >> 23) << 25 | (bits_ >> 22 & 1) << 23 | (bits_ & 0x3fffff); }

  unsigned field(unsigned first, unsigned count, unsigned value) {
    const unsigned shift = 24 - first - count;
    if (direction_ == Direction::encode) bits_ |= (value & low_bits(count)) << shift;
    return bits_ >> shift & low_bits(count);
  }
  bool flag(unsigned bit, bool value) { return field(bit, 1, value) != 0; }

 private:
  Direction direction_;
  uint32_t bits_;
};

constexpr unsigned kFirstTest = static_cast<unsigned>(Mask::lt);

/// Fail-first, which RM 20 selects in every class but branches.
void transfer_fail_first(Rm& rm, const Instruction& suffix, const Prefix& from, Prefix& to) {
  const Form& form = suffix.form();
  const unsigned test = static_cast<unsigned>(from.fail_first.value_or(Mask::lt)) - kFirstTest;
  to.inclusive = rm.flag(19, from.inclusive);
  const unsigned invert = rm.field(21, 1, test & 1);
  unsigned bit = 2;  // Where the prefix has no room to choose, the test is of EQ.
  if (form.operands[0].file == File::cr_bit) {
    to.zero_destination = rm.flag(22, from.zero_destination);
    to.zero_source = rm.flag(23, from.zero_source);
  } else if (form.mode_class == ModeClass::arithmetic && !suffix.records()) {
    to.zero_destination = to.zero_source = rm.flag(22, from.zero_destination);
    to.record_only = rm.flag(23, from.record_only);
  } else {
    bit = rm.field(22, 2, test >> 1);
  }
  to.fail_first = static_cast<Mask>(kFirstTest + 2 * bit + invert);
}

void transfer_branch(Rm& rm, const Prefix& from, Prefix& to) {
  to.all = rm.flag(4, from.all);
  to.disabled_value = rm.flag(5, from.disabled_value);
  to.counter_invert = rm.flag(6, from.counter_invert);
  to.counter_test = rm.flag(19, from.counter_test);
  if (rm.flag(20, from.cut_when.has_value())) {
    to.cut_when = rm.flag(7, from.cut_when.value_or(false));
    to.inclusive = rm.flag(21, from.inclusive);
  }
  to.conditional_link = rm.flag(22, from.conditional_link);
  to.zero_source = rm.flag(23, from.zero_source);
}

/// Returns false for a reserved mode.
bool transfer_mode(Rm& rm, const Instruction& suffix, const Prefix& from, Prefix& to) {
  const ModeClass mode_class = suffix.form().mode_class;
  if (mode_class == ModeClass::displaced || mode_class == ModeClass::indexed) {
    to.element_stride = rm.flag(19, from.element_stride);
    to.post_increment = rm.flag(21, from.post_increment);
    to.zero_destination = to.zero_source = rm.flag(22, from.zero_destination);
    bool Prefix::* const last = mode_class == ModeClass::displaced ? &Prefix::fault_first : &Prefix::signed_offset;
    to.*last = rm.flag(23, from.*last);
    return true;
  }
  if (mode_class == ModeClass::condition) {
    to.reduce = rm.flag(19, from.reduce);
    to.reverse = rm.flag(21, from.reverse);
  } else if (rm.flag(19, from.saturation != Saturation::none)) {
    const bool is_signed = rm.flag(21, from.saturation == Saturation::is_signed);
    to.saturation = is_signed ? Saturation::is_signed : Saturation::is_unsigned;
  } else if (rm.flag(21, from.reduce)) {
    to.reduce = true;
    to.reverse = rm.flag(23, from.reverse);
    return !rm.flag(22, false);
  }
  to.zero_destination = rm.flag(22, from.zero_destination);
  to.zero_source = rm.flag(23, from.zero_source);
  return true;
}

/// The 8-bit code is reserved where it would apply to floats.
bool has_reserved_width(const Form& form, const Prefix& prefix) {
  return std::ranges::any_of(form.operands, [&](const Field& field) {
    return field.file == File::fpr && ((field.is_read() && prefix.source_width == Width::w8) ||
                                       (field.is_written() && prefix.destination_width == Width::w8));
  });
}

/// Gives the prefix that the bits hold afterwards, which lacks whatever of `from` they have no room for.
std::optional<Prefix> transfer(Rm& rm, const Instruction& suffix, const Prefix& from) {
  const Form& form = suffix.form();
  Prefix to;
  to.mask = static_cast<Mask>(rm.field(0, 4, static_cast<unsigned>(from.mask)));
  if (form.is_twin()) {
    const unsigned code = rm.field(16, 3, static_cast<unsigned>(from.source_mask.value_or(from.mask)));
    const auto source_mask = static_cast<Mask>((static_cast<unsigned>(to.mask) & 8) | code);
    if (source_mask != to.mask) to.source_mask = source_mask;
  }
  to.group_size = rm.field(8, 2, from.group_size - 1) + 1;
  if (form.mode_class == ModeClass::branch) {
    transfer_branch(rm, from, to);
    return to;
  }
  to.destination_width = static_cast<Width>(rm.field(4, 2, static_cast<unsigned>(from.destination_width)));
  to.source_width = static_cast<Width>(rm.field(6, 2, static_cast<unsigned>(from.source_width)));
  if (rm.flag(20, from.fail_first.has_value())) {
    transfer_fail_first(rm, suffix, from, to);
  } else if (!transfer_mode(rm, suffix, from, to)) {
    return std::nullopt;
  }
  if (has_reserved_width(form, to)) return std::nullopt;
  return to;
}

constexpr auto kMaskNames = std::to_array<std::string_view>(
    {"none", "1<<r3", "r3", "~r3", "r10", "~r10", "r30", "~r30", "lt", "ge", "gt", "le", "eq", "ne", "so", "ns"});

std::string_view name_of(Mask mask) { return kMaskNames[static_cast<size_t>(mask)]; }

Mask mask_named(std::string_view name, size_t first = 0) {
  const auto* found = std::find(kMaskNames.begin() + first, kMaskNames.end(), name);
  if (found != kMaskNames.end()) return static_cast<Mask>(found - kMaskNames.begin());
  std::string names;
  for (size_t n = std::max<size_t>(first, 1); n < kMaskNames.size(); ++n) names += fmt::format(" {}", kMaskNames[n]);
  fail("\"{}\" is none of{}", name, names);
}

Width width_named(std::string_view name) {
  for (const Width width : {Width::w64, Width::w32, Width::w16, Width::w8}) {
    if (name == std::to_string(bits_of(width))) return width;
  }
  fail("an element width is 8, 16, 32 or 64, not \"{}\"", name);
}

/// A specifier without a value. It is printed if the prefix has all that it sets, so longer ones come first.
struct Switch {
  std::string_view name;
  void (*set)(Prefix&);
};

constexpr auto kSwitches = std::to_array<Switch>({
    {"vec2", [](Prefix& p) { p.group_size = 2; }},
    {"vec3", [](Prefix& p) { p.group_size = 3; }},
    {"vec4", [](Prefix& p) { p.group_size = 4; }},
    {"all", [](Prefix& p) { p.all = true; }},
    {"zz", [](Prefix& p) { p.zero_destination = p.zero_source = true; }},
    {"dz", [](Prefix& p) { p.zero_destination = true; }},
    {"sz", [](Prefix& p) { p.zero_source = true; }},
    {"snz", [](Prefix& p) { p.disabled_value = true; }},
    {"mrr", [](Prefix& p) { p.reduce = p.reverse = true; }},
    {"mr", [](Prefix& p) { p.reduce = true; }},
    {"rg", [](Prefix& p) { p.reverse = true; }},
    {"sats", [](Prefix& p) { p.saturation = Saturation::is_signed; }},
    {"satu", [](Prefix& p) { p.saturation = Saturation::is_unsigned; }},
    {"els", [](Prefix& p) { p.element_stride = true; }},
    {"pi", [](Prefix& p) { p.post_increment = true; }},
    {"lf", [](Prefix& p) { p.fault_first = true; }},
    {"sea", [](Prefix& p) { p.signed_offset = true; }},
    {"vsbi", [](Prefix& p) { p.cut_when = p.inclusive = true; }},
    {"vsb", [](Prefix& p) { p.cut_when = true; }},
    {"vsi", [](Prefix& p) { p.cut_when = false, p.inclusive = true; }},
    {"vs", [](Prefix& p) { p.cut_when = false; }},
    {"vli", [](Prefix& p) { p.inclusive = true; }},
    {"cti", [](Prefix& p) { p.counter_test = p.counter_invert = true; }},
    {"ctr", [](Prefix& p) { p.counter_test = true; }},
    {"cskip", [](Prefix& p) { p.counter_invert = true; }},
    {"lru", [](Prefix& p) { p.conditional_link = true; }},
});

Prefix with(Prefix prefix, const Switch& option) {
  option.set(prefix);
  return prefix;
}

}  // namespace

std::optional<uint32_t> encode_prefix(const Instruction& instruction, uint32_t extra) {
  Prefix wanted = *instruction.prefix;
  if (wanted.source_mask == wanted.mask) wanted.source_mask.reset();
  Rm rm(Rm::Direction::encode, extra << 5);
  if (transfer(rm, instruction, wanted) != wanted) return std::nullopt;
  return rm.word();
}

std::optional<Prefix> decode_prefix(const Instruction& suffix, uint32_t word) {
  Rm rm = Rm::of_word(word);
  return transfer(rm, suffix, {});
}

std::string specifiers_of(const Prefix& prefix) {
  std::string text;
  const auto add_pair = [&](std::string_view key, auto source, auto destination, auto plain, auto name) {
    if (source == destination) {
      if (source != plain) text += fmt::format("/{}={}", key, name(source));
      return;
    }
    if (source != plain) text += fmt::format("/s{}={}", key, name(source));
    if (destination != plain) text += fmt::format("/d{}={}", key, name(destination));
  };
  add_pair("w", prefix.source_width, prefix.destination_width, Width::w64, bits_of);
  add_pair("m", prefix.source_mask.value_or(prefix.mask), prefix.mask, Mask::none, name_of);
  if (prefix.fail_first) {
    const std::string_view only_record = prefix.fail_first == Mask::eq ? "RC1" : "~RC1";
    text += fmt::format("/ff={}", prefix.record_only ? only_record : name_of(*prefix.fail_first));
  }
  Prefix printed;
  for (const Switch& option : kSwitches) {
    if (with(prefix, option) != prefix || with(printed, option) == printed) continue;
    option.set(printed);
    text += fmt::format("/{}", option.name);
  }
  return text;
}

void apply_specifier(std::string_view specifier, Prefix& prefix) {
  const auto* option = std::ranges::find(kSwitches, specifier, &Switch::name);
  if (option != kSwitches.end()) return option->set(prefix);

  const size_t equals = specifier.find('=');
  const std::string_view key = equals != std::string_view::npos ? specifier.substr(0, equals) : "";
  const std::string_view value = specifier.substr(equals + 1);
  if (key == "m") {
    prefix.mask = mask_named(value);
  } else if (key == "sm") {
    prefix.source_mask = mask_named(value);
  } else if (key == "dm") {
    prefix.source_mask = prefix.source_mask.value_or(Mask::none);
    prefix.mask = mask_named(value);
  } else if (key == "w" || key == "sw" || key == "dw" || key == "ew") {
    if (key != "sw") prefix.destination_width = width_named(value);
    if (key == "w" || key == "sw") prefix.source_width = width_named(value);
  } else if (key == "ff") {
    prefix.record_only = value == "rc1" || value == "~rc1";
    prefix.fail_first = !prefix.record_only ? mask_named(value, kFirstTest) : value == "rc1" ? Mask::eq : Mask::ne;
  } else {
    fail("there is no specifier /{}", specifier);
  }
}

}  // namespace tachylite::libresoc
