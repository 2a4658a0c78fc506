// SPIR-V's types, and the IR types that stand for them.
#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/ir/type.h"
#include "compiler/spirv/module.h"

namespace tachylite::spirv {

/// A value of a type is a list of *leaves*: its scalars, vectors, pointers and handles in order.
struct Type {
  enum class Kind : uint8_t {
    none,
    /// A scalar or a vector.
    value,
    matrix,
    array,
    structure,
    pointer,
    image,
    sampler,
    sampled_image,
    acceleration_structure,
    function,
  };

  Id id = 0;
  Kind kind = Kind::none;
  /// Void unless it is a leaf. A physical pointer is a u64, as all of a kernel's are, and any other a ref.
  ir::Type leaf;
  bool is_signed = false;
  /// A vector's component, a column, an array's element, a pointee, an image's texel component, a sampled image's
  /// image, or a function's result.
  const Type* element = nullptr;
  /// The number of components, columns, elements or members. 0 for a run-time array.
  uint32_t length = 0;
  /// A structure's members, or a function's parameters.
  std::vector<const Type*> members;
  std::vector<uint64_t> first_leaves;
  uint32_t storage_class = 0;
  /// Of an image: `dimension`, `arrayed` and `multisampled`.
  ir::Attributes image;
  /// Of an image, for its variable: `resource`, `numeric` and `channels`.
  ir::Attributes declaration;

  /// Without any layout: types that differ only in decorations and signs have the same one. Null if it has no values.
  const ir::DataType* shape = nullptr;
  /// Both saturate, and are above every limit where there is a run-time array.
  uint64_t leaf_count = 0;
  uint64_t part_count = 1;
  uint32_t depth = 0;
  bool has_bool = false;
  bool has_handle = false;
  bool has_ref = false;
  /// It is an array of the words that a query keeps.
  bool is_ray_query = false;

  // Among kernels. A vector is then an array, and every type has C's layout.
  bool is_vector = false;
  bool has_address = false;
  /// It saturates, above every limit.
  uint64_t size_bytes = 0;
  uint32_t align_bytes = 1;
  std::vector<uint64_t> member_offsets;

  bool is_composite() const { return kind == Kind::matrix || kind == Kind::array || kind == Kind::structure; }
  bool is_physical_pointer() const { return kind == Kind::pointer && !leaf.is_ref(); }
  bool is_plain_data() const { return !has_handle && !has_ref; }
  bool can_be_laid_out() const { return shape != nullptr && !has_bool && is_plain_data(); }
  /// Of a composite or a vector. Throws an Error where there is no such part.
  const Type& part(uint32_t index) const;
  uint64_t first_leaf(uint32_t index) const;
  uint64_t offset_of(uint32_t index) const {
    return kind == Kind::structure ? member_offsets[index] : index * element->size_bytes;
  }
  const Type& without_arrays() const { return kind == Kind::array ? element->without_arrays() : *this; }
};

/// Throws an Error unless a value of one type can stand for a value of the other.
void expect_same_shape(const Type& given, const Type& expected);

/// What an input's or output's decorations say, as attributes of a variable or member.
ir::Attributes interface_attributes(const Decorations& decorations);

class Types {
 public:
  Types(const Module& module, ir::TypeTable& table, bool for_kernel)
      : module_(module), table_(table), for_kernel_(for_kernel) {}

  /// Takes any OpType instruction, in the module's order. `array_length` is for OpTypeArray.
  void declare(const Instruction& instruction, uint32_t array_length);
  /// Throws an Error unless the id is a type that has been declared.
  const Type& operator[](Id id) const;

  /// Where a pointer of this type points; none for storage classes that the IR lacks.
  ir::Storage storage_of(const Type& pointer) const;
  /// Whether workgroup memory of this type has an explicit layout, and overlaps all other such memory.
  bool is_shared_block(const Type& type) const;
  /// With offsets and strides in buffers, and with their members' attributes as inputs and outputs.
  const ir::DataType* in_memory(const Type& type, ir::Storage storage);

 private:
  const Type& with_values(Id id) const;
  void make_leaf(Type& type, Type::Kind kind, ir::Type leaf);
  void make_opaque(Type& type, Type::Kind kind, ir::DataType::Form form);
  void make_vector(Type& type, const Instruction& instruction);
  void make_array(Type& type, Type::Kind kind, const Type& element, uint32_t length);
  void make_structure(Type& type, const Instruction& instruction);
  void make_pointer(Type& type, const Instruction& instruction);
  void make_image(Type& type, const Instruction& instruction);
  void make_type(Type& type, const Instruction& instruction, uint32_t array_length);
  // opencl/types.cpp
  /// Says whether the type is one that differs among kernels.
  bool make_kernel_type(Type& type, const Instruction& instruction);
  void give_layout(Type& type) const;
  static ir::Storage kernel_storage(uint32_t storage_class);

  const ir::DataType* laid_out(const Type& type, const Decorations& member);
  const ir::DataType* as_interface(const Type& type);

  const Module& module_;
  ir::TypeTable& table_;
  bool for_kernel_;
  std::unordered_map<Id, Type> types_;
  Type word_;        // A ray query's element.
  Type incomplete_;  // What a forward pointer points to until it is declared.
  std::unordered_map<Id, const ir::DataType*> laid_out_;
  std::unordered_map<Id, const ir::DataType*> interfaces_;
};

}  // namespace tachylite::spirv
