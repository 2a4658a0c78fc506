#include <algorithm>
#include <map>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/limits.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Storage;

struct LaidOut {
  const ir::DataType* type = nullptr;
  /// A multiple of the alignment, but for a scalar or vector. It saturates, above every limit.
  uint32_t size_bytes = 0;
  uint32_t alignment_bytes = 1;

  uint32_t stride_bytes() const { return align_up(size_bytes, alignment_bytes); }
};

uint32_t saturate(uint64_t bytes) { return std::min(bytes, uint64_t{1} << 30); }

/// Gives types their layouts. Pointers may be kept in variables, so a type of another storage may change too.
class Layouts {
 public:
  Layouts(ir::TypeTable& types, Storage storage, ValueLayout layout_of)
      : types_(types), storage_(storage), layout_of_(layout_of) {}

  const LaidOut& of(const ir::DataType* type, Storage storage) {
    LaidOut& known = known_[{type, storage == storage_}];
    if (known.type == nullptr) known = type->members.empty() ? build(*type, storage) : build_structure(*type, storage);
    return known;
  }

  ir::Type of_reference(ir::Type ref) { return ir::ref_type(ref.storage, of(ref.pointee, ref.storage).type); }

 private:
  LaidOut build(const ir::DataType& type, Storage storage) {
    const bool is_laid_out = storage == storage_;
    if (type.element != nullptr) {
      const LaidOut& element = of(type.element, storage);
      return {types_.array(element.type, type.length, is_laid_out ? element.stride_bytes() : type.stride_bytes),
              saturate(uint64_t{element.stride_bytes()} * type.length), element.alignment_bytes};
    }
    if (type.value == ir::kVoid) return {&type};
    const auto [size_bytes, alignment_bytes] = layout_of_(type.value);
    if (type.value.is_ref()) return {types_.value(of_reference(type.value)), size_bytes, alignment_bytes};
    return {is_laid_out && type.stride_bytes != 0 ? types_.value(type.value) : &type, size_bytes, alignment_bytes};
  }

  LaidOut build_structure(const ir::DataType& type, Storage storage) {
    LaidOut whole;
    std::vector<ir::Member> members = type.members;
    for (ir::Member& member : members) {
      const LaidOut& part = of(member.type, storage);
      const uint32_t offset = align_up(whole.size_bytes, part.alignment_bytes);
      member.type = part.type;
      if (storage == storage_) member.attributes = {{Attribute::offset, offset}};
      whole.size_bytes = saturate(uint64_t{offset} + part.size_bytes);
      whole.alignment_bytes = std::max(whole.alignment_bytes, part.alignment_bytes);
    }
    return {types_.structure(std::move(members)), whole.stride_bytes(), whole.alignment_bytes};
  }

  ir::TypeTable& types_;
  Storage storage_;
  ValueLayout layout_of_;
  std::map<std::pair<const ir::DataType*, bool>, LaidOut> known_;
};

/// `extent_bytes`, with each type measured once.
uint32_t measure(const ir::DataType& type, std::map<const ir::DataType*, uint32_t>& known) {
  const auto [found, is_new] = known.try_emplace(&type, 0);
  if (!is_new || type.scalar_count == 0) return found->second;
  uint64_t extent = 0;
  if (type.element != nullptr) {
    extent = uint64_t{type.stride_bytes} * (type.length - 1) + measure(*type.element, known);
  } else if (type.members.empty()) {
    const uint32_t scalar_bytes = scalar_layout(type.value.scalar()).size_bytes;
    extent = uint64_t{std::max(type.stride_bytes, scalar_bytes)} * (type.value.components - 1) + scalar_bytes;
  }
  for (const ir::Member& member : type.members) {
    extent = std::max(extent, uint64_t{member.attributes.get(Attribute::offset)} + measure(*member.type, known));
  }
  return found->second = saturate(extent);
}

void write_scalars(const ir::DataType& type, std::span<const uint64_t>& scalars, std::byte* destination) {
  if (type.scalar_count == 0) return;
  for (const ir::Member& member : type.members) {
    write_scalars(*member.type, scalars, destination + member.attributes.get(Attribute::offset));
  }
  for (uint32_t index = 0; index < type.length && !scalars.empty(); ++index) {
    write_scalars(*type.element, scalars, destination + size_t{index} * type.stride_bytes);
  }
  if (type.value == ir::kVoid) return;
  const uint32_t scalar_bytes = type.value.is_bool() ? sizeof(uint32_t) : type.value.scalar_bytes();
  for (unsigned component = 0; component < type.value.components && !scalars.empty(); ++component) {
    for (uint32_t byte = 0; byte < scalar_bytes; ++byte) *destination++ = std::byte(scalars.front() >> byte * 8);
    scalars = scalars.subspan(1);
  }
}

