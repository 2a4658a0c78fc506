// A module's words, cut into instructions and indexed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tachylite::spirv {

using Id = uint32_t;

struct Instruction {
  spv::Op opcode = spv::OpNop;
  /// 0 where it has none.
  Id type = 0;
  Id result = 0;
  /// Of its first word in the module.
  uint32_t position = 0;
  /// The words after the type and the result.
  std::span<const uint32_t> operands;

  size_t size() const { return operands.size(); }
  /// These three throw an Error where the instruction is too short.
  uint32_t operator[](size_t index) const;
  std::span<const uint32_t> from(size_t index) const;
  /// It takes `size() / 4 + 1` words.
  std::string string(size_t index) const;

  /// The operation that an OpSpecConstantOp stands for.
  Instruction inner_operation() const;

  const char* name() const;
  /// Throws an Error that gives its name and position before the message.
  [[noreturn]] void reject(std::string_view message) const;
};

bool is_terminator(spv::Op opcode);

/// Of an id, or of a structure's member.
class Decorations {
 public:
  bool has(spv::Decoration decoration) const { return find(decoration).has_value(); }
  /// Its first operand, or 0 if it has none.
  std::optional<uint32_t> find(spv::Decoration decoration) const;
  void set(uint32_t decoration, uint32_t operand);
  void merge(const Decorations& other);

 private:
  std::vector<std::pair<uint32_t, uint32_t>> entries_;
};

/// Borrows the words. Making one checks that every instruction is whole and known, that ids are defined once, that
/// functions consist of terminated blocks, and that entry points and callees exist.
class Module {
 public:
  explicit Module(std::span<const uint32_t> words);

  size_t word_count() const { return word_count_; }
  std::span<const Instruction> instructions() const { return instructions_; }
  /// All that comes before the first function.
  std::span<const Instruction> globals() const { return instructions().first(global_count_); }
  /// From its OpFunction up to, but without, its OpFunctionEnd.
  std::span<const Instruction> function(Id id) const;
  /// Whether the function has no blocks, as only one among kernels may.
  bool is_imported(Id id) const;

  /// Both throw an Error for an id that nothing defines.
  uint32_t index_of(Id id) const;
  const Instruction& definition(Id id) const { return instructions_[index_of(id)]; }

  const Decorations& decorations(Id id, uint32_t member = kWhole) const;
  /// Empty if it has none.
  std::string name(Id id) const;
  bool has_capability(spv::Capability capability) const { return capabilities_.contains(capability); }
  /// Whether anything is decorated Coherent or Volatile.
  bool has_coherent_memory() const { return has_coherent_memory_; }

 private:
  static constexpr uint32_t kWhole = UINT32_MAX;
  static uint64_t key(Id id, uint32_t member) { return uint64_t{id} << 32 | member; }

  void split(std::span<const uint32_t> words);
  void check_layout();
  void check_references() const;
  void annotate(const Instruction& instruction);
  void decorate(uint64_t target, const Instruction& instruction, size_t first_operand);

  size_t word_count_;
  std::vector<Instruction> instructions_;
  size_t global_count_ = 0;
  std::vector<uint32_t> definitions_;  // By id: one more than an index into instructions_.
  std::unordered_map<Id, size_t> function_sizes_;
  // The module chooses these keys freely, and could make them all collide in a hash table.
  std::map<uint64_t, Decorations> decorations_;
  std::map<Id, const Instruction*> names_;
  std::set<uint32_t> capabilities_;
  Decorations undecorated_;
  bool has_coherent_memory_ = false;
};

}  // namespace tachylite::spirv
