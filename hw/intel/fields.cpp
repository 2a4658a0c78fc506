// One description of each format serves both ways: each step either writes a member of the instruction to its field,
// or reads it from there.
#include "hw/intel/fields.h"

#include <algorithm>
#include <bit>
#include <type_traits>

#include "base/bits.h"
#include "base/error.h"

namespace tachylite::intel {

uint64_t Word::get(const Field& field) const {
  uint64_t value = 0;
  for (unsigned n = 0, done = 0; n < field.piece_count; ++n) {
    const auto [high, low] = field.pieces[n];
    value |= (halves[low / 64] >> low % 64 & low_bits(high - low + 1)) << done;
    done += high - low + 1;
  }
  return value;
}

void Word::set(const Field& field, uint64_t value) {
  for (unsigned n = 0, done = 0; n < field.piece_count; ++n) {
    const auto [high, low] = field.pieces[n];
    const uint64_t mask = low_bits(high - low + 1) << low % 64;
    halves[low / 64] = (halves[low / 64] & ~mask) | (value >> done << low % 64 & mask);
    done += high - low + 1;
  }
}

namespace {

enum class Place : uint8_t { architecture = 0, general = 1, immediate = 3 };

constexpr Code<uint8_t> kSizes[] = {{1, 0}, {2, 1}, {4, 2}, {8, 3}, {16, 4}, {32, 5}};
constexpr Code<uint8_t> kWidths[] = {{1, 0}, {2, 1}, {4, 2}, {8, 3}, {16, 4}};
constexpr Code<uint8_t> kHorizontals[] = {{0, 0}, {1, 1}, {2, 2}, {4, 3}};
constexpr Code<uint8_t> kVerticals[] = {{0, 0}, {1, 1},  {2, 2},  {4, 3},
                                        {8, 4}, {16, 5}, {32, 6}, {Region::kAddressPerRow, 15}};

/// Swizzles. In a double's, each pair of letters is one element.
constexpr uint8_t kXyzw = 0xe4, kXyxy = 0x44, kZwzw = 0xee;
constexpr uint8_t kAllFourChannels = 15;
constexpr Region kReturnRegion{2, 2, 1};

class Codec {
 public:
  Codec(const Generation& generation, const Instruction& instruction)
      : g_(generation), encoding_(true), in_(instruction) {}
  Codec(const Generation& generation, const Word& word, bool compacted) : g_(generation), word_(word) {
    in_.compacted = compacted;
  }

  /// Null if all went well, or else what was wrong first.
  const char* run() {
    coded(g_.opcode, in_.opcode, g_.opcodes, "opcode");
    if (in_.format() == Format::none) return wrong_;
    controls();
    switch (in_.format()) {
      case Format::ternary: ternary(); break;
      case Format::send:
      case Format::split: message(); break;
      default: in_.computes() ? plain() : flow();
    }
    return wrong_;
  }

  const Word& word() const { return word_; }
  const Instruction& instruction() const { return in_; }

 private:
  void need(bool holds, const char* what) {
    if (!holds && wrong_ == nullptr) wrong_ = what;
  }

  template <typename T>
  void value(const Field& field, T& member, const char* what, unsigned unit = 1) {
    if (!encoding_) {
      member = static_cast<T>(word_.get(field) * unit);
      return;
    }
    const auto number = static_cast<uint64_t>(member);
    need(number % unit == 0 && number / unit <= low_bits(field.width), what);
    word_.set(field, number / unit);
  }

  template <typename T>
  void signed_value(const Field& field, T& member, const char* what) {
    if (encoding_) word_.set(field, static_cast<uint64_t>(member));
    const int64_t held = sign_extend(word_.get(field), field.width);
    need(!encoding_ || held == member, what);
    member = static_cast<T>(held);
  }

  template <typename T>
  void coded(const Field& field, T& member, std::type_identity_t<std::span<const Code<T>>> codes, const char* what) {
    const uint64_t number = word_.get(field);
    const auto code = std::ranges::find_if(
        codes, [&](const Code<T>& row) { return encoding_ ? row.value == member : row.number == number; });
    if (code == codes.end()) return need(false, what);
    member = code->value;
    word_.set(field, code->number);
  }

  /// A value that says nothing, and is not looked at when decoding.
  void fixed(const Field& field, uint64_t number) {
    if (encoding_) word_.set(field, number);
  }

