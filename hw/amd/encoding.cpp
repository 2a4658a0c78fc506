// Instructions to words and back. Each format's fields are listed once, and a Fields moves them either way.
#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "hw/amd/instruction.h"
#include "hw/amd/rules.h"

namespace tachylite::amd {
namespace {

/// How a format's first word is recognised, and where it has the instruction's number.
struct Layout {
  Format format;
  uint32_t mask;
  uint32_t bits;
  uint8_t number_shift;
  uint8_t number_bits;
  uint8_t words;
};

/// The first that matches is the one.
constexpr Layout kLayouts[] = {
    {Format::vop1, 0xfe000000, 0x7e000000, 9, 8, 1},     {Format::vopc, 0xfe000000, 0x7c000000, 17, 8, 1},
    {Format::vop2, 0x80000000, 0x00000000, 25, 6, 1},    {Format::vop3, 0xfc000000, 0xd4000000, 16, 10, 2},
    {Format::sop1, 0xff800000, 0xbe800000, 8, 8, 1},     {Format::sopc, 0xff800000, 0xbf000000, 16, 7, 1},
    {Format::sopp, 0xff800000, 0xbf800000, 16, 7, 1},    {Format::sopk, 0xf0000000, 0xb0000000, 23, 5, 1},
    {Format::sop2, 0xc0000000, 0x80000000, 23, 7, 1},    {Format::smem, 0xfc000000, 0xf4000000, 18, 8, 2},
    {Format::vop3p, 0xff800000, 0xcc000000, 16, 7, 2},   {Format::ds, 0xfc020000, 0xd8000000, 18, 8, 2},
    {Format::mubuf, 0xfc010000, 0xe0000000, 18, 8, 2},   {Format::flat, 0xfe00e000, 0xdc000000, 18, 7, 2},
    {Format::scratch, 0xfe00e000, 0xdc004000, 18, 7, 2}, {Format::global, 0xfe00e000, 0xdc008000, 18, 7, 2},
};

/// What the first source's field holds when a second word follows.
constexpr uint16_t kDpp8 = 233, kDpp8FetchingInactive = 234, kSdwa = 249, kDpp = 250;

constexpr Format short_format(Format format) {
  return format == Format::vop1_only ? Format::vop1 : format == Format::vop2_only ? Format::vop2 : format;
}

/// The number in the 64-bit encoding.
constexpr unsigned long_number(const OpcodeInfo& row) {
  return row.number + (row.format == Format::vop1 ? 0x180 : row.format == Format::vop2 ? 0x100 : 0);
}

std::optional<Opcode> find_opcode(Format format, unsigned number) {
  constexpr size_t kNumbers = 1024, kFormats = static_cast<size_t>(Format::scratch) + 1;
  static const std::vector<int16_t> index = [] {
    std::vector<int16_t> table(kFormats * kNumbers, -1);
    int16_t opcode = 0;
    for (const OpcodeInfo& row : opcodes()) {
      table[static_cast<size_t>(short_format(row.format)) * kNumbers + row.number] = opcode;
      if (row.format == Format::vopc || row.format == Format::vop1 || row.format == Format::vop2) {
        table[static_cast<size_t>(Format::vop3) * kNumbers + long_number(row)] = opcode;
      }
      ++opcode;
    }
    return table;
  }();
  const int16_t opcode = index[static_cast<size_t>(format) * kNumbers + number];
  return opcode >= 0 ? std::optional(static_cast<Opcode>(opcode)) : std::nullopt;
}

class Fields {
 public:
  Fields(Instruction& instruction, uint64_t bits, bool decodes, unsigned wave_size)
      : i_(instruction), row_(info(instruction.opcode)), bits_(bits), decodes_(decodes), wave_size_(wave_size) {}

  uint64_t move(Format format) {
    switch (format) {
      case Format::sop2:
      case Format::sop1:
      case Format::sopc: scalar(); break;
      case Format::sopk:
      case Format::sopp: scalar_with_immediate(); break;
      case Format::smem: scalar_memory(); break;
      case Format::vop3: vector_long(); break;
      case Format::vop3p: vector_packed(); break;
      case Format::ds: lds(); break;
      case Format::mubuf: buffer(); break;
      case Format::flat:
      case Format::global:
      case Format::scratch: flat(); break;
      default: vector_short();
    }
    return bits_;
  }

