// An OpenCL kernel's own arguments, as those of an HSA kernel.
#pragma once

#include <vector>

#include "compiler/spirv/read_kernel.h"
#include "hw/amd/code_object.h"

namespace tachylite::amd::backend {

/// Makes the kernel read its abi::KernelSet from the argument segment, which it gets in place of the resources.
std::vector<KernelArgument> turn_set_into_arguments(ir::Shader& kernel, const spirv::KernelSignature& signature);

}  // namespace tachylite::amd::backend
