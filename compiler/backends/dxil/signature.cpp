#include "compiler/backends/dxil/signature.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::dxil {
namespace {

using Direction = Signature::Direction;
using ir::Attribute;
using ir::Builtin;
using ir::Op;
using ir::Sampling;
using ir::Stage;
using Mode = InterpolationMode;

constexpr uint32_t kRows = 32;
constexpr uint32_t kColumns = 4;
constexpr uint32_t kRenderTargets = 8;

// Locations take rows from the first, and the system values that pass between stages from the last.
constexpr uint32_t kPositionRow = 31;
constexpr uint32_t kFirstDistanceRow = 29;
constexpr uint32_t kDistanceCount = 8;
constexpr uint32_t kLayerRow = 28;
/// For what the hardware makes up: any row that is left.
constexpr uint32_t kFreeRow = kRows;

constexpr Semantic kLocation = {"TEXCOORD", 0, 0};
constexpr Semantic kTarget = {"SV_Target", 16, 64};

struct SystemValue {
  Builtin builtin;
  Stage stage;
  Direction direction;
  Semantic semantic;
  std::optional<uint32_t> row;
  uint32_t first_column = 0;
};

constexpr Semantic kPosition = {"SV_Position", 3, 1};
constexpr Semantic kLayer = {"SV_RenderTargetArrayIndex", 4, 4};
constexpr Semantic kViewport = {"SV_ViewportArrayIndex", 5, 5};
constexpr Semantic kClipDistance = {"SV_ClipDistance", 6, 2};
constexpr Semantic kCullDistance = {"SV_CullDistance", 7, 3};

constexpr SystemValue kSystemValues[] = {
    {Builtin::vertex_index_zero_based, Stage::vertex, Direction::input, {"SV_VertexID", 1, 6}, kFreeRow},
    {Builtin::instance_index, Stage::vertex, Direction::input, {"SV_InstanceID", 2, 8}, kFreeRow},
    {Builtin::position, Stage::vertex, Direction::output, kPosition, kPositionRow},
    {Builtin::layer, Stage::vertex, Direction::output, kLayer, kLayerRow},
    {Builtin::viewport_index, Stage::vertex, Direction::output, kViewport, kLayerRow, 1},
    {Builtin::clip_distance, Stage::vertex, Direction::output, kClipDistance, kFirstDistanceRow},
    {Builtin::cull_distance, Stage::vertex, Direction::output, kCullDistance, kFirstDistanceRow},
    {Builtin::frag_coord, Stage::fragment, Direction::input, kPosition, kPositionRow},
    {Builtin::layer, Stage::fragment, Direction::input, kLayer, kLayerRow},
    {Builtin::viewport_index, Stage::fragment, Direction::input, kViewport, kLayerRow, 1},
    {Builtin::clip_distance, Stage::fragment, Direction::input, kClipDistance, kFirstDistanceRow},
    {Builtin::cull_distance, Stage::fragment, Direction::input, kCullDistance, kFirstDistanceRow},
    {Builtin::primitive_id, Stage::fragment, Direction::input, {"SV_PrimitiveID", 10, 7}, kFreeRow},
    {Builtin::front_facing, Stage::fragment, Direction::input, {"SV_IsFrontFace", 13, 9}, kFreeRow},
    {Builtin::sample_id, Stage::fragment, Direction::input, {"SV_SampleIndex", 12, 10}, std::nullopt},
    {Builtin::sample_mask, Stage::fragment, Direction::output, {"SV_Coverage", 14, 66}, std::nullopt},
    {Builtin::frag_depth, Stage::fragment, Direction::output, {"SV_Depth", 17, 65}, std::nullopt},
    {Builtin::frag_stencil_ref, Stage::fragment, Direction::output, {"SV_StencilRef", 20, 69}, std::nullopt},
};

/// The index is into the one array of both kinds. Each kind has an element in each row that it touches.
uint32_t place_distance(Element& element, uint32_t index, const ir::ShaderInfo& info) {
  const bool is_cull = element.builtin == Builtin::cull_distance;
  const uint32_t first = is_cull ? info.clip_distance_count : 0;
  const uint32_t end = first + (is_cull ? info.cull_distance_count : info.clip_distance_count);
  if (end > kDistanceCount || index >= end) {
    fail("DXIL has {} clip and cull distances in all, and each that is used must be declared", kDistanceCount);
  }
  const uint32_t row = index / kColumns;
  const uint32_t start = std::max(first, row * kColumns);
  element.row = kFirstDistanceRow + row;
  element.semantic_index = row - first / kColumns;
  element.first_column = start % kColumns;
  element.columns = std::min(end, (row + 1) * kColumns) - start;
  return index - start;
}

Mode mode_of(Sampling sampling, bool has_perspective) {
  if (sampling == Sampling::sample) return has_perspective ? Mode::sample : Mode::noperspective_sample;
  if (sampling == Sampling::centroid) return has_perspective ? Mode::centroid : Mode::noperspective_centroid;
  return has_perspective ? Mode::linear : Mode::noperspective;
}

/// The declared sampling is the highest of these: the others can be evaluated from it.
int precedence(std::optional<Sampling> sampling) {
  return sampling == Sampling::sample ? 3 : sampling == Sampling::center ? 2 : sampling == Sampling::centroid ? 1 : 0;
}

}  // namespace

std::string Element::description() const {
  std::string name = fmt::format("{}{}", semantic.name, semantic_index);
  if (!row) return name;
  return fmt::format("{} in row {}.{}", name, *row, std::string_view("xyzw").substr(first_column, columns));
}

