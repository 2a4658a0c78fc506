// Reading OpenCL kernels: modules of the Kernel model. See opencl/README.md.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tachylite::ir {
class Shader;
}

namespace tachylite::spirv {

/// A `buffer` is a pointer to global or constant memory, and `local` one to the workgroup's.
enum class ArgumentKind : uint8_t { value, buffer, local };

struct KernelParameter {
  ArgumentKind kind = ArgumentKind::value;
  /// Both are of a value; see hw/abi/opencl.h.
  uint32_t size_bytes = 0;
  uint32_t offset_bytes = 0;
};

struct KernelSignature {
  std::vector<KernelParameter> parameters;
  std::optional<std::array<uint32_t, 3>> required_local_size;
};

/// What OpenCL leaves to a launch, and our code is made for.
struct KernelShape {
  std::array<uint32_t, 3> local_size = {1, 1, 1};
  /// For each parameter that points to local memory, in order.
  std::vector<uint32_t> local_bytes;
};

using ShapeChooser = std::function<KernelShape(const KernelSignature&)>;

/// Throws as `compiler::check_module` does.
std::vector<std::string> list_kernels(std::span<const uint32_t> words);

/// As `read` does, it gives a compute shader, which is marked `opencl`.
std::unique_ptr<ir::Shader> read_kernel(std::span<const uint32_t> words, const std::string& name,
                                        const ShapeChooser& choose_shape);

}  // namespace tachylite::spirv
