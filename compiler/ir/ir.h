// The IR's data structures. README.md states its rules.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/arena.h"
#include "base/small_vector.h"
#include "compiler/ir/attributes.h"
#include "compiler/ir/op.h"
#include "compiler/ir/shader_info.h"
#include "compiler/ir/type.h"

namespace tachylite::ir {

class Instruction;
class Region;
class Shader;
struct Function;

/// The bits of each component, zero-extended.
using ConstantBits = std::array<uint64_t, kMaxComponents>;

struct Use {
  Instruction* user;
  uint32_t operand;
};

using Uses = SmallVector<Use, 2>;

/// An SSA value: an instruction's result, or a parameter of a loop or function.
class Value {
 public:
  Value(Type type, uint32_t id) : type_(type), id_(id) {}

  Type type() const { return type_; }
  void set_type(Type type) { type_ = type; }
  /// Unique in the shader and below Shader::value_count(): an index for side tables.
  uint32_t id() const { return id_; }

  /// Null for a parameter.
  Instruction* definition() const { return definition_; }
  /// The definition if it is of this operation, or else null.
  Instruction* defined_by(Op op) const;
  /// The region that holds its definition, or that it is a parameter of.
  Region* region() const;
  /// Which result or parameter it is.
  uint32_t position() const { return position_; }

  /// The bits of a scalar constant, or of a vector constant whose components are all the same.
  std::optional<uint64_t> constant() const;

  /// In no particular order. Changing a user's operands changes this list.
  const Uses& uses() const { return uses_; }
  void replace_uses_with(Value* other);

 private:
  friend class Instruction;
  friend class Region;

  Type type_;
  uint32_t id_;
  uint32_t position_ = 0;
  Instruction* definition_ = nullptr;
  Region* parameter_of_ = nullptr;
  Uses uses_;
};

using Values = SmallVector<Value*, 3>;

struct Variable {
  std::string name;
  Storage storage = Storage::function;
  const DataType* type = nullptr;
  Attributes attributes;
  /// The bits of its scalars in order. Those past the list's end are zero.
  std::optional<std::vector<uint64_t>> initializer;
};

/// Where an instruction came from. Zero is unknown.
struct SourceLocation {
  /// One more than an index into Shader::source_files.
  uint32_t file = 0;
  uint32_t line = 0;
  /// The position of the SPIR-V instruction in its module.
  uint32_t word = 0;
};

/// What a construct has beyond other instructions.
struct Nest {
  std::array<Region*, 2> regions{};
  std::vector<Instruction*> jumps;
};

class Instruction {
 public:
  Instruction(Shader& shader, Op op, uint32_t id) : op_(op), id_(id), shader_(shader) {}

  Op op() const { return op_; }
  /// For another operation with the same shape.
  void set_op(Op op) { op_ = op; }
  bool has(Property property) const { return op_info(op_).has(property); }
  /// Unique in the shader and below Shader::instruction_count().
  uint32_t id() const { return id_; }

  const Values& operands() const { return operands_; }
  Value* operand(size_t index) const { return operands_[index]; }
  /// `const auto [x, y] = instruction.sources<2>();`
  template <size_t N>
  std::array<Value*, N> sources() const {
    std::array<Value*, N> first{};
    for (size_t index = 0; index < N; ++index) first[index] = operands_[index];
    return first;
  }
  void set_operand(size_t index, Value* value);
  void add_operand(Value* value);
  void set_operands(Values values);

  const Values& results() const { return results_; }
  Value* result() const { return results_.front(); }
  Type type() const { return result()->type(); }
  Value* add_result(Type type);
  /// Drops the marked results, which must be unused, and the values that each exit gives for them.
  void erase_results(const std::vector<bool>& marked);
  /// Drops a loop's marked parameters, which must be unused, and the values that it and each continue give for them.
  void erase_parameters(const std::vector<bool>& marked);

  /// An `if` has two, for true and for false; a block or loop has one.
  std::span<Region* const> regions() const {
    return {region_count_ != 0 ? nest_->regions.data() : nullptr, region_count_};
  }
  Region& body(size_t index = 0) const { return *nest_->regions[index]; }

  /// The construct that an exit or continue names.
  Instruction* target() const { return target_; }
  void set_target(Instruction* construct);
  /// The exits and continues that name this construct, in no particular order.
  std::span<Instruction* const> jumps() const {
    return region_count_ != 0 ? std::span(nest_->jumps) : std::span<Instruction*>();
  }

  /// Null while it is in no region.
  Region* region() const { return region_; }
  /// The construct around it; null at a function's top level.
  Instruction* parent() const;
  Instruction* previous() const { return previous_; }
  Instruction* next() const { return next_; }

  /// Takes it out of its region, and drops the uses of everything in it. Its memory lasts as long as the shader.
  void remove();

  /// Of `const`.
  ConstantBits bits{};
  /// Of `deref_var`.
  Variable* variable = nullptr;
  /// Of `call`.
  Function* callee = nullptr;
  SourceLocation location;
  Attributes attributes;

