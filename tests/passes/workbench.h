// Runs a function of a test on the evaluator or on a device, with the same memory and inputs.
#pragma once

#include <map>
#include <string>

#include "compiler/evaluator/evaluate.h"
#include "runtime/device.h"
#include "runtime/heap.h"

namespace tachylite::tests {

/// Set, binding and array element.
using BufferName = std::array<uint32_t, 3>;

/// What to run a function on; the evaluator where there is no tier.
struct Machine {
  std::string name;
  std::optional<Tier> tier;
  uint32_t subgroup_size = runtime::find_target("host").subgroup_size;
};

class Workbench {
 public:
  Workbench(const Machine& machine, const ir::Shader& shader, const abi::ResourceLayout& layout);

  /// Whether a device can run the function.
  static bool fits_device(const ir::Shader& shader, const ir::Function& function);

  /// Each buffer has its place from its first mention on.
  uint64_t address(const BufferName& name);
  std::span<const uint32_t> contents(const BufferName& name);

  /// Starts from what was given.
  std::vector<evaluator::Outcome> run(const ir::Function& function, const std::vector<ir::ConstantBits>& arguments);

  std::map<BufferName, std::vector<uint32_t>> given_buffers;
  std::vector<uint32_t> given_push_constants;
  evaluator::Interface given_inputs;

 private:
  runtime::Heap::Block allocate(uint64_t size_bytes);
  void bind_givens();
  runtime::Kernel& kernel_for(const ir::Function& function);
  std::vector<evaluator::Outcome> run_on_device(const ir::Function& function,
                                                const std::vector<ir::ConstantBits>& arguments,
                                                abi::KernelArguments call);

  const ir::Shader& shader_;
  const abi::ResourceLayout& layout_;
  Machine machine_;
  runtime::Device device_;
  abi::ShaderResources resources_;
  abi::DispatchParameters parameters_{{1, 1, 1}};
  std::vector<runtime::Heap::Block> sets_;
  std::map<BufferName, runtime::Heap::Block> buffers_;
  std::map<const ir::Function*, std::unique_ptr<runtime::Kernel>> kernels_;
};

}  // namespace tachylite::tests
