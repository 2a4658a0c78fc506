// The state that all of the reader's parts share: what each id stands for, and where IR is being built.
#pragma once

#include <deque>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "compiler/ir/builder.h"
#include "compiler/prepare.h"
#include "compiler/spirv/module.h"
#include "compiler/spirv/types.h"

namespace tachylite::spirv {

using ir::Attribute;
using ir::Op;
using ir::Value;
using ir::Values;

class FlowGraph;
struct Kernel;

struct Constant {
  const Type* type = nullptr;
  ir::ConstantBits bits{};
  /// Of a composite. Empty where all of it is zero.
  std::vector<const Constant*> parts;
  /// Among kernels: the OpVariable whose address is added to the bits.
  const Instruction* variable = nullptr;
};

/// What decorations and memory operands say of the memory behind a pointer or an image.
struct Access {
  bool read_only = false;
  bool aliased = false;
  bool coherent = false;
  uint32_t align_bytes = 0;

  Access with(const Decorations& decorations) const;
  bool is_reorderable() const { return read_only && !aliased && !coherent; }
  ir::Attributes for_load() const;
  ir::Attributes for_store() const;
};

/// What an id with a type stands for. Just one of `leaves`, `home`, `constant` and `variable` holds it.
struct Object {
  const Type* type = nullptr;
  /// A pointer made by an access chain keeps its exact ref here, which may say more than its type does.
  Values leaves;
  /// A ref to unchanging memory that holds a large composite.
  Value* home = nullptr;
  const Constant* constant = nullptr;
  /// The OpVariable of a pointer to a variable outside all functions.
  const Instruction* variable = nullptr;
  Access access;
  /// Of a texel pointer, whose leaves are its image, coordinate and sample.
  const Type* image = nullptr;

  /// Where it is defined; 0 outside all functions.
  Id function = 0;
  uint32_t block = 0;
};

struct Pointer {
  Value* ref = nullptr;
  const Type* pointee = nullptr;
  Access access;
};

/// Every accessor checks what it is asked for, and throws an Error that `read` completes with the instruction's name.
class Reader {
 public:
  Reader(const Module& module, const compiler::ShaderSource& source, ir::Shader& shader, Kernel* kernel = nullptr);

  // Operands.
  /// Checks that its definition dominates the block being read.
  const Object& object(Id id) const;
  /// A scalar or vector.
  Value* value(Id id);
  Value* value(Id id, ir::Type expected);
  /// An integer or a float with this many components, as 32 bits.
  Value* unsigned32(Id id, unsigned components = 1);
  Value* signed32(Id id, unsigned components = 1);
  Value* float32(Id id, unsigned components = 1);
  Pointer pointer(Id id);
  /// A scalar integer constant, zero-extended.
  uint64_t constant(Id id) const;
  /// Of the very types that `leaf_types` gives.
  Values leaves(const Object& object);
  Values leaves(Id id, const Type& expected);
  std::vector<ir::Type> leaf_types(const Type& type);

  // Results.
  const Type& result_type() const { return types[current->type]; }
  /// The result's type, which must be a scalar or vector.
  ir::Type result_value_type() const;
  void define(Id id, Object object);
  /// These check the leaves against the type.
  void define(Id id, const Type& type, Values leaves);
  void define(Values leaves);
  void define(Value* leaf) { define(Values{leaf}); }
  /// Defines the id with its type's share of the values, and gives those left.
  std::span<Value* const> define_from(const Instruction& instruction, std::span<Value* const> values);

  /// Makes it the instruction that errors name, and that new IR comes from.
  void begin(const Instruction& instruction);
  /// Counts work against the limit.
  void spend(uint64_t steps);
  /// Counts a visit to all of a value's parts.
  void spend_on(const Type& type);
  void require_stage(ir::Stage stage) const;
  void require_workgroups() const;

  const Module& module;
  const compiler::ShaderSource& source;
  ir::Shader& shader;
  /// Null unless an OpenCL kernel is being read.
  Kernel* kernel;
  Types types;
  ir::Builder b;
  const Instruction* current = nullptr;

  /// The function being read, its blocks, and the one that operands are used in.
  Id function = 0;
  const FlowGraph* graph = nullptr;
  uint32_t block = 0;
  /// An execution mode wants signed zeros, infinities and NaNs kept.
  bool all_exact = false;
  /// While it is set, a kernel's vectors stand for this component of theirs, as operands and as the result, which is
  /// added to the list.
  std::optional<uint32_t> component;
  Values components_read;

