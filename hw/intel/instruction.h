// Instructions of Intel's execution units (EUs), as values. encoding.h turns them into bytes and text.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

namespace tachylite::intel {

inline constexpr unsigned kRegisterCount = 128;
inline constexpr unsigned kRegisterBytes = 32;
inline constexpr unsigned kGeneralBytes = kRegisterCount * kRegisterBytes;
inline constexpr unsigned kMaxChannels = 32;
inline constexpr unsigned kInstructionBytes = 16;
inline constexpr unsigned kCompactedBytes = 8;

enum class Opcode : uint8_t {
#define TL_EU(name, text, format, types, pipe, allows) name,
#include "hw/intel/instructions.inc"
#undef TL_EU
};

/// Which operands an instruction has. `branch1` has a JIP, and `branch2` a UIP too. `split` has two payloads.
enum class Format : uint8_t {
  none,
  wait,
  unary,
  binary,
  ternary,
  math,
  send,
  split,
  branch1,
  branch2,
  jump,
  call,
  ret
};
/// What executes an instruction, in the timing model.
enum class Pipe : uint8_t { alu, math, send, control };

struct OpcodeInfo {
  Opcode opcode;
  std::string_view name;
  Format format;
  Pipe pipe;
  std::string_view allows;

  bool permits(char what) const { return allows.find(what) != std::string_view::npos; }
  /// `Operand::negate` then means a complement.
  bool is_logic() const { return permits('n'); }
};

std::span<const OpcodeInfo> opcodes();
inline const OpcodeInfo& info(Opcode opcode) { return opcodes()[static_cast<size_t>(opcode)]; }

/// The last three are immediates only: eight 4-bit integers, unsigned or signed, and four 8-bit floats.
enum class Type : uint8_t { ud, d, uw, w, ub, b, uq, q, hf, f, df, uv, v, vf };
inline constexpr unsigned kTypeCount = 14;
inline constexpr std::array<uint8_t, kTypeCount> kTypeSizes{4, 4, 2, 2, 1, 1, 8, 8, 2, 4, 8, 2, 2, 4};

/// Of one element.
constexpr unsigned size_of(Type type) { return kTypeSizes[static_cast<size_t>(type)]; }
constexpr bool is_float(Type type) {
  return type == Type::hf || type == Type::f || type == Type::df || type == Type::vf;
}
constexpr bool is_signed(Type type) {
  return type == Type::d || type == Type::w || type == Type::b || type == Type::q || type == Type::v;
}
constexpr bool is_packed_vector(Type type) { return type >= Type::uv; }
std::string_view name_of(Type type);

/// The architecture registers are in the order of their numbers.
enum class File : uint8_t {
  null,
  address,
  accumulator,
  flag,
  channel_enable,
  message,
  stack_pointer,
  state,
  control,
  notification,
  instruction_pointer,
  thread_dependency,
  timestamp,
  general,
  immediate,
};

/// `<vertical;width,horizontal>`, in elements. A destination has only the horizontal stride.
struct Region {
  /// As the vertical stride of an indirect source: each row has an address of its own.
  static constexpr uint8_t kAddressPerRow = 0xff;

  uint8_t vertical = 0;
  uint8_t width = 1;
  uint8_t horizontal = 0;

  bool operator==(const Region&) const = default;
};

inline constexpr Region kScalar{0, 1, 0};

/// Every `stride`th element, for any execution size and type.
constexpr Region strided(unsigned stride) { return {static_cast<uint8_t>(stride), 1, 0}; }

/// An operand of `madm`, `math.invm` or `math.rsqtm` names one of eight registers of extra bits, or this.
inline constexpr uint8_t kNoMacroRegister = 8;

struct Operand {
  File file = File::null;
  Type type = Type::ud;
  uint8_t number = 0;
  /// Within the register. For an indirect operand, that of its word in a0.
  uint8_t offset_bytes = 0;
  Region region = kScalar;
  bool negate = false;
  bool absolute = false;
  /// The address in the general registers is a word of a0 plus `displacement_bytes`.
  bool indirect = false;
  uint8_t macro = kNoMacroRegister;
  int16_t displacement_bytes = 0;
  /// An immediate, with zeros above its size.
  uint64_t bits = 0;

