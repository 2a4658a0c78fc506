// One instruction of gfx1030 (RDNA2): its parts, its words and its text.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tachylite::amd {

enum class Opcode : uint16_t {
#define TL_ROW(name, ...) name,
#include "hw/amd/instructions.inc"
};

/// `vopc`, `vop1` and `vop2` also have the 64-bit encoding of `vop3`, and the two that end in `only` do not.
enum class Format : uint8_t {
  sop2,
  sopk,
  sop1,
  sopc,
  sopp,
  smem,
  vopc,
  vop1,
  vop1_only,
  vop2,
  vop2_only,
  vop3,
  vop3p,
  ds,
  mubuf,
  flat,
  global,
  scratch,
};

enum class Kind : uint8_t {
  alu,
  /// At a quarter of the rate.
  slow,
  /// The third source is the destination, and is not given.
  accumulates,
  /// Also writes a lane mask, to `carry`.
  carries,
  reads_vcc,
  /// Works on both halves of its registers.
  packed,
  /// Each source is a single or a half.
  mixed,
  /// Both write exec, which is their third source. The destination gets the old mask, or the new one.
  saves_exec,
  writes_exec,
  branch,
  /// Has no effect on results.
  hint,
  fence,
  /// Has code of its own in the simulator.
  special,
  load,
  store,
  /// These two use the high half of a register.
  load_high,
  store_high,
  /// Two elements of LDS, whose offsets count elements, or 64 of them.
  pair,
  strided_pair,
  atomic,
};

/// A `Mask` has a bit for each lane, in one or two SGPRs.
enum class Type : uint8_t {
  No,
  Mask,
  U8,
  I8,
  U16,
  I16,
  F16,
  F16x2,
  U32,
  I32,
  F32,
  U64,
  I64,
  F64,
  B96,
  B128,
  B256,
  B512
};

struct OpcodeInfo {
  std::string_view name;
  Format format;
  uint16_t number;
  Kind kind;
  Type result;
  std::array<Type, 3> sources;

  constexpr bool is_scalar_alu() const { return format <= Format::sopp; }
  constexpr bool is_vector_alu() const { return format >= Format::vopc && format <= Format::vop3p; }
  constexpr bool is_scalar_buffer_load() const { return format == Format::smem && kind == Kind::load && number >= 8; }
  constexpr bool is_vector_memory() const { return format >= Format::mubuf; }
};

/// The whole table, in the order of Opcode.
std::span<const OpcodeInfo> opcodes();
inline const OpcodeInfo& info(Opcode opcode) { return opcodes()[static_cast<size_t>(opcode)]; }

constexpr unsigned bytes_of(Type type) {
  constexpr std::array<uint8_t, 18> kBytes = {0, 0, 1, 1, 2, 2, 2, 4, 4, 4, 4, 8, 8, 8, 12, 16, 32, 64};
  return kBytes[static_cast<size_t>(type)];
}
constexpr bool is_float(Type type) {
  return type == Type::F16 || type == Type::F16x2 || type == Type::F32 || type == Type::F64;
}
constexpr bool is_signed(Type type) {
  return type == Type::I8 || type == Type::I16 || type == Type::I32 || type == Type::I64;
}
constexpr unsigned registers_of(Type type, unsigned wave_size) {
  return type == Type::Mask ? wave_size / 32 : (bytes_of(type) + 3) / 4;
}

/// Without VCC, which follows them.
inline constexpr unsigned kSgprCount = 106;
inline constexpr unsigned kVgprCount = 256;

/// A constant, or the first of some registers.
struct Operand {
  static constexpr uint16_t kLiteral = 255, kFirstVgpr = 256, kAbsent = 512;

  /// As in a source field of nine bits.
  uint16_t code = kAbsent;
  uint32_t literal = 0;

  constexpr bool is_present() const { return code != kAbsent; }
  constexpr bool is_vgpr() const { return code >= kFirstVgpr && code < kAbsent; }
  /// An SGPR, VCC, M0, exec or null.
  constexpr bool is_scalar_register() const { return code < 128; }
  constexpr bool is_literal() const { return code == kLiteral; }
  constexpr bool is_inline_constant() const { return (code >= 128 && code <= 208) || (code >= 240 && code <= 248); }
  /// Its number among the SGPRs, or among the VGPRs.
  constexpr unsigned index() const { return code & 255; }
  bool operator==(const Operand&) const = default;
};

constexpr Operand sgpr(unsigned index) { return {static_cast<uint16_t>(index)}; }
constexpr Operand vgpr(unsigned index) { return {static_cast<uint16_t>(Operand::kFirstVgpr + index)}; }
constexpr Operand literal(uint32_t bits) { return {Operand::kLiteral, bits}; }
inline constexpr Operand kVcc{106}, kVccHigh{107}, kM0{124}, kNull{125}, kExec{126}, kExecHigh{127}, kScc{253};
inline constexpr Operand kSharedBase{235}, kSharedLimit{236}, kPrivateBase{237}, kPrivateLimit{238};

/// An inline constant if one has these bits, or else a literal. Some 64-bit values have neither.
std::optional<Operand> constant(uint64_t bits, Type type);
inline Operand constant(uint32_t bits) { return *constant(bits, Type::U32); }
/// What a source of this type reads from an inline constant or a literal.
uint64_t value_of(Operand constant, Type type);

/// Of a vector ALU instruction. The decoder never gives `shortest`.
enum class Encoding : uint8_t { shortest, e32, e64, dpp, dpp8, sdwa };

