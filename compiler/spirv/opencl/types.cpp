// The types that differ among kernels, and the layout that OpenCL C gives all of them.
#include "compiler/spirv/types.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "base/error.h"

namespace tachylite::spirv {
namespace {

using ir::Storage;
using Kind = Type::Kind;

constexpr uint32_t kMaxVectorLength = 16;
constexpr uint64_t kSizeless = uint64_t{1} << 32;

}  // namespace

bool Types::make_kernel_type(Type& type, const Instruction& instruction) {
  switch (instruction.opcode) {
    case spv::OpTypeVector: {
      const Type& component = (*this)[instruction[0]];
      const uint32_t length = instruction[1];
      if (component.kind != Kind::value) fail("its components are not scalars");
      if (length < 2 || length > kMaxVectorLength) fail("a vector cannot have {} components", length);
      make_array(type, Kind::array, component, length);
      type.is_vector = true;
      break;
    }
    case spv::OpTypePointer:
      type.storage_class = instruction[0];
      type.element = &(*this)[instruction[1]];
      make_leaf(type, Kind::pointer, ir::kU64);
      break;
    // A copy is done at once, so its event says nothing.
    case spv::OpTypeEvent: make_leaf(type, Kind::value, ir::kU64); break;
    case spv::OpTypeOpaque: break;
    // Only the kernels that use one of these are refused, not their whole module.
    case spv::OpTypeImage:
    case spv::OpTypeSampler:
    case spv::OpTypeSampledImage:
    case spv::OpTypeDeviceEvent:
    case spv::OpTypeReserveId:
    case spv::OpTypeQueue:
    case spv::OpTypePipe:
    case spv::OpTypePipeStorage: make_opaque(type, Kind::image, ir::DataType::Form::image); break;
    case spv::OpTypeMatrix:
    case spv::OpTypeRayQueryKHR: fail("a kernel cannot have it");
    default: return false;
  }
  return true;
}

void Types::give_layout(Type& type) const {
  type.has_address |= type.kind == Kind::pointer;
  if (type.kind == Kind::array) {
    // A vector of three takes the room of four.
    type.size_bytes = type.element->size_bytes * (type.is_vector ? std::bit_ceil(type.length) : type.length);
    type.align_bytes = type.is_vector ? type.size_bytes : type.element->align_bytes;
  } else if (type.kind == Kind::structure) {
    const bool is_packed = module_.decorations(type.id).has(spv::DecorationCPacked);
    for (const Type* member : type.members) {
      const uint32_t align_bytes = is_packed ? 1 : member->align_bytes;
      type.member_offsets.push_back(align_up(type.size_bytes, align_bytes));
      type.size_bytes = type.member_offsets.back() + member->size_bytes;
      type.align_bytes = std::max(type.align_bytes, align_bytes);
    }
    type.size_bytes = align_up(type.size_bytes, type.align_bytes);
  } else {
    type.size_bytes = type.align_bytes = std::max(type.leaf.bytes(), 1U);
  }
  type.size_bytes = std::min(type.size_bytes, kSizeless);
}

Storage Types::kernel_storage(uint32_t storage_class) {
  switch (storage_class) {
    case spv::StorageClassInput:
    case spv::StorageClassFunction: return Storage::function;
    case spv::StorageClassWorkgroup: return Storage::shared;
    case spv::StorageClassCrossWorkgroup: return Storage::physical;
    case spv::StorageClassUniformConstant: return Storage::constant;
    default: return Storage::generic;
  }
}

}  // namespace tachylite::spirv