  /// Of a ray stage: the variables of its interface that hold the caller's payload or callable data, and the hit's
  /// attributes.
  std::vector<Id> incoming_data;
  std::vector<Id> hit_attributes;

  std::deque<Constant> constants;
  std::unordered_map<Id, ir::Function*> functions;
  std::unordered_map<Id, ir::Variable*> variables;
  std::unordered_map<const Constant*, ir::Variable*> constant_variables;
  std::unordered_map<Id, uint32_t> source_files;
  std::unordered_map<uint32_t, uint64_t> specialization;

 private:
  bool is_value(const Type& type) const;
  Value* converted(Id id, unsigned components, ir::Kind kind, Op conversion);
  Value* as_declared(Value* leaf, const Type& type);
  void add_leaf_types(const Type& type, std::vector<ir::Type>& list);

  std::vector<uint32_t> object_numbers_;  // By instruction: one more than an index into objects_.
  std::deque<Object> objects_;
  uint64_t steps_ = 0;
};

// Each of these reads the current instruction if it is of its topic, and says whether it was.
bool read_arithmetic(Reader& r, const Instruction& in);
bool read_atomic(Reader& r, const Instruction& in);
bool read_composite(Reader& r, const Instruction& in);
bool read_constant(Reader& r, const Instruction& in);
bool read_debug(Reader& r, const Instruction& in);
bool read_image(Reader& r, const Instruction& in);
bool read_memory(Reader& r, const Instruction& in);
bool read_ray_query(Reader& r, const Instruction& in);
bool read_shader_call(Reader& r, const Instruction& in);
bool read_stage_operation(Reader& r, const Instruction& in);
bool read_subgroup(Reader& r, const Instruction& in);

// glsl.cpp: an OpExtInst of GLSL.std.450.
void read_glsl(Reader& r, const Instruction& in);

// arithmetic.cpp
/// The columns of a matrix operand.
Values matrix_operand(Reader& r, Id id);

// constants.cpp
void add_constant_leaves(Reader& r, const Constant& constant, const Type& type, Values& leaves);
/// The bits of its scalars, as a variable's initialiser.
std::vector<uint64_t> constant_scalars(Reader& r, const Constant& constant);
const Constant& constant_part(Reader& r, const Constant& whole, uint32_t index);

// memory.cpp
/// Whether values of this type are better kept in memory than as leaves.
bool is_large(const Type& type);
void load_leaves(Reader& r, const Pointer& from, Values& leaves);
void store_object(Reader& r, const Pointer& to, const Object& object);
Pointer pointer_to_part(Reader& r, const Pointer& whole, uint32_t index);
void check_writable(const Pointer& pointer);

// variables.cpp
void declare_global_variable(Reader& r, const Instruction& in);
/// Makes the IR's variable on first use.
ir::Variable& global_variable(Reader& r, const Instruction& declaration);
Value* global_reference(Reader& r, const Instruction& declaration);
void read_local_variable(Reader& r, const Instruction& in);
/// Builds what must happen to variables before the entry point's first instruction.
void initialize_globals(Reader& r);
Value* load_builtin_input(Reader& r, ir::Builtin builtin);

// entry_point.cpp
const Instruction& find_entry_point(Reader& r);
void set_workgroup_size(Reader& r, uint64_t x, uint64_t y, uint64_t z);
/// Fills in the shader's info from the execution modes and the interface.
void read_entry_point(Reader& r, const Instruction& entry_point);

// feedback.cpp
/// Notes in the shader's info where an output variable is captured.
void read_feedback(Reader& r, const Instruction& variable);

// images.cpp
/// Loads (with no value), stores (with no operation) or updates the texel.
Value* access_texel(Reader& r, const Object& texel, std::optional<ir::Atomic> atomic, Value* value, Value* comparator);

// ray_queries.cpp
/// An acceleration structure's address.
Value* structure_operand(Reader& r, Id id);

// ray_stages.cpp
void note_ray_variable(Reader& r, const Instruction& variable);
/// These two build nothing in other stages.
void begin_ray_shader(Reader& r);
void end_ray_shader(Reader& r);
/// OpIgnoreIntersectionKHR or OpTerminateRayKHR.
void read_verdict(Reader& r, const Instruction& in);

// functions.cpp
/// Reads the function and all that it calls.
void read_call_tree(Reader& r, Id entry);
/// Any instruction of a block but its phis, its merge and its terminator.
void read_instruction(Reader& r, const Instruction& in);

// control_flow.cpp
void read_blocks(Reader& r, const FlowGraph& graph, ir::Region& body);

}  // namespace tachylite::spirv