/// Which lane each lane takes its first source from.
struct Dpp {
  static constexpr uint32_t quad_perm(unsigned a, unsigned b, unsigned c, unsigned d) {
    return a | b << 2 | c << 4 | d << 6;
  }
  /// These five take a count, added to them.
  static constexpr uint32_t kRowShl = 0x100, kRowShr = 0x110, kRowRor = 0x120, kRowShare = 0x150, kRowXmask = 0x160;
  static constexpr uint32_t kRowMirror = 0x140, kRowHalfMirror = 0x141;

  /// For `dpp8`, eight lanes of three bits.
  uint32_t control = 0;
  uint8_t row_mask = 15;
  uint8_t bank_mask = 15;
  /// A lane whose source is missing reads 0, where it would have been left alone.
  bool bound_control = false;
  bool fetches_inactive = false;
  bool operator==(const Dpp&) const = default;
};

/// Operands that are parts of registers.
struct Sdwa {
  enum Part : uint8_t { byte0, byte1, byte2, byte3, word0, word1, dword };
  enum Unused : uint8_t { pad, sign_extend, preserve };

  Part destination = dword;
  Unused unused = pad;
  std::array<Part, 2> sources = {dword, dword};
  /// A bit for each source.
  uint8_t sign_extends = 0;
  bool operator==(const Sdwa&) const = default;
};

/// | Format         | `sources`                               | `immediate`                            |
/// |----------------|-----------------------------------------|----------------------------------------|
/// | ALU            | As in the table and the assembly        |                                        |
/// | sopk, sopp     | The register that is read               | The table's second source              |
/// | smem           | Base or resource, offset SGPR           | Offset                                 |
/// | ds             | Address, data, second data              | Offset; for a pair, first | second << 8 |
/// | flat, global.. | Address VGPRs, data, address SGPRs      | Offset                                 |
/// | mubuf          | Index and offset, data, resource, soffset | Offset                               |
///
/// VCC is named even where the encoding implies it. `v_cmpx` has no destination. A vector-memory atomic returns the old
/// value if it has one, which for a buffer must be its data.
struct Instruction {
  Opcode opcode = Opcode::s_nop;
  Operand destination;
  std::array<Operand, 4> sources;
  Operand carry;
  int32_t immediate = 0;

  Encoding encoding = Encoding::shortest;
  /// These three have a bit for each source. Bit 3 of `op_sel` is the destination's.
  uint8_t neg = 0;
  uint8_t abs = 0;
  uint8_t op_sel = 0;
  /// Packed math: the high half's `neg` and `op_sel`. For `mixed`, the sources that are halves.
  uint8_t neg_hi = 0;
  uint8_t op_sel_hi = 7;
  /// Multiplies the result by 1, 2, 4 or a half.
  uint8_t omod = 0;
  bool clamp = false;
  Dpp dpp;
  Sdwa sdwa;

  bool offen = false;
  bool idxen = false;
  bool glc = false;
  bool slc = false;
  bool dlc = false;

  bool operator==(const Instruction&) const = default;
};

/// How many registers each operand covers, if it is one; 0 for those that the instruction does not have.
struct OperandSizes {
  unsigned destination = 0;
  std::array<unsigned, 4> sources{};
  unsigned carry = 0;
};
OperandSizes operand_sizes(const Instruction& instruction, unsigned wave_size);

/// The registers that it reads, and then those that it writes, without exec, M0 and SCC unless it names them.
struct RegisterUses {
  struct Use {
    /// An Operand::code.
    uint16_t first;
    uint8_t count;
    bool is_written;
  };
  std::array<Use, 6> items{};
  uint8_t count = 0;

  const Use* begin() const { return items.data(); }
  const Use* end() const { return items.data() + count; }
};
RegisterUses register_uses(const Instruction& instruction, unsigned wave_size);

/// The operand of `s_waitcnt`: how many operations may still be outstanding.
struct WaitCounts {
  unsigned vm = 63;
  unsigned exp = 7;
  unsigned lgkm = 63;

  constexpr int32_t immediate() const { return (vm & 15) | exp << 4 | lgkm << 8 | (vm >> 4) << 14; }
  static constexpr WaitCounts of(uint32_t bits) {
    return {(bits & 15) | (bits >> 10 & 48), bits >> 4 & 7, bits >> 8 & 63};
  }
};

/// The operand of `s_getreg` and `s_setreg`.
enum class HardwareRegister : uint8_t {
  mode = 1,
  memory_bases = 15,
  flat_scratch_low = 20,
  flat_scratch_high = 21,
  shader_cycles = 29
};
constexpr int32_t hardware_register(HardwareRegister id, unsigned first_bit = 0, unsigned bits = 32) {
  return static_cast<int32_t>(static_cast<unsigned>(id) | first_bit << 6 | (bits - 1) << 11);
}

/// Why the hardware has no such instruction (the constant bus, a misaligned register, a far offset), or nothing.
std::string_view find_fault(const Instruction& instruction, unsigned wave_size);

/// Appends one to three words. Throws an Error if `find_fault` finds one.
void encode(const Instruction& instruction, unsigned wave_size, std::vector<uint32_t>& words);

struct Decoded {
  Instruction instruction;
  unsigned word_count = 1;
};
/// The first instruction, unless the table lacks it or its operands are not allowed.
std::optional<Decoded> decode(std::span<const uint32_t> words, unsigned wave_size);

/// Both are in the syntax of llvm-mc. `count` is of registers.
std::string operand_text(Operand operand, unsigned count = 1);
std::string to_text(const Instruction& instruction, unsigned wave_size);

/// False for the few that the hardware has and that syntax cannot spell, such as a literal that could be inline.
bool has_exact_text(const Instruction& instruction);

/// A listing that llvm-mc assembles to the same words, with labels for branches and addresses and words in comments.
/// What has no exact text is a `.long`.
std::string disassemble(std::span<const uint32_t> words, unsigned wave_size, uint64_t address = 0);

}  // namespace tachylite::amd
