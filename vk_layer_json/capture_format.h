// What the capture layer's files say of themselves; docs/inspecting.md gives their fields.
#pragma once

namespace tachylite::capture {

inline constexpr const char* kFormat = "tachylite-pipeline";
inline constexpr int kVersion = 1;

}  // namespace tachylite::capture
