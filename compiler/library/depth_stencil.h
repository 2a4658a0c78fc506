#pragma once

#include <vector>

#include "compiler/library/fragment.h"

namespace tachylite::library {

/// The depth bounds, stencil and depth tests, in two steps: their outcome can be known before the shader runs even
/// where their writes must wait for it.
class DepthStencil {
 public:
  /// Reads the attachments and compares. `depth` and `stencil_reference` are the shader's own, or null.
  DepthStencil(ir::Builder& b, const Fragment& fragment, const DepthStencilTests& tests, ir::Value* depth,
               ir::Value* stencil_reference);

  Coverage passing(ir::Builder& b, const Coverage& coverage) const;
  /// Updates the attachments, for the samples that came to be tested.
  void write(ir::Builder& b, const Coverage& coverage) const;

 private:
  struct Sample {
    ir::Value* in_bounds;
    ir::Value* stencil_passes;
    ir::Value* depth_passes;
    ir::Value* old_depth = nullptr;
    ir::Value* new_depth = nullptr;
    ir::Value* old_stencil = nullptr;
  };

  void test_depth(ir::Builder& b, uint32_t index, ir::Value* depth);
  void test_stencil(ir::Builder& b, uint32_t index);
  void write_stencil(ir::Builder& b, uint32_t index, ir::Value* tested) const;
  /// A field of the abi::StencilValues for the side that is seen.
  ir::Value* stencil_value(ir::Builder& b, size_t offset_bytes) const;
  ir::Value* for_visible_face(ir::Builder& b, const std::function<ir::Value*(const StencilFace&)>& build) const;

  const Fragment& fragment_;
  const DepthStencilTests& tests_;
  ir::Value* back_facing_ = nullptr;
  ir::Value* reference_ = nullptr;
  std::vector<Sample> samples_;
};

}  // namespace tachylite::library
