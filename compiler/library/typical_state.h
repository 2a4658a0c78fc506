#pragma once

namespace tachylite::ir {
class Shader;
}

namespace tachylite::library {

/// Lowers a prepared shader's stage and images when there is no draw to take the state from, to show its code: vertex
/// attributes of four 32-bit values, every varying in use, attachments likewise with no tests or blending, and images
/// through the image unit.
void lower_with_typical_state(ir::Shader& shader);

}  // namespace tachylite::library
