// Finding a variable's descriptors through the pipeline layout.
#pragma once

#include "compiler/ir/builder.h"
#include "hw/abi/resources.h"

namespace tachylite::passes {

/// A layout for a shader that is compiled outside a pipeline. It depends on nothing but each variable's own set and
/// binding, so it is the same whichever variables are left.
abi::ResourceLayout make_up_layout(const ir::Shader& shader);

struct BoundDescriptor {
  uint32_t set = 0;
  const abi::BindingLayout* binding = nullptr;
  /// Within the binding, and clamped to it.
  ir::Value* index = nullptr;
  /// The last index that the set holds, if the binding has a variable count; else null.
  ir::Value* variable_last = nullptr;
};

/// For a reference to one buffer, image or sampler. Throws an Error unless the layout has a binding that fits it.
BoundDescriptor find_descriptor(ir::Builder& b, const ir::Value& ref, const abi::ResourceLayout& layout);

/// Where the set's descriptors lie.
ir::Value* set_address(ir::Builder& b, uint32_t set);

}  // namespace tachylite::passes
