// What a shader can ask of the instance that a ray has met.
#pragma once

#include "compiler/ir/builder.h"

namespace tachylite::library {

/// Loads a value from this offset in an abi::InstanceRecord.
using InstanceLoader = std::function<ir::Value*(ir::Type type, uint32_t offset_bytes)>;

/// The four f32x3 columns of the matrix at this offset.
ir::Values instance_matrix(ir::Builder& b, const InstanceLoader& load, uint32_t offset_bytes);
ir::Value* point_in_object_space(ir::Builder& b, const InstanceLoader& load, ir::Value* point);
ir::Value* direction_in_object_space(ir::Builder& b, const InstanceLoader& load, ir::Value* direction);

}  // namespace tachylite::library