uint32_t used_bytes(const ir::Shader& shader, Storage storage) {
  if (storage == Storage::constant) return shader.constant_data.size();
  if (storage == Storage::task_payload) return shader.info.task_payload_bytes;
  return storage == Storage::shared ? shader.info.shared_bytes : shader.info.scratch_bytes;
}

void grow(ir::Shader& shader, Storage storage, uint64_t end) {
  const uint32_t limit = storage == Storage::constant ? kMaxConstantBytes
                         : storage == Storage::shared ? kMaxSharedBytes
                                                      : kMaxScratchBytes;
  if (end > limit) fail("the shader's {} variables take more than {} bytes", ir::name_of(storage), limit);
  const uint32_t bytes = std::max<uint32_t>(used_bytes(shader, storage), align_up(end, sizeof(uint32_t)));
  if (storage == Storage::constant) {
    shader.constant_data.resize(bytes);
  } else if (storage == Storage::task_payload) {
    shader.info.task_payload_bytes = bytes;
  } else {
    (storage == Storage::shared ? shader.info.shared_bytes : shader.info.scratch_bytes) = bytes;
  }
}

void place(ir::Shader& shader, ir::Variable& variable, const LaidOut& layout) {
  const uint32_t offset = align_up(used_bytes(shader, variable.storage), layout.alignment_bytes);
  variable.attributes.set(Attribute::offset, offset);
  grow(shader, variable.storage, uint64_t{offset} + layout.size_bytes);
  if (variable.storage != Storage::constant || !variable.initializer) return;
  std::span<const uint64_t> scalars = *variable.initializer;
  write_scalars(*layout.type, scalars, shader.constant_data.data() + offset);
}

bool lay_out(ir::Shader& shader, Storage storage, ValueLayout layout_of) {
  const uint32_t used_before = used_bytes(shader, storage);
  bool has_work = false;
  std::map<const ir::DataType*, uint32_t> extents;
  for (const ir::Variable* variable : shader.variables) {
    if (variable->storage != storage) continue;
    if (variable->attributes.has(Attribute::offset)) {
      const uint64_t offset = variable->attributes.get(Attribute::offset);
      grow(shader, storage, offset + measure(*variable->type, extents));
    } else {
      has_work = true;
    }
  }
  if (!has_work) return used_bytes(shader, storage) != used_before;
  if (!extents.empty()) fail("some {} variables have a layout of their own, and others none", ir::name_of(storage));

  Layouts layouts(shader.types(), storage, layout_of);
  for (ir::Variable* variable : shader.variables) {
    const LaidOut& layout = layouts.of(variable->type, variable->storage);
    variable->type = layout.type;
    if (variable->storage == storage) place(shader, *variable, layout);
  }
  retype_references(shader, [&](const ir::Value& ref) { return layouts.of_reference(ref.type()); });
  ir::for_each_instruction(shader, [&](ir::Instruction& step) {
    if (step.op() != ir::Op::deref_offset || step.type().storage != storage) return;
    step.attributes.set(Attribute::offset, layouts.of(step.type().pointee, storage).stride_bytes());
  });
  return true;
}

}  // namespace

SizeAndAlignment scalar_layout(ir::Type type) {
  constexpr uint32_t kWordBytes = 4;
  // The largest of the address formats.
  if (type.is_ref()) return {4 * kWordBytes, 2 * kWordBytes};
  const uint32_t scalar_bytes = type.is_bool() ? kWordBytes : type.scalar_bytes();
  return {scalar_bytes * type.components, scalar_bytes};
}

uint32_t extent_bytes(const ir::DataType& type) {
  std::map<const ir::DataType*, uint32_t> known;
  return measure(type, known);
}

bool lower_vars_to_explicit_types(ir::Shader& shader, StorageSet storages, ValueLayout layout_of) {
  bool progress = false;
  for (const Storage storage : {Storage::shared, Storage::task_payload, Storage::function, Storage::constant}) {
    if (storages.has(storage)) progress |= lay_out(shader, storage, layout_of);
  }
  return progress;
}

}  // namespace tachylite::passes
