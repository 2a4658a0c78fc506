#pragma once

#include <map>

#include "compiler/evaluator/evaluate.h"
#include "compiler/ir/memory_access.h"

namespace tachylite::evaluator {

/// Variables, references into them, and lowered memory.
class Memory {
 public:
  Memory(const ir::Shader& shader, const Environment& environment);

  /// Runs a deref, load, store or atomic for one invocation. A helper writes only what is its own.
  ir::ConstantBits execute(const ir::Instruction& instruction, std::span<const ir::ConstantBits> sources, uint32_t lane,
                           bool is_helper);
  /// Starts the function's initialised variables afresh.
  void enter(const ir::Function& function, uint32_t lane);
  /// A variable that has no layout is a cell for each scalar, wide enough to hold a reference.
  std::vector<ir::ConstantBits>& cells(const ir::Variable& variable, uint32_t lane);

 private:
  enum class Layout : uint64_t { cells, bytes, descriptors };

  /// A reference. Outside its size it reads zero and writes nothing. For descriptors, the size is their stride.
  struct Place {
    uint64_t base;
    uint64_t offset;
    uint64_t size;
    Layout layout;
  };

  static Place place_of(const ir::ConstantBits& bits);
  static Place place_in(std::span<const std::byte> bytes, uint64_t offset);
  static Place member(Place place, const ir::DataType& type, uint32_t index);

  std::byte* reach(uint64_t address, size_t size_bytes);
  template <typename T>
  T read(uint64_t address);

  Place variable_place(const ir::Variable& variable, uint32_t lane);
  Place binding_place(const ir::Variable& variable);
  Place open_buffer(Place descriptor, ir::Type ref);
  Place element(Place place, const ir::DataType& type, uint64_t index);
  Place follow(const ir::Instruction& deref, std::span<const ir::ConstantBits> sources, uint32_t lane);
  Place lowered_place(ir::Space space, std::span<const ir::ConstantBits> sources, uint32_t lane);

  /// Calls `move` with the memory and the index of each component, unless any is out of bounds.
  template <typename Move>
  void transfer(const Place& place, const ir::DataType& type, Move move);
  ir::ConstantBits load(const Place& place, const ir::DataType& type);
  void store(const Place& place, const ir::DataType& type, const ir::ConstantBits& bits);
  void copy(const Place& to, const ir::DataType& to_type, const Place& from, const ir::DataType& from_type);
  ir::ConstantBits update(const Place& place, const ir::Instruction& atomic, std::span<const ir::ConstantBits> values);

  const ir::Shader& shader_;
  const Environment& environment_;
  std::map<std::pair<const ir::Variable*, uint32_t>, std::vector<ir::ConstantBits>> variables_;
  std::vector<std::byte> shared_;
  std::vector<std::byte> scratch_;
  std::vector<std::byte> constants_;
};

}  // namespace tachylite::evaluator