 private:
  /// The field holds `count` bits of the value, from its bit `from` on.
  template <typename T>
  void part(unsigned shift, unsigned count, T& value, unsigned from = 0) {
    const uint64_t mask = low_bits(count), whole = static_cast<uint64_t>(value);
    if (decodes_) {
      value = static_cast<T>((whole & ~(mask << from)) | (bits_ >> shift & mask) << from);
    } else {
      bits_ |= (whole >> from & mask) << shift;
    }
  }

  void immediate(unsigned shift, unsigned count, bool is_signed) {
    part(shift, count, i_.immediate);
    if (decodes_ && is_signed) i_.immediate = static_cast<int32_t>(sign_extend(i_.immediate, count));
  }

  void operand(unsigned shift, unsigned count, Operand& operand, uint16_t first_code = 0, unsigned from = 0) {
    if (decodes_) operand.code = first_code;
    part(shift, count, operand.code, from);
  }
  void vgpr(unsigned shift, Operand& vgpr) { operand(shift, 8, vgpr, Operand::kFirstVgpr); }

  /// A scalar register, where one code says that there is none.
  void optional(unsigned shift, Operand& given, Operand none) {
    Operand field = given.is_present() ? given : none;
    operand(shift, 7, field);
    if (decodes_ && field != none && field != kNull) given = field;
  }

  /// Which operands there are may depend on the fields moved so far.
  OperandSizes sizes() const { return operand_sizes(i_, wave_size_); }

  void scalar() {
    const OperandSizes has = sizes();
    if (has.destination != 0) operand(16, 7, i_.destination);
    for (unsigned n = 0; n < 2; ++n) {
      if (has.sources[n] != 0) operand(8 * n, 8, i_.sources[n]);
    }
  }

  void scalar_with_immediate() {
    if (row_.sources[1] != Type::No) immediate(0, 16, is_signed(row_.sources[1]));
    if (row_.result != Type::No) operand(16, 7, i_.destination);
    if (i_.opcode == Opcode::s_setreg_imm32_b32) {
      i_.sources[0].code = Operand::kLiteral;
    } else if (row_.sources[0] != Type::No) {
      operand(16, 7, i_.sources[0]);
    }
  }

  void scalar_memory() {
    if (row_.result != Type::No) operand(6, 7, i_.destination);
    if (row_.kind != Kind::load) return;
    operand(0, 6, i_.sources[0], 0, 1);
    part(14, 1, i_.dlc);
    part(16, 1, i_.glc);
    immediate(32, 21, true);
    optional(57, i_.sources[1], kNull);
  }

  void vector_short() {
    const std::optional<unsigned> constant = place_of_constant(i_.opcode);
    if (constant) i_.sources[*constant].code = Operand::kLiteral;
    if (row_.sources[2] == Type::Mask) i_.sources[2] = kVcc;
    if (row_.kind == Kind::carries) i_.carry = kVcc;
    if (row_.result == Type::Mask) {
      if (decodes_) i_.destination = kVcc;
    } else if (row_.result != Type::No) {
      operand(17, 8, i_.destination, i_.opcode == Opcode::v_readfirstlane_b32 ? 0 : Operand::kFirstVgpr);
    }
    if (row_.sources[1] != Type::No) vgpr(9, i_.sources[constant == 1u ? 2 : 1]);
    if (i_.encoding == Encoding::e32) {
      if (row_.sources[0] != Type::No) operand(0, 9, i_.sources[0]);
      return;
    }
    uint16_t mark = i_.encoding == Encoding::sdwa  ? kSdwa
                    : i_.encoding == Encoding::dpp ? kDpp
                    : i_.dpp.fetches_inactive      ? kDpp8FetchingInactive
                                                   : kDpp8;
    part(0, 9, mark);
    vgpr(32, i_.sources[0]);
    if (i_.encoding == Encoding::sdwa) return sdwa();
    if (i_.encoding == Encoding::dpp) return dpp();
    part(40, 24, i_.dpp.control);
    i_.dpp.fetches_inactive = mark == kDpp8FetchingInactive;
  }

