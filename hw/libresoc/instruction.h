// Power ISA instructions with their SVP64 prefixes, as values, as machine words and as text.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hw/libresoc/forms.h"

namespace tachylite::libresoc {

enum class Opcode : uint16_t {
#define TL_POWER(name, bits, form, pipe, meaning) name,
#include "hw/libresoc/instructions.inc"
#undef TL_POWER
};

/// What executes an instruction, in the timing model. `root` also divides floats; `function` is a transcendental.
enum class Pipe : uint8_t {
  integer,
  multiply,
  divide,
  condition,
  floating,
  root,
  function,
  load,
  store,
  branch,
  system
};
inline constexpr unsigned kPipeCount = 11;

struct OpcodeInfo {
  Opcode opcode;
  /// Without the dot of a record form.
  std::string_view name;
  uint32_t bits;
  const Form* form;
  Pipe pipe;
};

std::span<const OpcodeInfo> opcodes();
inline const OpcodeInfo& info(Opcode opcode) { return opcodes()[static_cast<size_t>(opcode)]; }

inline constexpr int64_t kSprXer = 1;
inline constexpr int64_t kSprLr = 8;
inline constexpr int64_t kSprCtr = 9;
inline constexpr int64_t kSprSvstate = 704;

/// A register's full number (0 to 127; four times that for a CR bit) or an immediate as assembly writes it. A branch's
/// target is in bytes from the instruction's first word.
struct Operand {
  int64_t value = 0;
  bool is_vector = false;

  constexpr Operand() = default;
  constexpr Operand(int64_t value, bool is_vector = false) : value(value), is_vector(is_vector) {}
  bool operator==(const Operand&) const = default;
};

/// `*first` in assembly.
constexpr Operand vec(int64_t first) { return {first, true}; }

/// The top bit is the prefix's mask kind, and the other three its mask field.
enum class Mask : uint8_t { none, bit_r3, r3, not_r3, r10, not_r10, r30, not_r30, lt, ge, gt, le, eq, ne, so, ns };

/// The GPR of an integer mask.
constexpr uint8_t mask_register(Mask mask) { return mask <= Mask::not_r3 ? 3 : mask <= Mask::not_r10 ? 10 : 30; }

enum class Width : uint8_t { w64, w32, w16, w8 };
constexpr unsigned bits_of(Width width) { return 64u >> static_cast<unsigned>(width); }

enum class Saturation : uint8_t { none, is_unsigned, is_signed };

struct Prefix {
  /// The destination's mask.
  Mask mask = Mask::none;
  /// The source's mask, where it differs; only twin-predicated instructions may have one.
  std::optional<Mask> source_mask;
  Width destination_width = Width::w64;
  Width source_width = Width::w64;
  /// SUBVL, 1 to 4.
  uint8_t group_size = 1;
  /// For a branch, `zero_source` tests a disabled element as `disabled_value` instead of skipping it.
  bool zero_destination = false;
  bool zero_source = false;
  bool reduce = false;
  bool reverse = false;
  Saturation saturation = Saturation::none;

  /// Cuts VL at the first element whose CR result fails this test, one of `lt` to `ns`.
  std::optional<Mask> fail_first;
  /// VLi: the element at which VL is cut, by fail-first or a branch, stays in.
  bool inclusive = false;
  /// RC1: fail-first writes the CR fields, and not the results, of an instruction without a dot.
  bool record_only = false;

  bool element_stride = false;
  bool post_increment = false;
  bool fault_first = false;
  bool signed_offset = false;

  /// A branch is taken if all elements pass, not if any does.
  bool all = false;
  bool disabled_value = false;
  /// Cuts VL at the first element whose outcome is this.
  std::optional<bool> cut_when;
  /// CTR-test mode, and its inversion CTi.
  bool counter_test = false;
  bool counter_invert = false;
  /// LRu: whether the branch is taken decides whether LR is set.
  bool conditional_link = false;

  bool operator==(const Prefix&) const = default;
};

/// For example, `sv.lwz/m=r30 *40,8(5)` is {Opcode::lwz, {vec(40), 8, 5}, Prefix{.mask = Mask::r30}}.
struct Instruction {
  Opcode opcode = Opcode::ori;
  /// In assembly order.
  std::array<Operand, kMaxOperands> operands{};
  /// Needed for any vector, and for any register past r31, f31 or CR7.
  std::optional<Prefix> prefix;
  /// Rc. Forms that always record ignore it.
  bool record = false;
  /// LK.
  bool link = false;
  /// OE.
  bool overflow = false;
  /// What `rlwimi`, `rldimi` or `fishmv` reads, if its prefix names another register than the one written.
  std::optional<Operand> tied;

  Instruction() = default;
  Instruction(Opcode opcode, std::initializer_list<Operand> operands, const std::optional<Prefix>& prefix = {});

  const Form& form() const { return *info(opcode).form; }
  bool records() const { return record || form().last_bit == LastBit::always_records; }
  uint32_t size_bytes() const { return prefix ? 8 : 4; }
  bool operator==(const Instruction&) const = default;
};

/// Whether the operand at `index` can be this, given that the instruction has a prefix or has none.
bool fits(Opcode opcode, unsigned index, Operand operand, bool prefixed);

/// Appends one word, or two with a prefix. Throws an Error that names an operand or a mode that cannot be encoded.
void encode(const Instruction& instruction, std::vector<uint32_t>& words);

/// The instruction that the words start with; nothing if it is illegal.
std::optional<Instruction> decode(std::span<const uint32_t> words);

/// Text that assembles to the same words.
std::string to_text(const Instruction& instruction);

/// One line for each instruction: its address, words and text. An illegal word shows as `.long`.
std::string disassemble(std::span<const uint32_t> words, uint64_t address = 0);

}  // namespace tachylite::libresoc