  void controls() {
    coded(g_.size, in_.size, kSizes, "execution size");
    value(g_.first_channel, in_.first_channel, "first channel", 4);
    value(g_.no_mask, in_.no_mask, "mask control");
    value(g_.predicate, in_.predicate, "predicate");
    value(g_.invert_predicate, in_.invert_predicate, "predicate");
    value(g_.flag, in_.flag, "flag");
    value(g_.thread_control, in_.thread_control, "thread control");
    value(g_.breakpoint, in_.breakpoint, "breakpoint");
    need(in_.predicate <= Predicate::all32h, "predicate");
    need(in_.thread_control <= ThreadControl::yield, "thread control");
    value(g_.no_dependency_check, in_.no_dependency_check, "dependency control");
    value(g_.no_dependency_clear, in_.no_dependency_clear, "dependency control");
    if (!in_.computes()) return;

    value(g_.saturate, in_.saturate, "saturation");
    value(g_.write_accumulator, in_.write_accumulator, "accumulator control");
    if (in_.opcode == Opcode::math) {
      value(g_.math_function, in_.function, "math function");
      need(in_.function != MathFunction::none && in_.function != MathFunction{8}, "math function");
      need(in_.condition == Condition::none, "condition");
    } else {
      value(g_.condition, in_.condition, "condition");
      need(in_.condition <= Condition::un && in_.condition != Condition{7}, "condition");
    }
  }

  void immediate_operand(Operand& operand) {
    operand.file = File::immediate;
    need(!operand.negate && !operand.absolute, "modifier on an immediate");
    if (size_of(operand.type) == 8) return value(g_.immediate64, operand.bits, "immediate");
    // A word is in both halves of the field.
    const bool is_word = size_of(operand.type) == 2 && !is_packed_vector(operand.type);
    uint64_t bits = is_word ? operand.bits * 0x10001 : operand.bits;
    value(g_.immediate32, bits, "immediate");
    operand.bits = is_word ? bits & 0xffff : bits;
  }

  void register_name(const OperandFields& fields, Operand& operand, Place place) {
    if (place == Place::general) {
      operand.file = File::general;
      value(fields.number, operand.number, "register");
      return need(operand.number < kRegisterCount, "register");
    }
    need(operand.number < 16, "register");
    unsigned name = static_cast<unsigned>(operand.file) << 4 | operand.number;
    value(fields.number, name, "register");
    need(name >> 4 < static_cast<unsigned>(File::general), "register");
    if (wrong_ != nullptr) return;
    operand.file = static_cast<File>(name >> 4);
    operand.number = name & 15;
    const bool has_several = operand.file == File::accumulator || operand.file == File::flag;
    need(operand.number < (has_several ? 2 : 1), "register");
  }

  void operand(const OperandFields& fields, Operand& operand) {
    const bool is_destination = &fields == &g_.destination;
    Place place = operand.file == File::immediate ? Place::immediate
                  : operand.file == File::general ? Place::general
                                                  : Place::architecture;
    value(fields.file, place, "register file");
    need(place != Place{2} && !(is_destination && place == Place::immediate), "register file");
    coded(fields.type, operand.type, place == Place::immediate ? g_.immediate_types : g_.register_types, "type");
    if (place == Place::immediate) return immediate_operand(operand);

    value(fields.absolute, operand.absolute, "modifier on the destination");
    value(fields.negate, operand.negate, "modifier on the destination");
    value(fields.indirect, operand.indirect, "addressing");
    if (operand.indirect) {
      need(place == Place::general && !in_.is_macro(), "addressing");
      operand.file = File::general;
      value(fields.address_word, operand.offset_bytes, "address register", 2);
      signed_value(fields.displacement, operand.displacement_bytes, "displacement");
    } else {
      register_name(fields, operand, place);
      if (in_.is_macro()) {
        if (!is_destination) fixed(fields.vertical, operand.type == Type::df ? 2 : 3);
        return macro(fields.macro, operand, is_destination);
      }
      value(fields.offset, operand.offset_bytes, "subregister");
    }
    if (is_destination) operand.region.horizontal = destination_stride(operand);
    coded(fields.horizontal, operand.region.horizontal, kHorizontals, "horizontal stride");
    if (is_destination) return;
    coded(fields.width, operand.region.width, kWidths, "width");
    coded(fields.vertical, operand.region.vertical, kVerticals, "vertical stride");
    need(operand.indirect || operand.region.vertical != Region::kAddressPerRow, "vertical stride");
  }

  void macro(const Field& field, Operand& operand, bool is_destination) {
    value(field, operand.macro, "macro register");
    operand.macro &= 15;
    need(operand.macro <= kNoMacroRegister, "macro register");
    need(operand.offset_bytes == 0, "subregister");
    operand.region = is_destination ? Region{0, 1, 1} : strided(1);
  }

  void plain() {
    bool align16 = in_.is_macro();
    value(g_.align16, align16, "access mode");
    need(align16 == in_.is_macro(), "access mode");
    operand(g_.destination, in_.dst);
    operand(g_.sources[0], in_.src[0]);
    if (in_.source_count() < 2) return;
    need(in_.src[0].file != File::immediate, "immediate as the first of two sources");
    operand(g_.sources[1], in_.src[1]);
    need(in_.src[1].file != File::immediate || size_of(in_.src[1].type) < 8, "64-bit immediate as a second source");
  }

