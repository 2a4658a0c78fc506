#pragma once

#include "base/error.h"

namespace tachylite {

/// A callback for nlohmann's `parse`. Copying or printing a value recurses once for each level, so a depth that none of
/// our formats has is refused.
inline constexpr auto kRefuseDeepNesting = [](int depth, auto /*event*/, auto& /*value*/) {
  constexpr int kMaxDepth = 32;
  if (depth > kMaxDepth) fail("it is nested too deeply");
  return true;
};

}  // namespace tachylite
