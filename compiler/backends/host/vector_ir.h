// The vector IR: a kernel with its lanes made explicit. Masks are data, branches are real, and a register is one scalar
// or one subgroup's lanes. LLVM and the interpreter both start from here.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "compiler/ir/attributes.h"
#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace tachylite::host {

/// An index into VectorKernel::registers.
enum class Reg : uint32_t {
  none,
  /// The u64 address of the Call.
  call,
  /// The u64 address of its memory.
  memory,
};

using BlockId = uint32_t;

struct Register {
  /// Of one lane.
  ir::Type type;
  bool is_vector = false;
  /// It may be assigned in several places. Any other register has one definition, which dominates its uses.
  bool is_variable = false;
  /// The bits of each lane, if it is a constant, which no instruction defines.
  std::vector<uint64_t> constant;
};

/// Lane l's address is base + offset + displacement, where a scalar offset first gains l * stride, modulo 2^32.
struct Address {
  Reg base = Reg::none;
  Reg offset = Reg::none;
  /// If there is one, a lane whose access does not end within it is treated as inactive.
  Reg size = Reg::none;
  /// Inactive lanes store nothing, and load any value (zero, if they are out of bounds). None is all lanes.
  Reg mask = Reg::none;
  uint32_t stride = 0;
  uint32_t displacement = 0;
  /// What a vector offset's stride will probably turn out to be.
  std::optional<uint32_t> likely_stride;
  /// Inactive lanes' addresses are valid too, and no other thread uses them.
  bool exclusive = false;
  bool coherent = false;
  /// The mask may have no lane on, and the base may then be invalid.
  bool may_be_idle = false;
};

enum class Opcode : uint8_t {
  /// Arithmetic on scalars alone, or vectors alone.
  alu,
  splat,
  /// vector, scalar u32 lane
  lane,
  /// vector, vector of u32 lanes; both of these take lanes modulo their count
  shuffle,
  /// A vector of booleans as the bits of a u64.
  mask_bits,
  /// One result for each component. If they are scalars, there is one access, made if any lane is active.
  load,
  /// One source for each component; scalars as for `load`. Lanes store in order.
  store,
  /// value, (comparator): always vectors
  atomic,
  fence,
  /// u64 exchange address, u64 lane mask: a boolean that says whether it worked
  call_unit,

  // Terminators.
  jump,
  /// To the first target if the scalar is true, and otherwise to the second.
  branch,
  /// To the target that a scalar u32 indexes.
  table,
  /// Ends the call with the Status in `immediate`.
  finish,
  /// A jump that waits for the whole workgroup. None is left in a finished kernel.
  barrier,
};

struct Step {
  Opcode opcode = Opcode::alu;
  ir::Op op = ir::Op::mov;
  /// An ir::Atomic, an abi::Unit or a Status; for a branch, 1 if its first target is rare.
  uint32_t immediate = 0;
  std::array<Reg, ir::kMaxComponents> results{};
  std::array<Reg, ir::kMaxComponents> sources{};
  Address address;
  std::vector<BlockId> targets;

  /// Of a memory access.
  const std::array<Reg, ir::kMaxComponents>& data() const { return opcode == Opcode::store ? sources : results; }
  unsigned component_count() const;

  template <typename Visit>
  void for_each_source(Visit visit) const {
    for (const Reg source :
         {sources[0], sources[1], sources[2], sources[3], address.base, address.offset, address.size, address.mask}) {
      if (source != Reg::none) visit(source);
    }
  }
};

struct VectorKernel {
  /// In each vector register: the subgroup size.
  uint32_t lanes = 0;
  /// The subgroups that are interleaved, to run as one batch.
  uint32_t batch_subgroups = 1;
  uint32_t memory_bytes = 0;
  bool has_loops = false;
  std::vector<Register> registers = {{}, {ir::kU64}, {ir::kU64}};
  /// Each ends in a terminator. The first is the entry, and runs once a call.
  std::vector<std::vector<Step>> blocks;
  std::vector<std::byte> constant_data;

  const Register& operator[](Reg reg) const { return registers[static_cast<size_t>(reg)]; }
  size_t step_count() const;
};

std::string print(const VectorKernel& kernel);

/// Of all that machine code is made from.
Hash128 hash_of(const VectorKernel& kernel);

}  // namespace tachylite::host