  void ternary_register(const TernaryFields& fields, Operand& operand) {
    need(!encoding_ || (operand.file == File::general && !operand.indirect), "operand outside the general registers");
    operand.file = File::general;
    value(fields.number, operand.number, "register");
    need(operand.number < kRegisterCount, "register");
  }

  /// Align16 has no execution size of 1. It is a group of four dwords' channels, of which the mask leaves one element.
  /// Returns that element's place in its group.
  unsigned ternary_destination() {
    Operand& dst = in_.dst;
    const TernaryFields& fields = g_.ternary_destination;
    const unsigned size = size_of(dst.type);
    const unsigned group = size == 8 ? 2 : 4;
    const unsigned one_element = size == 8 ? 3 : 1;
    need(destination_stride(dst) == 1, "horizontal stride");
    dst.region = {0, 1, 1};

    unsigned element = in_.size == 1 ? dst.offset_bytes / size % group : 0;
    unsigned channels = in_.size == 1 ? one_element << (element * 4 / group) : kAllFourChannels;
    unsigned offset = dst.offset_bytes - element * size;
    if (in_.size == 1) fixed(g_.size, std::countr_zero(group));
    value(fields.channels, channels, "channel mask");
    value(fields.offset, offset, "subregister", 4);
    if (channels != kAllFourChannels && !encoding_) {
      element = std::countr_zero(channels) * group / 4;
      need(in_.size == group && element < group && channels == one_element << (element * 4 / group), "channel mask");
      in_.size = 1;
    }
    dst.offset_bytes = offset + element * size;
    return element;
  }

  void ternary_source(const TernaryFields& fields, Operand& source, unsigned element) {
    const unsigned size = size_of(source.type);
    bool scalar = source.is_scalar() || in_.size == 1;
    need(scalar || source_offset(source, in_.size - 1) == (in_.size - 1U) * size, "region of a three-source operand");
    // Replication works on dwords, so a double is picked by the swizzle.
    bool replicate = scalar && size < 8;
    unsigned swizzle = !scalar || replicate ? kXyzw : source.offset_bytes % 16 == 0 ? kXyxy : kZwzw;
    unsigned offset = source.offset_bytes - (swizzle == kZwzw ? 8 : 0);
    value(fields.replicate, replicate, "replication");
    value(fields.channels, swizzle, "swizzle");
    value(fields.offset, offset, "subregister", 2);
    need(replicate || swizzle == kXyzw || (size == 8 && (swizzle == kXyxy || swizzle == kZwzw)), "swizzle");
    scalar = replicate || swizzle != kXyzw;
    source.offset_bytes = offset + (replicate ? 0 : swizzle == kZwzw ? 8 : scalar ? 0 : element * size);
    source.region = scalar ? kScalar : strided(1);
  }

  void ternary() {
    fixed(g_.align16, 1);
    need(in_.predicate <= Predicate::normal || in_.predicate == Predicate::any4h || in_.predicate == Predicate::all4h,
         "predicate of a three-source instruction");
    coded(g_.ternary_destination_type, in_.dst.type, g_.ternary_types, "type");
    coded(g_.ternary_source_type, in_.src[0].type, g_.ternary_types, "type");
    ternary_register(g_.ternary_destination, in_.dst);
    unsigned element = 0;
    if (in_.is_macro()) {
      macro(g_.ternary_destination.channels, in_.dst, true);
    } else {
      element = ternary_destination();
    }
    const Type first = in_.src[0].type;
    for (unsigned n = 0; n < 3; ++n) {
      Operand& source = in_.src[n];
      const TernaryFields& fields = g_.ternary_sources[n];
      Type type = first;
      if (n > 0 && (first == Type::f || first == Type::hf)) {
        bool half = source.type == Type::hf;
        value(fields.half, half, "type");
        type = half ? Type::hf : Type::f;
      }
      need(!encoding_ || source.type == type, "mixture of types");
      source.type = type;
      ternary_register(fields, source);
      value(fields.absolute, source.absolute, "modifier");
      value(fields.negate, source.negate, "modifier");
      in_.is_macro() ? macro(fields.channels, source, false) : ternary_source(fields, source, element);
    }
  }

  void payload(const Field& is_general, const Field& number, Operand& operand) {
    need(!operand.indirect && operand.offset_bytes == 0, "payload");
    need(operand.file == File::general || operand.file == File::null, "payload");
    bool general = operand.file == File::general;
    value(is_general, general, "payload");
    operand.file = general ? File::general : File::null;
    value(number, operand.number, "register");
    need(operand.number < kRegisterCount, "register");
  }

