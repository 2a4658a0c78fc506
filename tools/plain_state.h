#pragma once

namespace tachylite::ir {
class Shader;
}

namespace tachylite::tools {

/// Lowers a prepared shader's stage and images with the plainest state that suits it, for want of a pipeline: float
/// attributes, RGBA8 attachments, no tests or blending, and images of any kind.
void lower_with_plain_state(ir::Shader& shader);

}  // namespace tachylite::tools
