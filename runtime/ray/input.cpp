#include "runtime/ray/input.h"

#include <bit>
#include <cmath>

#include "base/error.h"

namespace tachylite::runtime::ray {
namespace {

using Matrix = std::array<float, 12>;

constexpr Matrix kIdentity = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};

float half_to_float(uint32_t bits) {
  const uint32_t magnitude = (bits & 0x7fff) << 13;
  // Scaling moves the exponent's bias, and is exact for denormals too.
  const float value = (bits & 0x7c00) == 0x7c00 ? std::bit_cast<float>(magnitude | 0x7f800000)
                                                : std::bit_cast<float>(magnitude) * 0x1p112F;
  return (bits & 0x8000) != 0 ? -value : value;
}

float decode(uint32_t word, abi::Channel channel, abi::Numeric numeric) {
  const uint64_t bits = word >> channel.offset_bits % 32 & low_bits(channel.bits);
  if (numeric == abi::Numeric::sfloat) return channel.bits == 32 ? std::bit_cast<float>(word) : half_to_float(bits);
  if (numeric == abi::Numeric::unorm) return static_cast<float>(bits) / static_cast<float>(low_bits(channel.bits));
  const auto value = static_cast<float>(sign_extend(bits, channel.bits));
  return std::max(value / static_cast<float>(low_bits(channel.bits - 1)), -1.0F);
}

Float4 column(const Matrix& matrix, size_t index) {
  return Float4{matrix[index], matrix[4 + index], matrix[8 + index], 0};
}

/// A matrix with no inverse gives one that is not finite, and no ray enters its instance.
Matrix invert(const Matrix& matrix) {
  const auto at = [&](size_t row, size_t column) { return double{matrix[row % 3 * 4 + column % 3]}; };
  const auto cofactor = [&](size_t row, size_t column) {
    return at(row + 1, column + 1) * at(row + 2, column + 2) - at(row + 1, column + 2) * at(row + 2, column + 1);
  };
  const double scale = 1 / (at(0, 0) * cofactor(0, 0) + at(0, 1) * cofactor(0, 1) + at(0, 2) * cofactor(0, 2));
  Matrix inverse;
  for (size_t row = 0; row < 3; ++row) {
    double translation = 0;
    for (size_t axis = 0; axis < 3; ++axis) {
      const double element = cofactor(axis, row) * scale + 0.0;
      inverse[row * 4 + axis] = static_cast<float>(element);
      translation -= element * matrix[axis * 4 + 3];
    }
    inverse[row * 4 + 3] = static_cast<float>(translation);
  }
  return inverse;
}

}  // namespace

Input::Input(const Geometry& geometry, uint32_t index, abi::BvhKind kind, const AddressSpace& space)
    : space_(space),
      id_(abi::kLeafIdTag | (geometry.opaque ? abi::kLeafOpaque : 0) | index),
      count_(geometry.range.primitiveCount),
      stride_bytes_(geometry.stride_bytes),
      holds_addresses_(geometry.holds_addresses) {
  if (count_ == 0) return;
  const VkAccelerationStructureBuildRangeInfoKHR& range = geometry.range;
  if (stride_bytes_ > UINT32_MAX) fail("geometry {} has a stride of {} bytes", index, stride_bytes_);
  if (kind != abi::BvhKind::triangles) {
    const bool boxes = kind == abi::BvhKind::boxes;
    if (!boxes) stride_bytes_ = holds_addresses_ ? sizeof(uint64_t) : sizeof(VkAccelerationStructureInstanceKHR);
    const uint64_t last_bytes = boxes ? sizeof(VkAabbPositionsKHR) : stride_bytes_;
    space.check(geometry.data, range.primitiveOffset + (count_ - 1) * stride_bytes_ + last_bytes,
                boxes ? "boxes" : "instances");
    data_ = pointer_to<const std::byte>(geometry.data + range.primitiveOffset);
    return;
  }

  format_ = &abi::format_of(geometry.vertex_format);
  if ((abi::buffer_features(format_->vk) & VK_FORMAT_FEATURE_2_ACCELERATION_STRUCTURE_VERTEX_BUFFER_BIT_KHR) == 0) {
    fail("an acceleration structure cannot have vertices of VkFormat {}", static_cast<int>(geometry.vertex_format));
  }
  uint64_t offset_bytes = range.firstVertex * stride_bytes_;
  if (geometry.index_type == VK_INDEX_TYPE_NONE_KHR) {
    offset_bytes += range.primitiveOffset;
  } else {
    index_bytes_ = geometry.index_type == VK_INDEX_TYPE_UINT16 ? 2 : 4;
    space.check(geometry.indices, range.primitiveOffset + uint64_t{count_} * 3 * index_bytes_, "indices");
    indices_ = pointer_to<const std::byte>(geometry.indices + range.primitiveOffset);
  }
  // Applications often get maxVertex wrong, and GPUs forgive that, so only memory limits an index.
  space.check(geometry.data, offset_bytes + format_->block_bytes, "vertices");
  const uint64_t room_bytes = space.room_bytes(geometry.data) - offset_bytes - format_->block_bytes;
  vertex_limit_ = stride_bytes_ == 0 ? UINT64_MAX : room_bytes / stride_bytes_ + 1;
  data_ = pointer_to<const std::byte>(geometry.data + offset_bytes);

  if (geometry.transform != 0) {
    space.check(geometry.transform, range.transformOffset + sizeof transform_, "transform");
    std::memcpy(&transform_, pointer_to<const void>(geometry.transform + range.transformOffset), sizeof transform_);
    has_transform_ = transform_ != kIdentity;
  }
  is_plain_ = !has_transform_ && format_->channels[2].bits == 32;
}

