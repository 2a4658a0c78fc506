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

/// The places that one kind of value can be in. A place is one register, or a run of consecutive ones.
struct RegisterClass {
  /// The first register of each place, best first.
  std::vector<uint16_t> places;
  /// How many places, at the list's end, can serve an operand that is `special`.
  uint32_t special_count = 0;
  uint32_t spill_bytes = 0;
  /// One more place, which holds no value but while others change places. Without it they use memory.
  std::optional<uint16_t> spare;
};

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
    /// Read, and then written in the same place.
    update,
  };

  Role role = Role::literal;
  bool special = false;
  /// Set by allocation: the first register of its place.
  uint16_t number = 0;
  Reg reg = Reg::none;
  /// A literal's value. Beside a register, it is the target's to use.
  int32_t value = 0;

  bool operator==(const Operand&) const = default;
  bool reads() const { return role == Role::use || role == Role::update; }
  bool writes() const { return role == Role::definition || role == Role::update; }
};

constexpr Operand literal(int64_t value) { return {.value = static_cast<int32_t>(value)}; }
constexpr Operand use(Reg reg) { return {.role = Operand::Role::use, .reg = reg}; }
constexpr Operand definition(Reg reg) { return {.role = Operand::Role::definition, .reg = reg}; }
constexpr Operand update(Reg reg) { return {.role = Operand::Role::update, .reg = reg}; }

/// It writes at most one register, which may be given the place of one that it reads for the last time.
struct Instruction {
  enum class Kind : uint8_t {
    /// The target's, and of no use unless its result is.
    pure,
    /// The target's, and always kept.
    effect,
    /// A call after which no allocated register holds what it did.
    call,
    /// To, from: two registers of one class.
    copy,
    /// Gives a register any value.
    undefined,
    /// Made by allocation.
    spill,
    reload,
  };

  Kind kind = Kind::pure;
  /// These two are the target's.
  uint8_t modifiers = 0;
  uint16_t opcode = 0;
  uint8_t operand_count = 0;
  std::array<Operand, 6> storage{};

  std::span<Operand> operands() { return {storage.data(), operand_count}; }
  std::span<const Operand> operands() const { return {storage.data(), operand_count}; }
  Instruction& add(const Operand& operand) {
    storage.at(operand_count++) = operand;
    return *this;
  }
};

struct Block {
  std::vector<Instruction> instructions;
  /// With two, the last instruction is a branch to the first.
  std::vector<BlockId> successors;
  /// Seldom run: it gets no say in where values are kept, and may be laid out apart.
  bool is_cold = false;
};

struct Function {
  std::vector<RegisterClass> classes;
  std::vector<VirtualRegister> registers = {{}};
  std::vector<Block> blocks;
  /// The blocks in use, from the entry. Only the edges that close loops lead backwards.
  std::vector<BlockId> order;
  /// Set by allocation.
  uint32_t spill_bytes = 0;

  const VirtualRegister& operator[](Reg reg) const { return registers[index_of(reg)]; }
  Reg add_register(uint8_t register_class, std::optional<uint32_t> constant = {}) {
    registers.push_back({register_class, constant});
    return static_cast<Reg>(registers.size() - 1);
  }
  BlockId add_block() {
    blocks.emplace_back();
    return static_cast<BlockId>(blocks.size() - 1);
  }
};

/// Drops the blocks that nothing reaches, and the instructions whose results nothing reads.
void remove_dead_code(Function& function);

}  // namespace tachylite::machine
