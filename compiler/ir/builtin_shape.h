#pragma once

#include "compiler/ir/shader_info.h"
#include "compiler/ir/type.h"

namespace tachylite::ir {

struct BuiltinShape {
  /// Of the built-in, or of its elements.
  Type type;
  /// 0 if it is not an array.
  uint32_t max_length = 0;
};

BuiltinShape shape_of(Builtin builtin);

}  // namespace tachylite::ir
