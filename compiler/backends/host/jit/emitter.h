// Vector IR to LLVM IR. The vectoriser has made every decision about lanes; what is chosen here is how each step maps
// to this CPU's instructions.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <map>
#include <tuple>

#include "compiler/backends/host/machine_code.h"

namespace tachylite::host {

inline constexpr const char* kEntrySymbol = "kernel";

class Emitter {
 public:
  Emitter(const VectorKernel& kernel, const Cpu& cpu, llvm::Module& module);

  void run();

 private:
  using Value = llvm::Value;
  using Values = llvm::SmallVector<Value*, 8>;
  struct Access;

  // emitter.cpp
  /// A vector's booleans are 32-bit lanes of all ones or all zeros, as AVX2's comparisons and blends have them.
  llvm::Type* type_of(ir::Type type, bool is_vector);
  llvm::Type* type_of(Reg reg) { return type_of(kernel_[reg].type, kernel_[reg].is_vector); }
  llvm::Type* vector_of(llvm::Type* element, unsigned count = 0) const;
  Value* get(Reg reg);
  void set(Reg reg, Value* value);
  Value* make_constant(const Register& reg);
  /// From a boolean as registers hold it to LLVM's i1, and back.
  Value* to_condition(Value* boolean);
  Value* from_condition(Value* condition);
  Value* spread(Value* value);
  Value* bits_of(Value* conditions);
  Value* any(Value* conditions) { return b_.CreateIsNotNull(bits_of(conditions)); }
  Value* all(Value* conditions);
  Value* temporary(llvm::Type* type);
  llvm::BasicBlock* new_block();
  void branch(Value* condition, llvm::BasicBlock* usual, llvm::BasicBlock* rare);
  void leave_vector_code();
  void emit(const Step& step);
  Value* shuffle(const Step& step);
  void emit_terminator(const Step& step);
  bool is_avx2_register(const Value* value) const;

  // emit_alu.cpp
  Value* arithmetic(ir::Op op, ir::Type source, ir::Type result, Value* a, Value* b, Value* c);
  Value* integer_arithmetic(ir::Op op, Value* a, Value* b);
  Value* float_arithmetic(ir::Op op, Value* a, Value* b, Value* c);
  Value* packed_arithmetic(ir::Op op, Value* a, Value* b);
  Value* divide(ir::Op op, Value* a, Value* b);
  Value* multiply_high(Value* a, Value* b, bool is_signed);
  Value* to_int32_or_lowest(Value* a, bool rounds);
  Value* to_integer_saturating(Value* a, llvm::Type* type, bool is_signed);

  // emit_memory.cpp
  void emit_access(const Step& step);
  void emit_scalar_access(const Access& access);
  void emit_vector_access(const Access& access);
  Value* fast_path_condition(const Access& access, Value* first);
  Values access_in_a_row(const Access& access, Value* first);
  Values access_scattered(const Access& access);
  Values call_scattered(const Access& access);
  llvm::Function* scattered_routine(const Access& access, llvm::ArrayRef<Value*> operands);
  Value* valid_lanes(const Access& access);
  Values lane_pointers(const Access& access, Value* valid);
  Value* lane_addresses(const Access& access, Value* valid);
  Value* offsets_of(const Access& access);
  Value* offsets_from(Value* first, uint32_t stride);
  Value* pointer_at(Value* base, Value* offset, uint64_t displacement);
  Value* stand_in(const Access& access);
  Values load_lanes(const Access& access, const Values& pointers);
  void store_lanes(const Access& access, const Values& pointers);
  Values transpose(const Values& rows);

  // emit_atomic.cpp
  Value* emit_atomic(const Access& access);
  Value* add_once(const Access& access, Value* valid);
  Value* update_lane(const Access& access, Value* pointer, Value* operand, Value* comparator);

  const VectorKernel& kernel_;
  const unsigned lanes_;
  const bool has_avx_;
  const bool has_avx2_;
  llvm::Function& function_;
  llvm::IRBuilder<> b_;
  /// A variable's stack slot, or any other register's value.
  std::vector<Value*> registers_;
  std::vector<llvm::BasicBlock*> blocks_;
  /// By type and stride, and by whether the access is bounded, masked, coherent and perhaps idle.
  std::map<std::tuple<llvm::Type*, uint32_t, bool, bool, bool, bool>, llvm::Function*> routines_;
};

/// One load, store or atomic, with its registers read.
struct Emitter::Access {
  const Step& step;
  const Address& address;
  ir::Type scalar;
  llvm::Type* element;
  unsigned components;
  uint64_t bytes;
  uint32_t displacement;
  Value* memory;
  Value* base;
  Value* offset;
  /// Null where there is none; the mask is of i1.
  Value* size;
  Value* mask;
  Values sources;

  bool is_load() const { return step.opcode == Opcode::load; }
  bool has_scalar_base() const {
    return !base->getType()->isVectorTy() && (size == nullptr || !size->getType()->isVectorTy());
  }
};

}  // namespace tachylite::host
