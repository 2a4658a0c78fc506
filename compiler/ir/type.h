#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "compiler/ir/attributes.h"

namespace tachylite::ir {

struct DataType;

/// Integers have no sign: operations do. A `ref` points into a variable, until derefs are lowered.
enum class Kind : uint8_t { none, boolean, uint, real, ref };

enum class Storage : uint8_t {
  none,
  function,
  /// SPIR-V's Private: one for each invocation, seen by all functions.
  global,
  input,
  output,
  uniform_buffer,
  storage_buffer,
  push_constant,
  shared,
  /// Reached by a device address.
  physical,
  /// Images and samplers.
  resource,
  /// The shader's own data section.
  constant,
  /// What a task workgroup hands to the mesh workgroups that it launches.
  task_payload,
  /// In an OpenCL kernel: function, shared or physical memory, as its address says.
  generic,
};

inline constexpr unsigned kMaxComponents = 4;

/// The type of an SSA value: a scalar, a short vector, or a reference.
struct Type {
  Kind kind = Kind::none;
  /// 1 for a boolean.
  uint8_t bits = 0;
  uint8_t components = 1;
  Storage storage = Storage::none;
  const DataType* pointee = nullptr;

  constexpr bool is_bool() const { return kind == Kind::boolean; }
  constexpr bool is_uint() const { return kind == Kind::uint; }
  constexpr bool is_float() const { return kind == Kind::real; }
  constexpr bool is_ref() const { return kind == Kind::ref; }

  constexpr Type vector(unsigned count) const { return {kind, bits, static_cast<uint8_t>(count), storage, pointee}; }
  constexpr Type scalar() const { return vector(1); }
  constexpr Type as_uint() const { return {Kind::uint, bits, components}; }
  constexpr Type as_float() const { return {Kind::real, bits, components}; }
  /// Of one component. A boolean has no size in memory; among lanes it takes a byte.
  constexpr unsigned scalar_bytes() const { return (bits + 7u) / 8; }
  constexpr unsigned bytes() const { return scalar_bytes() * components; }

  constexpr bool operator==(const Type&) const = default;
};

constexpr Type uint_type(unsigned bits) { return {Kind::uint, static_cast<uint8_t>(bits)}; }
constexpr Type float_type(unsigned bits) { return {Kind::real, static_cast<uint8_t>(bits)}; }
constexpr Type ref_type(Storage storage, const DataType* pointee) { return {Kind::ref, 64, 1, storage, pointee}; }

inline constexpr Type kVoid{};
inline constexpr Type kBool{Kind::boolean, 1};
inline constexpr Type kU8 = uint_type(8);
inline constexpr Type kU16 = uint_type(16);
inline constexpr Type kU32 = uint_type(32);
inline constexpr Type kU64 = uint_type(64);
inline constexpr Type kF16 = float_type(16);
inline constexpr Type kF32 = float_type(32);
inline constexpr Type kF64 = float_type(64);

struct Member {
  const DataType* type = nullptr;
  /// Its `offset`, where the structure is laid out, and its decorations as an input or output.
  Attributes attributes;
};

/// The type of something in memory. A matrix is an array of columns, and a device address a u64. Types are interned:
/// equal ones have the same address.
struct DataType {
  /// Loading an image or sampler gives a u64 handle; loading a sampled image gives both, as a u64x2. Loading an
  /// acceleration structure gives its device address.
  enum class Form : uint8_t { value, array, structure, image, sampler, sampled_image, acceleration_structure };

  Form form = Form::value;
  /// What a load gives; void for arrays and structures.
  Type value;
  const DataType* element = nullptr;
  /// 0 for an array sized at run time.
  uint32_t length = 0;
  /// Between an array's elements, or between a vector's components (a row-major matrix's column). 0 where there is no
  /// layout yet, or a vector is packed.
  uint32_t stride_bytes = 0;
  std::vector<Member> members;

  /// Scalars in it, in the order that initialisers list them; saturates at 2^32.
  uint64_t scalar_count = 0;
};

/// Owns data types. A shader's copies share one table, from any thread.
class TypeTable {
 public:
  TypeTable();
  ~TypeTable();

  const DataType* value(Type type, uint32_t stride_bytes = 0);
  const DataType* array(const DataType* element, uint32_t length, uint32_t stride_bytes = 0);
  const DataType* structure(std::vector<Member> members);
  const DataType* opaque(DataType::Form form);

 private:
  struct State;

  const DataType* intern(DataType type);

  std::unique_ptr<State> state_;
};

}  // namespace tachylite::ir