Float4 Input::convert(uint64_t vertex) const {
  const std::byte* const bytes = data_ + vertex * stride_bytes_;
  Float4 point{};
  if (format_->channels[2].bits == 32) {
    point = load_xyz(bytes);
  } else {
    std::array<uint32_t, 4> words{};
    std::memcpy(words.data(), bytes, format_->block_bytes);
    for (size_t axis = 0; axis < 3; ++axis) {
      const abi::Channel channel = format_->channels[axis];
      if (channel.bits != 0) point[axis] = decode(words[channel.offset_bits / 32], channel, format_->numeric);
    }
  }
  if (!has_transform_) return point;
  return column(transform_, 0) * point[0] + column(transform_, 1) * point[1] + column(transform_, 2) * point[2] +
         column(transform_, 3);
}

void Input::fail_vertex(uint64_t vertex) const {
  fail("vertex {} of geometry {} of an acceleration structure lies outside device memory", vertex,
       id_ & abi::kLeafGeometryMask);
}

Box Input::box(uint32_t primitive) const {
  const std::byte* const bytes = data_ + primitive * stride_bytes_;
  const Float4 lower = load_xyz(bytes);
  const Float4 upper = load_xyz(bytes + 12);
  return has_nan(lower, upper) ? Box::empty() : Box{lower, max(lower, upper)};
}

abi::InstanceRecord Input::instance(uint32_t primitive) const {
  const void* from = data_ + primitive * stride_bytes_;
  VkAccelerationStructureInstanceKHR instance;
  if (holds_addresses_) {
    uint64_t address = 0;
    std::memcpy(&address, from, sizeof address);
    space_.check(address, sizeof instance, "instances");
    from = pointer_to<const void>(address);
  }
  std::memcpy(&instance, from, sizeof instance);
  if (instance.accelerationStructureReference == 0) return {};

  const auto transform = std::bit_cast<Matrix>(instance.transform);
  return {.world_to_object = invert(transform),
          .structure = space_.resolve(instance.accelerationStructureReference),
          .mask = instance.mask,
          .flags = instance.flags,
          .object_to_world = transform,
          .index = primitive,
          .custom_index = instance.instanceCustomIndex,
          .binding_table_offset = instance.instanceShaderBindingTableRecordOffset,
          .reserved = transform == kIdentity ? abi::kInstanceIsUnmoved : 0};
}

Box bounds_of(const abi::InstanceRecord& instance, const AddressSpace& space) {
  if (instance.structure == 0) return Box::empty();
  const abi::BvhHeader& header = header_at(instance.structure, space.device_memory);
  const auto& root = *pointer_to<const abi::BvhNode>(instance.structure + header.nodes_offset_bytes);
  const Matrix& matrix = instance.object_to_world;
  const Float4 origin = column(matrix, 3);

  // The root's children fit a turned structure more tightly than their union would.
  Box all = Box::empty();
  Float4 magnitude = abs(origin);
  for (size_t child = 0; child < abi::kBvhWidth; ++child) {
    if (root.bounds[0][child] > root.bounds[1][child]) continue;
    Box box = {origin, origin};
    for (size_t axis = 0; axis < 3; ++axis) {
      const Float4 a = clamp(column(matrix, axis) * std::max(root.bounds[2 * axis][child], -FLT_MAX), FLT_MAX / 8);
      const Float4 b = clamp(column(matrix, axis) * std::min(root.bounds[2 * axis + 1][child], FLT_MAX), FLT_MAX / 8);
      box = {box.lower + min(a, b), box.upper + max(a, b)};
      magnitude = max(magnitude, max(abs(a), abs(b)));
    }
    all.add(box);
  }
  // An instance of nothing is a point, since an update may give it something.
  if (all.is_empty()) return {clamp(origin, FLT_MAX), clamp(origin, FLT_MAX)};
  const Float4 pad = largest_of_xyz(magnitude) * 0x1p-20F;
  return {all.lower - pad, all.upper + pad};
}

}  // namespace tachylite::runtime::ray
