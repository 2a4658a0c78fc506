// Where the parts of an input or output lie.
#pragma once

#include "compiler/ir/shader_info.h"
#include "compiler/ir/type.h"

namespace tachylite::passes {

/// The locations that a type takes; it saturates just above ir::kMaxLocations.
uint32_t location_count(const ir::DataType& type);

/// A member's decorations, given its structure's: it inherits those that it lacks, and without a location of its own
/// follows the member before it.
ir::Attributes member_decorations(const ir::DataType& structure, const ir::Attributes& decorations, uint32_t member);

/// Of a record; see ir::kRecordWords.
struct WordRange {
  uint32_t first = 0;
  uint32_t count = 0;
};

/// Empty for a built-in that no stage hands to another.
constexpr WordRange builtin_words(ir::Builtin builtin) {
  constexpr uint32_t kFirst = ir::kMaxLocations * 4;
  switch (builtin) {
    case ir::Builtin::position: return {kFirst, 4};
    case ir::Builtin::point_size: return {kFirst + 4, 1};
    case ir::Builtin::layer: return {kFirst + 5, 1};
    case ir::Builtin::viewport_index: return {kFirst + 6, 1};
    case ir::Builtin::primitive_id: return {kFirst + 7, 1};
    case ir::Builtin::clip_distance: return {kFirst + 8, 8};
    case ir::Builtin::cull_distance: return {kFirst + 16, 8};
    case ir::Builtin::tess_level_outer: return {kFirst + 24, 4};
    case ir::Builtin::tess_level_inner: return {kFirst + 28, 2};
    case ir::Builtin::point_indices: return {kFirst + 32, 1};
    case ir::Builtin::line_indices: return {kFirst + 32, 2};
    case ir::Builtin::triangle_indices: return {kFirst + 32, 3};
    case ir::Builtin::cull_primitive: return {kFirst + 35, 1};
    default: return {};
  }
}

/// A word that no built-in has. It is not zero in the last vertex of a geometry shader's strip.
inline constexpr uint32_t kEndsStripWord = ir::kMaxLocations * 4 + 30;

/// The word that a location and a component name.
inline uint32_t first_word(const ir::Attributes& attributes) {
  return attributes.get(ir::Attribute::location) * 4 + attributes.get(ir::Attribute::component);
}

}  // namespace tachylite::passes