Signature::Signature(const ir::Shader& shader, Direction direction) : info_(shader.info), direction_(direction) {
  ir::for_each_instruction(shader, [&](const ir::Instruction& access) {
    const bool is_input = access.op() == Op::load_input || access.op() == Op::load_interpolated;
    if (direction == Direction::input ? is_input : access.op() == Op::store_output) add(access);
  });
  // Declaring it is what makes a pixel shader run for each sample.
  if (direction == Direction::input && info_.stage == Stage::fragment && info_.sample_shading) {
    Element& index = elements_.emplace_back(locate({{Attribute::builtin, Builtin::sample_id}}).first);
    index.type = ComponentType::u32;
    index.mode = Mode::constant;
  }
  assign_rows();
}

std::pair<Element, uint32_t> Signature::locate(const ir::Attributes& attributes) const {
  auto builtin = attributes.get<Builtin>(Attribute::builtin);
  if (builtin == Builtin::clip_distance && attributes.get(Attribute::index) >= info_.clip_distance_count) {
    builtin = Builtin::cull_distance;
  }
  const uint32_t component = attributes.get(Attribute::component);
  if (builtin == Builtin::none) {
    const bool is_target = info_.stage == Stage::fragment && direction_ == Direction::output;
    // The second source of dual-source blending is the second target.
    const uint32_t row = attributes.get(Attribute::location) + (is_target ? attributes.get(Attribute::index) : 0);
    if (is_target && row >= kRenderTargets) fail("DXIL has {} render targets, and none at {}", kRenderTargets, row);
    return {{.semantic = is_target ? kTarget : kLocation, .semantic_index = row, .row = row, .columns = component + 1},
            component};
  }
  const SystemValue* known = std::ranges::find_if(kSystemValues, [&](const SystemValue& each) {
    return each.builtin == builtin && each.stage == info_.stage && each.direction == direction_;
  });
  if (known == std::end(kSystemValues)) {
    fail("the built-in {} is not translated to DXIL in a {} shader", ir::name_of(builtin), ir::name_of(info_.stage));
  }
  Element element{.builtin = builtin,
                  .semantic = known->semantic,
                  .row = known->row,
                  .first_column = known->first_column,
                  .columns = known->row == kPositionRow ? kColumns : 1};
  const bool is_distance = known->row == kFirstDistanceRow;
  const uint32_t column = is_distance ? place_distance(element, attributes.get(Attribute::index), info_) : component;
  return {element, column};
}

std::vector<Element>::const_iterator Signature::find_like(const Element& element) const {
  return std::ranges::find_if(elements_, [&](const Element& other) {
    return other.builtin == element.builtin && other.semantic_index == element.semantic_index;
  });
}

void Signature::add(const ir::Instruction& access) {
  const auto [located, column] = locate(access.attributes);
  const size_t index = find_like(located) - elements_.begin();
  if (index == elements_.size()) {
    const ir::Type type = direction_ == Direction::input ? access.type() : access.operand(0)->type();
    const bool is_signed = access.attributes.get<ir::Numeric>(Attribute::numeric) == ir::Numeric::sint;
    elements_.push_back(located);
    elements_.back().type = type.is_float() ? ComponentType::f32 : is_signed ? ComponentType::i32 : ComponentType::u32;
  }
  Element& element = elements_[index];
  element.columns = std::max(element.columns, located.columns);
  element.used_mask |= 1U << column;
  set_interpolation(element, access);
}

void Signature::set_interpolation(Element& element, const ir::Instruction& access) const {
  const bool is_between_stages = (info_.stage == Stage::vertex) == (direction_ == Direction::output);
  if (!is_between_stages) return;
  if (element.type != ComponentType::f32 || access.op() == Op::load_input) {
    element.mode = Mode::constant;
    return;
  }
  const auto sampling = access.attributes.get<Sampling>(Attribute::sampling);
  if (precedence(sampling) > precedence(element.sampling)) element.sampling = sampling;
  const bool has_perspective =
      element.builtin != Builtin::position &&
      access.attributes.get<ir::Interpolation>(Attribute::interpolation) != ir::Interpolation::noperspective;
  element.mode = mode_of(element.sampling.value_or(Sampling::center), has_perspective);
}

void Signature::assign_rows() {
  const auto in_order = [](const Element& element) {
    return std::tuple(element.row.value_or(UINT32_MAX), element.first_column, element.semantic.kind);
  };
  std::ranges::sort(elements_, {}, in_order);
  uint32_t free_row = 0;
  const auto is_taken = [&](uint32_t row) { return std::ranges::count(elements_, row, &Element::row) != 0; };
  for (Element& element : elements_) {
    if (element.builtin == Builtin::none) {
      free_row = element.semantic_index + 1;
      continue;
    }
    if (element.row == kFreeRow) {
      for (uint32_t tried = 0; tried < kRows && is_taken(free_row % kRows); ++tried) ++free_row;
      element.row = free_row % kRows;
    }
    const auto shares_row = [&](const Element& other) {
      return &other != &element && other.row == element.row && other.builtin == Builtin::none;
    };
    if (const auto other = std::ranges::find_if(elements_, shares_row); other != elements_.end()) {
      fail("DXIL has {} rows of inputs or outputs, and {} needs that of location {}", kRows, element.semantic.name,
           other->semantic_index);
    }
  }
  std::ranges::sort(elements_, {}, in_order);
}

Signature::Place Signature::find(const ir::Instruction& access) const {
  const auto [located, column] = locate(access.attributes);
  return {static_cast<uint32_t>(find_like(located) - elements_.begin()), column};
}

bool Signature::has(Builtin builtin) const { return std::ranges::count(elements_, builtin, &Element::builtin) != 0; }

uint32_t Signature::row_count() const {
  uint32_t count = 0;
  for (const Element& element : elements_) count = std::max(count, element.row ? *element.row + 1 : 0);
  return count;
}

}  // namespace tachylite::dxil
