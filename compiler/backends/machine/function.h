// Machine code between instruction selection and encoding, for any target that has registers. What an opcode means is
// the target's business: this layer sees only which registers are read and written, and where control goes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tachylite::machine {

/// An index into Function::registers. It may be assigned any number of times.
enum class Reg : uint32_t { none };

constexpr size_t index_of(Reg reg) { return static_cast<size_t>(reg); }

using BlockId = uint32_t;

/// The paths that a value travels: those of the program counter, or those of one lane.
enum class Flow : uint8_t { thread, lane };

struct RegisterFile {
  /// The memory that one register takes.
  uint32_t spill_bytes = 0;
  /// A register in no class, which holds a value only while others change places. Without it they use memory. A file
  /// that has values of several registers needs one.
  std::optional<uint16_t> spare;
  /// `lane` if every write, move and spill touches the active lanes alone. A lane that is off then keeps its values.
  Flow flow = Flow::thread;
};

/// The places that one kind of value can be in. Those of the classes of one file may overlap in any way.
struct RegisterClass {
  uint8_t file = 0;
  /// The consecutive registers that a value takes.
  uint8_t size = 1;
  /// The first register of each place, best first.
  std::vector<uint16_t> places;
  /// How many places, at the list's end, can serve an operand that is `special`.
  uint32_t special_count = 0;
};

/// The places of `size` registers between `first` and `end` that start at `first` plus a multiple of `step`.
std::vector<uint16_t> places_between(unsigned first, unsigned end, unsigned size, unsigned step);

struct VirtualRegister {
  uint8_t register_class = 0;
  /// The target's name for a constant. Nothing defines such a register, and a reload makes its value anew.
  std::optional<uint32_t> constant;
  /// Set by allocation, if it is ever spilled.
  uint32_t spill_offset = 0;
};

struct Operand {
  enum class Role : uint8_t {
    /// A number, or a register that is never allocated.
    literal,
    use,
    definition,
    /// Read, and then written in the same place. Only this can write a part of a value.
    update,
  };

  Role role = Role::literal;
  bool special = false;
  /// A definition that is written before the sources have all been read, and so shares no register with them.
  bool early = false;
  /// Which of its value's registers it starts at.
  uint8_t part = 0;
  /// Set by allocation: the first register of its place, plus `part`.
  uint16_t number = 0;
  Reg reg = Reg::none;
  /// A literal's value. Beside a register, it is the target's to use.
  int32_t value = 0;

  bool operator==(const Operand&) const = default;
  bool reads() const { return role == Role::use || role == Role::update; }
  bool writes() const { return role == Role::definition || role == Role::update; }
};

constexpr Operand literal(int64_t value) { return {.value = static_cast<int32_t>(value)}; }
constexpr Operand use(Reg reg, uint8_t part = 0) { return {.role = Operand::Role::use, .part = part, .reg = reg}; }
constexpr Operand definition(Reg reg) { return {.role = Operand::Role::definition, .reg = reg}; }
constexpr Operand early_definition(Reg reg) { return {.role = Operand::Role::definition, .early = true, .reg = reg}; }
constexpr Operand update(Reg reg, uint8_t part = 0) {
  return {.role = Operand::Role::update, .part = part, .reg = reg};
}

inline constexpr size_t kMaxOperands = 10;

/// A definition may be given registers of the values that it reads for the last time, wholly or in part.
struct Instruction {
  enum class Kind : uint8_t {
    /// The target's, and of no use unless a result is.
    pure,
    /// The target's, and always kept.
    effect,
    /// A call after which no allocated register holds what it did.
    call,

    // Allocation removes these four. The operands of each are in one file.
    /// To, from. The source may be a part of a larger value.
    copy,
    /// To, then its parts in order.
    collect,
    /// The parts in order, then the value that they come from.
    split,
    /// Gives a register any value.
    undefined,

    // Allocation makes these three.
    /// To, from, and a literal count of registers. The two runs do not overlap.
    move,
    /// Of a whole value.
    spill,
    reload,
  };

  Kind kind = Kind::pure;
  /// These two are the target's.
  uint32_t modifiers = 0;
  uint16_t opcode = 0;
  uint8_t operand_count = 0;
  std::array<Operand, kMaxOperands> storage{};

  std::span<Operand> operands() { return {storage.data(), operand_count}; }
  std::span<const Operand> operands() const { return {storage.data(), operand_count}; }
  Instruction& add(const Operand& operand) {
    storage.at(operand_count++) = operand;
    return *this;
  }
  bool is_renaming() const { return kind >= Kind::copy && kind <= Kind::undefined; }
};

struct Block {
  std::vector<Instruction> instructions;
  /// With two, the last instruction is a branch to the first.
  std::vector<BlockId> successors;
  /// Where one lane goes next, if a file follows lanes. With two, this block must be the only way into each. A block
  /// that no lane passes through mentions no register of such a file.
  std::vector<BlockId> lane_successors;
  /// Seldom run: it gets no say in where values are kept, and may be laid out apart.
  bool is_cold = false;

  const std::vector<BlockId>& next(Flow flow) const { return flow == Flow::lane ? lane_successors : successors; }
};

struct Function {
  std::vector<RegisterFile> files;
  std::vector<RegisterClass> classes;
  std::vector<VirtualRegister> registers = {{}};
  std::vector<Block> blocks;
  /// The blocks in use, from the entry. Only the edges that close loops lead backwards.
  std::vector<BlockId> order;
  /// Set by allocation. The files of each flow have a spill area of their own.
  uint32_t spill_bytes = 0;
  uint32_t lane_spill_bytes = 0;

  const VirtualRegister& operator[](Reg reg) const { return registers[index_of(reg)]; }
  const RegisterClass& class_of(Reg reg) const { return classes[(*this)[reg].register_class]; }
  const RegisterFile& file_of(Reg reg) const { return files[class_of(reg).file]; }
  bool follows(Reg reg, Flow flow) const { return reg != Reg::none && file_of(reg).flow == flow; }

  Reg add_register(uint8_t register_class, std::optional<uint32_t> constant = {}) {
    registers.push_back({register_class, constant});
    return static_cast<Reg>(registers.size() - 1);
  }
  BlockId add_block() {
    blocks.emplace_back();
    return static_cast<BlockId>(blocks.size() - 1);
  }
};

/// A run of registers that a `copy`, `collect` or `split` takes from one of its operands to another.
struct Piece {
  uint8_t to_operand;
  uint8_t to_part;
  uint8_t from_operand;
  uint8_t from_part;
  uint8_t count;
};

std::vector<Piece> pieces_of(const Function& function, const Instruction& instruction);

/// Drops the blocks that nothing reaches, and the instructions whose results nothing reads.
void remove_dead_code(Function& function);

/// Where control really goes: past the blocks that only lead on. Nothing if that is the function's end.
std::optional<BlockId> destination(const Function& function, BlockId block);

/// The blocks that `destination` can give, and the entry: cold ones last.
std::vector<BlockId> lay_out(const Function& function);

}  // namespace tachylite::machine
