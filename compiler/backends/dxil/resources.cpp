#include "compiler/backends/dxil/resources.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "compiler/ir/image_access.h"

namespace tachylite::dxil {
namespace {

using ir::Attribute;
using ir::Resource;
using Kind = ResourceKind;

constexpr uint32_t kPushConstantSpace = 30;
constexpr uint32_t kRuntimeDataSpace = 31;
/// Between the spaces that a set's overlapping ranges are spread over.
constexpr uint32_t kSpaceStep = 100;

/// By ResourceKind, from 1.
constexpr std::string_view kTypeNames[] = {
    "Texture1D",         "Texture2D",        "Texture2DMS",      "Texture3D",        "TextureCube",
    "Texture1DArray",    "Texture2DArray",   "Texture2DMSArray", "TextureCubeArray", "Buffer",
    "ByteAddressBuffer", "StructuredBuffer", "ConstantBuffer",   "SamplerState"};

Kind image_kind(const ir::Attributes& image) {
  const bool is_array = image.has(Attribute::arrayed);
  switch (image.get<ir::Dimension>(Attribute::dimension)) {
    case ir::Dimension::d1: return is_array ? Kind::texture_1d_array : Kind::texture_1d;
    case ir::Dimension::d3: return Kind::texture_3d;
    case ir::Dimension::cube: return is_array ? Kind::texture_cube_array : Kind::texture_cube;
    case ir::Dimension::buffer: return Kind::typed_buffer;
    default:
      if (image.has(Attribute::multisampled)) return is_array ? Kind::texture_2d_ms_array : Kind::texture_2d_ms;
      return is_array ? Kind::texture_2d_array : Kind::texture_2d;
  }
}

RangeKey key_of(const ir::Attributes& handle, const ir::Instruction& user) {
  // By ir::Numeric.
  constexpr ComponentType kComponents[] = {ComponentType::f32, ComponentType::u32, ComponentType::i32,
                                           ComponentType::unorm, ComponentType::snorm};
  RangeKey key{.resource = handle.get<Resource>(Attribute::resource),
               .kind = Kind::constant_buffer,
               .set = handle.get(Attribute::set),
               .binding = handle.get(Attribute::binding),
               .count = handle.get(Attribute::extent)};
  switch (key.resource) {
    case Resource::sampled_image:
    case Resource::storage_image:
      key.kind = image_kind(user.attributes);
      key.component = kComponents[handle.get(Attribute::numeric)];
      key.channels = handle.has(Attribute::channels) ? handle.get(Attribute::channels) : ir::kMaxComponents;
      break;
    case Resource::sampler:
      key.kind = Kind::sampler;
      key.compares = ir::image_access(user).compare != nullptr;
      break;
    case Resource::storage_buffer: key.kind = Kind::raw_buffer; break;
    case Resource::push_constants: key.set = kPushConstantSpace; break;
    case Resource::runtime_data: key.set = kRuntimeDataSpace; break;
    case Resource::uniform_buffer: break;
  }
  return key;
}

bool overlap(const Range& a, const Range& b) {
  return a.resource_class() == b.resource_class() && a.space == b.space && a.binding <= b.last_register() &&
         b.binding <= a.last_register();
}

}  // namespace

ResourceClass Range::resource_class() const {
  switch (resource) {
    case Resource::sampled_image: return ResourceClass::srv;
    case Resource::storage_image:
    case Resource::storage_buffer: return ResourceClass::uav;
    case Resource::sampler: return ResourceClass::sampler;
    default: return ResourceClass::cbv;
  }
}

uint32_t Range::last_register() const {
  return count == 0 ? UINT32_MAX : std::min<uint64_t>(uint64_t{binding} + count - 1, UINT32_MAX);
}

std::string Range::type_name() const {
  if (compares) return "SamplerComparisonState";
  const std::string_view name = kTypeNames[static_cast<size_t>(kind) - 1];
  return fmt::format("{}{}", resource_class() == ResourceClass::uav ? "RW" : "", name);
}

std::string Range::description() const {
  constexpr std::string_view kLetters = "tubs";
  const std::string source = resource == Resource::push_constants ? "push constants"
                             : resource == Resource::runtime_data ? "run-time data"
                                                                  : fmt::format("set {} binding {}", set, binding);
  const std::string length = count == 1 ? "" : count == 0 ? "[]" : fmt::format("[{}]", count);
  return fmt::format("{}: {}{} at {}{}, space{}", source, type_name(), length,
                     kLetters[static_cast<size_t>(resource_class())], binding, space);
}

Range& Resources::find(const ir::Instruction& handle, const ir::Instruction& user) {
  const RangeKey key = key_of(handle.attributes, user);
  auto range = std::ranges::find_if(ranges_, [&](const RangeKey& other) { return other == key; });
  if (range == ranges_.end()) {
    Range added{key};
    added.id = std::ranges::count(ranges_, added.resource_class(), &Range::resource_class);
    range = ranges_.insert(range, added);
  }
  range->size_bytes = std::max(range->size_bytes, handle.attributes.get(Attribute::size));
  range->is_coherent |= user.attributes.has(Attribute::coherent);
  return *range;
}

void Resources::assign_spaces() {
  std::vector<Range*> order;
  order.reserve(ranges_.size());
  for (Range& range : ranges_) order.push_back(&range);
  std::ranges::sort(order, {}, [](const Range* range) {
    return std::tuple(range->resource < Resource::push_constants, range->count != 1, range->binding, !range->compares,
                      range->kind, range->component, range->id);
  });
  for (auto next = order.begin(); next != order.end(); ++next) {
    Range& range = **next;
    range.space = range.set;
    while (std::any_of(order.begin(), next, [&](const Range* placed) { return overlap(*placed, range); })) {
      range.space += kSpaceStep;
    }
  }
}

}  // namespace tachylite::dxil