  void message() {
    const bool split = in_.format() == Format::split;
    const SendFields& fields = split ? g_.split_send : g_.send;
    Descriptor& descriptor = in_.descriptor;
    value(g_.no_source_dependency, in_.no_source_dependency, "dependency control");
    payload(fields.response_is_general, g_.destination.number, in_.dst);
    coded(g_.destination.type, in_.dst.type, g_.register_types, "type");
    need(word_.get(g_.destination.indirect) == 0 && word_.get(g_.sources[0].indirect) == 0, "addressing");
    need(!encoding_ || in_.src[0].file == File::general, "payload");
    register_name(g_.sources[0], in_.src[0], Place::general);
    if (split) {
      payload(fields.second_is_general, fields.second_number, in_.src[1]);
    } else {
      fixed(g_.destination.horizontal, 1);
      fixed(g_.sources[0].file, static_cast<uint64_t>(Place::general));
    }

    uint8_t place = descriptor.in_register ? fields.in_register : fields.in_instruction;
    value(fields.descriptor_place, place, "descriptor");
    descriptor.in_register = place == fields.in_register;
    if (!descriptor.in_register) {
      value(g_.descriptor, descriptor.bits, "descriptor");
    } else if (!split) {
      fixed(g_.sources[1].number, static_cast<unsigned>(File::address) << 4);
    }
    value(g_.end_of_thread, descriptor.end_of_thread, "descriptor");
    value(g_.shared_function, descriptor.function, "shared function");

    bool extended_in_register = descriptor.extended_register >= 0;
    value(fields.extended_in_register, extended_in_register, "extended descriptor");
    if (extended_in_register) return value(fields.extended_register, descriptor.extended_register, "address register");
    uint32_t low = descriptor.extended_bits & 0xffff;
    uint32_t high = descriptor.extended_bits >> 16;
    value(fields.second_length, low, "extended descriptor", 64);
    value(fields.extended_high, high, "extended descriptor");
    descriptor.extended_bits = high << 16 | low;
  }

  /// An operand that the instruction implies, but must have all the same.
  void implied(const OperandFields& fields, Operand implied_operand) {
    if (encoding_) operand(fields, implied_operand);
  }

  /// In the place of a second source. `base` is where the hardware counts from.
  void target(int32_t base, bool may_be_register) {
    Operand place = in_.has_jip() ? immediate(Type::d, static_cast<uint32_t>(in_.jip - base)) : in_.src[0];
    operand(g_.sources[1], place);
    if (place.file == File::immediate) {
      in_.jip = static_cast<int32_t>(place.bits + base);
    } else {
      need(may_be_register && place.file == File::general, "jump target");
      in_.src[0] = place;
    }
  }

  void flow() {
    const Operand pointer = special(File::instruction_pointer, Type::ud);
    switch (in_.format()) {
      case Format::wait: implied(g_.destination, in_.src[0]); return operand(g_.sources[0], in_.src[0]);
      case Format::jump:
        implied(g_.destination, pointer);
        implied(g_.sources[0], pointer);
        return target(static_cast<int32_t>(in_.size_bytes()), true);
      case Format::call:
        operand(g_.destination, in_.dst);
        implied(g_.sources[0], special(File::null, Type::ud, 0, 0, kReturnRegion));
        return target(0, true);
      case Format::ret:
        implied(g_.destination, null());
        in_.src[0].region = kReturnRegion;
        return operand(g_.sources[0], in_.src[0]);
      case Format::branch1: implied(g_.destination, null()); return target(0, false);
      default:
        implied(g_.destination, null());
        implied(g_.sources[0], immediate(Type::d, 0));
        value(g_.branch_control, in_.branch_control, "branch control");
        signed_value(g_.immediate32, in_.jip, "JIP");
        signed_value(g_.uip, in_.uip, "UIP");
    }
  }

  const Generation& g_;
  const bool encoding_ = false;
  Word word_;
  Instruction in_;
  const char* wrong_ = nullptr;
};

}  // namespace

Word to_word(const Instruction& instruction, const Generation& generation) {
  Codec codec(generation, instruction);
  if (const char* wrong = codec.run()) fail("no encoding has that {}", wrong);
  return codec.word();
}

std::optional<Instruction> from_word(const Word& word, bool compacted, const Generation& generation) {
  Codec codec(generation, word, compacted);
  if (codec.run() != nullptr) return std::nullopt;
  return codec.instruction();
}

bool has_immediate(const Word& word, const Generation& generation) {
  return std::ranges::any_of(generation.sources, [&](const OperandFields& fields) {
    return static_cast<Place>(word.get(fields.file)) == Place::immediate;
  });
}

}  // namespace tachylite::intel