  void dpp() {
    part(40, 9, i_.dpp.control);
    part(50, 1, i_.dpp.fetches_inactive);
    part(51, 1, i_.dpp.bound_control);
    for (unsigned n = 0; n < 2; ++n) {
      part(52 + 2 * n, 1, i_.neg, n);
      part(53 + 2 * n, 1, i_.abs, n);
    }
    part(56, 4, i_.dpp.bank_mask);
    part(60, 4, i_.dpp.row_mask);
  }

  void sdwa() {
    if (row_.format != Format::vopc) {
      part(40, 3, i_.sdwa.destination);
      part(43, 2, i_.sdwa.unused);
      part(45, 1, i_.clamp);
      part(46, 2, i_.omod);
    } else if (row_.result == Type::Mask) {
      bool is_named = i_.destination != kVcc;
      part(47, 1, is_named);
      if (is_named) operand(40, 7, i_.destination);
    }
    for (unsigned n = 0; n < 2 && row_.sources[n] != Type::No; ++n) {
      const unsigned first = 48 + 8 * n;
      part(first, 3, i_.sdwa.sources[n]);
      part(first + 3, 1, i_.sdwa.sign_extends, n);
      part(first + 4, 1, i_.neg, n);
      part(first + 5, 1, i_.abs, n);
      bool is_scalar = !i_.sources[n].is_vgpr();
      part(first + 7, 1, is_scalar);
      if (is_scalar) i_.sources[n].code &= 255;
    }
  }

  void long_sources() {
    const OperandSizes has = sizes();
    for (unsigned n = 0; n < 3; ++n) {
      if (has.sources[n] != 0) operand(32 + 9 * n, 9, i_.sources[n]);
    }
    part(15, 1, i_.clamp);
    part(61, 3, i_.neg);
  }

  void vector_long() {
    long_sources();
    if (row_.result != Type::No) {
      const bool is_scalar = row_.result == Type::Mask || i_.opcode == Opcode::v_readlane_b32;
      operand(0, 8, i_.destination, is_scalar ? 0 : Operand::kFirstVgpr);
    } else {
      bits_ |= kExec.code;
    }
    part(59, 2, i_.omod);
    if (row_.kind == Kind::carries) return operand(8, 7, i_.carry);
    part(8, 3, i_.abs);
    part(11, 4, i_.op_sel);
  }

  void vector_packed() {
    long_sources();
    vgpr(0, i_.destination);
    part(8, 3, row_.kind == Kind::mixed ? i_.abs : i_.neg_hi);
    part(11, 3, i_.op_sel);
    if (row_.sources[2] == Type::No) i_.op_sel_hi |= 4;
    part(59, 2, i_.op_sel_hi);
    part(14, 1, i_.op_sel_hi, 2);
  }

  void lds() {
    const OperandSizes has = sizes();
    immediate(0, 16, false);
    for (unsigned n = 0; n < 3; ++n) {
      if (has.sources[n] != 0) vgpr(32 + 8 * n, i_.sources[n]);
    }
    if (has.destination != 0) vgpr(56, i_.destination);
  }

  /// Moves `glc`, which on an atomic asks for the old value, and says whether there is a destination.
  bool returns(unsigned shift) {
    bool asks = i_.destination.is_present();
    part(shift, 1, row_.kind == Kind::atomic ? asks : i_.glc);
    return row_.kind == Kind::atomic ? asks : row_.result != Type::No;
  }

  void buffer() {
    if (row_.kind == Kind::fence) return;
    immediate(0, 12, false);
    part(12, 1, i_.offen);
    part(13, 1, i_.idxen);
    part(15, 1, i_.dlc);
    part(54, 1, i_.slc);
    if (i_.offen || i_.idxen) vgpr(32, i_.sources[0]);
    if (returns(14)) vgpr(40, i_.destination);
    if (row_.sources[1] != Type::No) vgpr(40, i_.sources[1]);
    operand(48, 5, i_.sources[2], 0, 2);
    operand(56, 8, i_.sources[3]);
  }

