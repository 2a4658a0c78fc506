// Turns lowered IR into the module's one function. An IR vector is its scalars, and an integer narrower than 32 bits
// is an i32 with the other bits clear.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "compiler/analysis/divergence.h"
#include "compiler/backends/dxil/program.h"
#include "compiler/ir/image_access.h"
#include "compiler/ir/memory_access.h"

namespace tachylite::dxil {

using Values = std::vector<Value*>;

class Emitter {
 public:
  Emitter(Program& program, const ir::Shader& shader, const compiler::CompilerOptions& options);

  void emit() { emit_region(*shader_.entry().body); }

 private:
  /// Where jumps meet: after a construct, or before a loop's next round.
  struct Join {
    Block* block = nullptr;
    std::vector<const Block*> sources;
    std::vector<Values> values;
  };

  // ---- emitter.cpp: values, instructions and control flow
  const Type* type_of(ir::Type type);
  const Values& scalars(const ir::Value* value) const { return values_[value->id()]; }
  Values scalars(const ir::Values& values) const;
  Value* scalar(const ir::Value* value) const { return scalars(value).front(); }
  void define(const ir::Values& values, const Values& scalars);

  Value* binary(Code code, Value* x, Value* y);
  Value* binary(Code code, Value* x, uint64_t bits) { return binary(code, x, m_.literal(x->type, bits)); }
  Value* compare(Code code, Value* x, Value* y);
  Value* cast(Code code, Value* x, const Type* to);
  Value* select(Value* condition, Value* x, Value* y);
  Values extract(Value* structure, size_t count);
  /// `overload` is null for an operation that has none.
  Value make_call(const Operation& operation, const Type* overload, const Type* result, const Values& arguments);
  Value* call(const Operation& operation, const Type* overload, const Type* result, const Values& arguments = {});
  /// For an operation that gives what its first argument is.
  Value* apply(const Operation& operation, const Values& arguments);
  /// One of DXIL's structures: `count` of a type, whose name may end in the type's.
  const Type* structure(std::string_view name, const Type* member, size_t count);
  const Type* texel_structure(const Type* member);
  static std::string overload_name(const Type* type);

  void emit_region(const ir::Region& region);
  Values emit_instruction(const ir::Instruction& instruction);
  /// These say whether any lane can come out of the construct.
  bool emit_construct(const ir::Instruction& construct);
  bool begin_at(Join& join, Values& values);
  void emit_if(const ir::Instruction& choice);
  void emit_loop(const ir::Instruction& loop);
  /// Always true, but read from a constant that drivers know by name.
  Value* break_condition();
  void emit_terminator(const ir::Instruction& terminator);
  const Block* add_source(Join& join, Values values);
  const Block* jump_target(const ir::Instruction& jump);
  void branch(Values condition, std::vector<const Block*> targets);

  // ---- emit_arithmetic.cpp
  Value* emit_arithmetic(const ir::Instruction& alu);
  Value* emit_conversion(const ir::Instruction& conversion);
  Value* emit_bitcast(Value* x, ir::Type from, ir::Type to);
  Value* resize_integer(Value* x, ir::Type from, ir::Type to, bool is_signed);
  Value* divide(Code code, Value* x, Value* y);
  Value* shift(Code code, Value* x, Value* count);
  Value* combine_bits(Code code, Value* x, Value* y);
  std::array<Value*, 2> halves(Value* wide);
  Value* join_halves(Value* low, Value* high);
  bool has_known_halves(const Value* wide) const;

  // ---- emit_memory.cpp
  Value* handle(const ir::Value* resource, const ir::Instruction& user);
  Values emit_memory(const ir::Instruction& instruction, const ir::MemoryAccess& access);
  Values emit_buffer_access(const ir::Instruction& instruction, const ir::MemoryAccess& access);
  Value* resource_atomic(const ir::Instruction& atomic, Value* resource, const Values& coordinate,
                         const ir::Value* value, const ir::Value* comparator);
  Value* array_of(ir::Space space);
  Value* element(ir::Space space, Value* offset);
  Values dimensions(Value* resource, Value* level);
  void emit_barrier(const ir::Instruction& barrier);

  // ---- emit_images.cpp
  Values emit_image(const ir::Instruction& instruction);
  /// The first `count` components, and then undefined values up to `total`.
  Values padded(const ir::Value* vector, size_t count, size_t total, const Type* type);
  Values filter_arguments(const ir::Instruction& instruction, const ir::ImageAccess& access, size_t offset_count);
  Value* emit_sample(const ir::Instruction& instruction, const ir::ImageAccess& access);
  Value* emit_gather(const ir::Instruction& instruction, const ir::ImageAccess& access);
  Values emit_texel_access(const ir::Instruction& instruction, const ir::ImageAccess& access);
  Values emit_query(const ir::Instruction& instruction, const ir::ImageAccess& access);

  // ---- emit_stage.cpp
  Value* emit_input(const ir::Instruction& load);
  Value* snapped(Value* offset);
  void emit_output(const ir::Instruction& store);
  Values emit_builtin(const ir::Instruction& load);
  Value* emit_derivative(const ir::Instruction& derivative);
  Value* emit_wave_operation(const ir::Instruction& instruction);
  Value* emit_reduction(const ir::Instruction& instruction);
  Value* emit_quad_swizzle(const ir::Instruction& instruction);
  [[noreturn]] void refuse(const ir::Instruction& instruction) const;

  Program& program_;
  Module& m_;
  const ir::Shader& shader_;
  analysis::Divergence divergence_;
  /// Without 16-bit types, a half float is its bits in an i32.
  bool has_16_bit_types_;
  const Type* i1_ = m_.integer(1);
  const Type* i32_ = m_.integer(32);
  const Type* f32_ = m_.real(32);

  /// By IR value.
  std::vector<Values> values_;
  std::map<const ir::Instruction*, Join> exits_;
  std::map<const ir::Instruction*, Join> latches_;
  /// The words of 64-bit integers that were put together from them. Doubles then need no 64-bit integers.
  std::map<const Value*, std::array<Value*, 2>> halves_;
  /// Of one register each, and made at the start.
  std::map<std::pair<const Range*, const Value*>, Value*> handles_;
  std::map<ir::Space, Value*> arrays_;
  Value* break_condition_ = nullptr;
};

}  // namespace tachylite::dxil