  bool is_scalar() const { return region.vertical == 0 && (region.width == 1 || region.horizontal == 0); }
  bool operator==(const Operand&) const = default;
};

/// A source, `element` elements on from the start of register `number`.
constexpr Operand source(unsigned number, Type type, Region region = strided(1), unsigned element = 0) {
  const unsigned byte = number * kRegisterBytes + element * size_of(type);
  return {.file = File::general,
          .type = type,
          .number = static_cast<uint8_t>(byte / kRegisterBytes),
          .offset_bytes = static_cast<uint8_t>(byte % kRegisterBytes),
          .region = region};
}
constexpr Operand destination(unsigned number, Type type, unsigned stride = 1, unsigned element = 0) {
  return source(number, type, {0, 1, static_cast<uint8_t>(stride)}, element);
}
/// An architecture register. As a destination, a horizontal stride of 0 is encoded as 1.
constexpr Operand special(File file, Type type, unsigned number = 0, unsigned element = 0, Region region = kScalar) {
  return {.file = file,
          .type = type,
          .number = static_cast<uint8_t>(number),
          .offset_bytes = static_cast<uint8_t>(element * size_of(type)),
          .region = region};
}
constexpr Operand null(Type type = Type::ud) { return special(File::null, type); }
/// f0.0, f0.1, f1.0 and f1.1 are flags 0 to 3.
constexpr Operand flag_operand(unsigned flag) { return special(File::flag, Type::uw, flag / 2, flag % 2); }
constexpr Operand immediate(Type type, uint64_t bits) {
  const unsigned size = is_packed_vector(type) ? 4 : size_of(type);
  return {.file = File::immediate, .type = type, .bits = size == 8 ? bits : bits & ((uint64_t{1} << 8 * size) - 1)};
}
constexpr Operand immediate(float value) { return immediate(Type::f, std::bit_cast<uint32_t>(value)); }
constexpr Operand operator-(Operand operand) {
  operand.negate = !operand.negate;
  return operand;
}

/// Which flag bits enable a channel: its own, its own in f0 and f1 (`v`), or those of its group of channels (`h`).
enum class Predicate : uint8_t {
  none,
  normal,
  anyv,
  allv,
  any2h,
  all2h,
  any4h,
  all4h,
  any8h,
  all8h,
  any16h,
  all16h,
  any32h,
  all32h
};

/// What sets a channel's flag: a comparison of the sources for `cmp`, and otherwise of the result with zero. `sel`
/// sets no flag, and with `lt` or `ge` is a minimum or a maximum. `csel` tests its third source.
enum class Condition : uint8_t { none, eq, ne, gt, ge, lt, le, ov = 8, un };

enum class MathFunction : uint8_t {
  none,
  inv,
  log,
  exp,
  sqt,
  rsqt,
  sin,
  cos,
  fdiv = 9,
  pow,
  /// The quotient, and the remainder in the registers after it.
  idiv,
  iqot,
  irem,
  /// The first steps of a correctly rounded division or root. They set the flag where no more steps are needed.
  invm,
  rsqtm
};

enum class ThreadControl : uint8_t { normal, atomic, yield };

/// Who receives a message.
enum class SharedFunction : uint8_t {
  null = 0,
  sampler = 2,
  gateway = 3,
  data_cache2 = 4,
  render_cache = 5,
  urb = 6,
  thread_spawner = 7,
  constant_cache = 9,
  data_cache0 = 10,
  data_cache1 = 12,
  /// The device's units (abi::Unit) have the number of the hardware's check and refinement engine.
  units = 13,
};

/// What a `send` says about its payloads. message.h makes and reads them.
struct Descriptor {
  SharedFunction function = SharedFunction::null;
  uint32_t bits = 0;
  /// The extended descriptor, without the shared function and the end-of-thread bit.
  uint32_t extended_bits = 0;
  /// `bits` comes from a0.0 instead.
  bool in_register = false;
  /// `extended_bits` comes from this dword of a0 instead, unless it is negative.
  int16_t extended_register = -1;
  bool end_of_thread = false;