  void flat() {
    immediate(0, 12, row_.format != Format::flat);
    part(12, 1, i_.dlc);
    part(17, 1, i_.slc);
    if (returns(16)) vgpr(56, i_.destination);
    if (row_.sources[1] != Type::No) vgpr(40, i_.sources[1]);
    // In scratch, null says that the address is in a VGPR, and exec_hi that it is in no register.
    const bool is_scratch = row_.format == Format::scratch;
    const bool has_vgpr = !is_scratch || (decodes_ ? (bits_ >> 48 & 127) == kNull.code : i_.sources[0].is_present());
    if (has_vgpr) vgpr(32, i_.sources[0]);
    optional(48, i_.sources[2], has_vgpr ? kNull : kExecHigh);
  }

  Instruction& i_;
  const OpcodeInfo& row_;
  uint64_t bits_;
  const bool decodes_;
  const unsigned wave_size_;
};

Encoding short_encoding(uint32_t word) {
  switch (word & 511) {
    case kSdwa: return Encoding::sdwa;
    case kDpp: return Encoding::dpp;
    case kDpp8:
    case kDpp8FetchingInactive: return Encoding::dpp8;
    default: return Encoding::e32;
  }
}

unsigned word_count(const Layout& layout, const Instruction& instruction) {
  return layout.words + (instruction.encoding >= Encoding::dpp ? 1 : 0);
}

}  // namespace

void encode(const Instruction& given, unsigned wave_size, std::vector<uint32_t>& words) {
  if (const std::string_view fault = find_fault(given, wave_size); !fault.empty()) {
    fail("cannot encode {}: {}", to_text(given, wave_size), fault);
  }
  const OpcodeInfo& row = info(given.opcode);
  Instruction instruction = given;
  instruction.encoding = row.is_vector_alu() ? encoding_of(given) : Encoding::e32;
  const bool is_promoted = instruction.encoding == Encoding::e64 && row.format < Format::vop3;
  const Format format = is_promoted ? Format::vop3 : short_format(row.format);
  const Layout& layout = *std::ranges::find(kLayouts, format, &Layout::format);
  const uint32_t first = layout.bits | (is_promoted ? long_number(row) : row.number) << layout.number_shift;
  const uint64_t bits = Fields(instruction, first, false, wave_size).move(format);
  for (unsigned n = 0; n < word_count(layout, instruction); ++n) words.push_back(static_cast<uint32_t>(bits >> 32 * n));
  const auto literal = std::ranges::find_if(given.sources, &Operand::is_literal);
  if (literal != given.sources.end()) words.push_back(literal->literal);
}

std::optional<Decoded> decode(std::span<const uint32_t> words, unsigned wave_size) {
  if (words.empty()) return std::nullopt;
  const Layout* layout =
      std::ranges::find_if(kLayouts, [&](const Layout& each) { return (words[0] & each.mask) == each.bits; });
  if (layout == std::end(kLayouts)) return std::nullopt;
  const std::optional<Opcode> opcode =
      find_opcode(layout->format, words[0] >> layout->number_shift & low_bits(layout->number_bits));
  if (!opcode) return std::nullopt;

  Decoded decoded{{.opcode = *opcode}};
  Instruction& instruction = decoded.instruction;
  if (info(*opcode).is_vector_alu())
    instruction.encoding = layout->words == 2 ? Encoding::e64 : short_encoding(words[0]);
  decoded.word_count = word_count(*layout, instruction);
  if (words.size() < decoded.word_count) return std::nullopt;
  const uint64_t bits = words[0] | (decoded.word_count == 2 ? uint64_t{words[1]} << 32 : 0);
  constexpr uint64_t kTextureFailEnable = uint64_t{1} << 55;
  if (layout->format == Format::mubuf && (bits & kTextureFailEnable) != 0) return std::nullopt;
  Fields(instruction, bits, true, wave_size).move(layout->format);
  if (std::ranges::any_of(instruction.sources, &Operand::is_literal)) {
    if (words.size() == decoded.word_count) return std::nullopt;
    for (Operand& source : instruction.sources) {
      if (source.is_literal()) source.literal = words[decoded.word_count];
    }
    ++decoded.word_count;
  }
  if (!find_fault(instruction, wave_size).empty()) return std::nullopt;
  return decoded;
}

}  // namespace tachylite::amd