 private:
  friend class Region;
  friend class Shader;

  void link_operand(size_t index);
  void unlink_operand(size_t index);
  void drop_references();
  void erase_operands(const std::vector<bool>& marked);

  // What a walk reads of every instruction lies together, here and just above.
  Instruction* next_ = nullptr;
  Region* region_ = nullptr;
  Op op_;
  uint8_t region_count_ = 0;
  uint32_t id_;
  Values operands_;
  Values results_;
  Instruction* previous_ = nullptr;
  Instruction* target_ = nullptr;
  /// Only a construct has one.
  Nest* nest_ = nullptr;
  SmallVector<uint32_t, 4>
      use_positions_;  // Where each operand lists this use, so that it is dropped in constant time.
  Shader& shader_;
  uint32_t jump_position_ = 0;
};

/// A straight run of instructions that ends in a terminator: the body of a function or construct.
class Region {
 public:
  /// Looks one instruction ahead, so the loop's body may remove or move the current one, and does not meet those that
  /// it inserts directly after it.
  class Iterator {
   public:
    explicit Iterator(Instruction* at) : at_(at), next_(at != nullptr ? at->next() : nullptr) {
      if (next_ != nullptr) __builtin_prefetch(&next_->next_);
    }
    Instruction& operator*() const { return *at_; }
    Iterator& operator++() { return *this = Iterator(next_); }
    bool operator==(const Iterator& other) const { return at_ == other.at_; }

   private:
    Instruction* at_;
    Instruction* next_;
  };

  Region(Shader& shader, Instruction* owner) : shader_(shader), owner_(owner) {}

  Shader& shader() const { return shader_; }
  /// Null for a function's body.
  Instruction* owner() const { return owner_; }

  const Values& parameters() const { return parameters_; }
  Value* add_parameter(Type type);

  Iterator begin() const { return Iterator(first_); }
  static Iterator end() { return Iterator(nullptr); }
  Instruction* first() const { return first_; }
  Instruction* last() const { return last_; }
  bool is_terminated() const { return last_ != nullptr && last_->has(Property::Terminator); }

  /// Puts the instruction before `position`, or at the end if that is null, taking it from wherever it was.
  void insert(Instruction* position, Instruction& instruction);
  /// Whether `inner` is this region or lies inside it.
  bool encloses(const Region& inner) const;

 private:
  friend class Instruction;

  void unlink(Instruction& instruction);

  Shader& shader_;
  Instruction* owner_;
  Values parameters_;
  Instruction* first_ = nullptr;
  Instruction* last_ = nullptr;
};

struct Function {
  std::string name;
  std::vector<Type> result_types;
  /// Its parameters are the function's.
  Region* body = nullptr;
};

/// Owns all of a shader's IR. Nothing is freed before the shader is; `clone` leaves the garbage behind.
class Shader {
 public:
  explicit Shader(std::shared_ptr<TypeTable> types = std::make_shared<TypeTable>()) : types_(std::move(types)) {}
  Shader(const Shader&) = delete;
  Shader& operator=(const Shader&) = delete;

  TypeTable& types() const { return *types_; }
  const std::shared_ptr<TypeTable>& shared_types() const { return types_; }

  /// The entry point is the first function.
  Function& entry() const { return *functions.front(); }

  /// These two also add what they make to the shader's lists.
  Function& add_function(std::string name);
  Variable& add_variable(Variable variable);
  /// In no region yet, with no operands or results, and with the empty regions that its operation has.
  Instruction& make_instruction(Op op);
  Value& make_value(Type type);

  uint32_t value_count() const { return values_.count(); }
  uint32_t instruction_count() const { return instructions_.count(); }

  ShaderInfo info;
  std::vector<Function*> functions;
  /// Those of function storage too: there is no recursion, so one instance of each is enough.
  std::vector<Variable*> variables;
  /// What `load_constant` reads.
  std::vector<std::byte> constant_data;
  std::vector<std::string> source_files;
  /// By id, as text IR had them, for printing. Usually empty.
  std::vector<std::string> value_names;

 private:
  std::shared_ptr<TypeTable> types_;
  Arena arena_;
  ArenaObjects<Value> values_{arena_};
  ArenaObjects<Instruction> instructions_{arena_};
  ArenaObjects<Nest> nests_{arena_};
  ArenaObjects<Region> regions_{arena_};
  ArenaObjects<Function> function_storage_{arena_};
  ArenaObjects<Variable> variable_storage_{arena_};
};

/// Whether removing it, were its results unused, could change what the shader does. False of a construct itself.
bool has_side_effects(const Instruction& instruction);

/// Whether it gives the same result wherever its operands are known, so that two of them may be merged.
bool is_reorderable(const Instruction& instruction);

/// Whether it may also be run where it would not have been: it is reorderable, and cannot fault.
bool is_speculatable(const Instruction& instruction);

}  // namespace tachylite::ir