  /// In registers.
  unsigned payload_length() const { return bits >> 25 & 15; }
  unsigned second_payload_length() const { return extended_bits >> 6 & 15; }
  unsigned response_length() const { return bits >> 20 & 31; }
  bool has_header() const { return (bits >> 19 & 1) != 0; }
  bool operator==(const Descriptor&) const = default;
};

/// For example, `(f0.1) add (16|M0) r4.0<1>:d r2.0<1;1,0>:d 1:w` is
/// {.opcode = Opcode::add, .size = 16, .predicate = Predicate::normal, .flag = 1,
///  .dst = destination(4, Type::d), .src = {source(2, Type::d), immediate(Type::w, 1)}}.
///
/// Gen9 encodes three-source instructions in Align16 mode. Here they have the Align1 regions that mean the same: each
/// operand is a general register, and either a scalar or contiguous from a multiple of 16 bytes.
struct Instruction {
  Opcode opcode = Opcode::nop;
  /// The execution size: 1, 2, 4, 8, 16 or 32 channels.
  uint8_t size = 1;
  /// A multiple of 4. It chooses the bits of the execution mask and of the flag, but does not move an operand.
  uint8_t first_channel = 0;
  /// (W): the execution mask is ignored, though not the predicate.
  bool no_mask = false;
  Predicate predicate = Predicate::none;
  bool invert_predicate = false;
  /// 0 to 3, for both the predicate and the condition.
  uint8_t flag = 0;
  Condition condition = Condition::none;
  MathFunction function = MathFunction::none;
  bool saturate = false;
  bool write_accumulator = false;

  Operand dst{};
  /// `mad` is src[0] + src[1] * src[2]. A `sends` has its second payload in src[1].
  std::array<Operand, 3> src{};
  Descriptor descriptor{};
  /// In bytes from this instruction's start, for `jmpi` too; for `calla`, from the code's. A jump or call with a
  /// register in src[0] goes by that instead.
  int32_t jip = 0;
  int32_t uip = 0;
  /// Without it, `goto` sends the channels that fail its predicate forwards. With it, those that pass go backwards.
  bool branch_control = false;

  bool compacted = false;
  ThreadControl thread_control = ThreadControl::normal;
  bool no_dependency_check = false;
  bool no_dependency_clear = false;
  bool no_source_dependency = false;
  bool breakpoint = false;

  Format format() const { return info(opcode).format; }
  unsigned source_count() const;
  bool has_jip() const;
  /// It has a destination and sources with regions.
  bool computes() const { return info(opcode).pipe == Pipe::alu || opcode == Opcode::math; }
  bool is_macro() const { return opcode == Opcode::madm || function >= MathFunction::invm; }
  unsigned size_bytes() const { return compacted ? kCompactedBytes : kInstructionBytes; }
  bool operator==(const Instruction&) const = default;
};

constexpr uint32_t jip_address(const Instruction& instruction, uint32_t address) {
  return (instruction.opcode == Opcode::calla ? 0 : address) + instruction.jip;
}

/// Where a channel's element is, in bytes from the operand's first. Not for a source with an address per row.
constexpr unsigned source_offset(const Operand& operand, unsigned channel) {
  const Region& region = operand.region;
  const unsigned row = channel >> std::countr_zero(region.width);
  return (row * region.vertical + (channel & (region.width - 1)) * region.horizontal) * size_of(operand.type);
}
constexpr unsigned destination_stride(const Operand& operand) {
  return operand.region.horizontal == 0 ? 1 : operand.region.horizontal;
}

/// The type in which an instruction computes: that of its widest source, and at least a word.
Type execution_type(const Instruction& instruction);

}  // namespace tachylite::intel
