#pragma once

#include "compiler/ir/builder.h"
#include "compiler/ir/image_access.h"
#include "hw/abi/image_descriptor.h"

namespace tachylite::library {

/// An image instruction, less its operands.
struct ImageOperation {
  ir::Op op = ir::Op::image_sample;
  ir::Dimension dimension = ir::Dimension::d2;
  bool arrayed = false;
  /// A gather's component, or an atomic's ir::Atomic.
  uint8_t variant = 0;
};

/// Builds an operation for descriptors that have these keys, and gives four 32-bit scalars, of which the operation's
/// result is the first few. What takes derivatives must be given its gradients. `memory` is for a storage access.
ir::Values build_image_operation(ir::Builder& b, const ImageOperation& operation, const ir::ImageAccess& access,
                                 abi::ImageKey image, abi::SamplerKey sampler, const ir::Attributes& memory = {});

}  // namespace tachylite::library
