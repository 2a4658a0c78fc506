// The reference that passes and back ends are tested against. README.md says what it models.
#pragma once

#include <functional>
#include <map>

#include "compiler/ir/ir.h"
#include "hw/abi/kernel.h"
#include "hw/abi/resources.h"

namespace tachylite::evaluator {

/// A stage's inputs or its outputs.
struct Interface {
  /// 32-bit words, by location * 4 + component. An output's dual-source index adds to its location.
  std::map<uint32_t, uint32_t> words;
  /// Scalars, by component or array element.
  std::map<ir::Builtin, std::vector<uint64_t>> builtins;
};

/// The indices of some invocations, in order.
using Lanes = std::vector<uint32_t>;

struct Environment {
  uint32_t subgroup_size = 8;
  /// With the number of invocations. Its first three words are also the workgroup's id.
  abi::KernelArguments arguments{.invocation_count = 1};
  /// Where the variables of buffers and resources find their descriptors.
  const abi::ResourceLayout* layout = nullptr;
  /// All that the shader may reach by an address.
  std::vector<std::span<std::byte>> memory;
  /// The same for each invocation. What is not given is zero, or for compute and subgroup built-ins, worked out.
  Interface inputs;
  /// Instructions, so that an endless loop is an error.
  uint64_t step_limit = 10'000'000;
  /// Told each time that lanes reach a value's definition together. `bits` is indexed by invocation.
  std::function<void(const ir::Value& value, const Lanes& lanes, std::span<const ir::ConstantBits> bits)> observer;
};

/// What one invocation did.
struct Outcome {
  std::vector<ir::ConstantBits> results;
  Interface outputs;
  /// The outputs at each `emit_vertex`.
  std::vector<Interface> vertices;
  /// By `demote` or `terminate`.
  bool discarded = false;
};

/// Runs a function of a valid shader for a whole workgroup, with the same arguments for each invocation. Throws an
/// Error for an access outside the environment's memory, and for an operation that it does not model.
std::vector<Outcome> evaluate(const ir::Shader& shader, const ir::Function& function,
                              std::span<const ir::ConstantBits> arguments, const Environment& environment);

}  // namespace tachylite::evaluator
