// Where the parts of an input or output lie.
#pragma once

#include "compiler/ir/type.h"

namespace tachylite::passes {

/// The locations that a type takes; it saturates just above ir::kMaxLocations.
uint32_t location_count(const ir::DataType& type);

/// A member's decorations, given its structure's: it inherits those that it lacks, and without a location of its own
/// follows the member before it.
ir::Attributes member_decorations(const ir::DataType& structure, const ir::Attributes& decorations, uint32_t member);

}  // namespace tachylite::passes
