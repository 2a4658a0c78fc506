#include "tests/passes/workbench.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "base/bits.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/clone.h"
#include "compiler/library/compute_stage.h"
#include "compiler/prepare.h"

namespace tachylite::tests {
namespace {

// As a made-up layout places them.
constexpr uint32_t kBindingBytes = 1 << 16;
constexpr uint32_t kMaxBindings = 32;
constexpr uint32_t kMaxBufferBytes = 1 << 16;

Settings settings_for(const Machine& machine) {
  Settings settings{.tier = machine.tier.value_or(Tier::interpreter)};
  settings.debug.validate = true;
  // A test's expected results are those of the code as it is written.
  settings.debug.skip = {"contract_multiply_add"};
  return settings;
}

std::span<std::byte> bytes_of(const runtime::Heap::Block& block) {
  return {pointer_to<std::byte>(block.address()), block.size_bytes()};
}

size_t slot_count(const ir::Function& function) {
  return function.body->parameters().size() + function.result_types.size();
}

/// Adds an entry point that calls the function. Each invocation has its arguments and then its results, as
/// ConstantBits, at the address in the last kernel word.
void add_caller(ir::Shader& shader, ir::Function& function) {
  ir::Builder b(*shader.add_function("caller").body);
  std::swap(shader.functions.front(), shader.functions.back());
  ir::Value* base = b.kernel_argument(ir::KernelArgument::word3);
  ir::Value* first = b.imul(b.invocation_index(), slot_count(function) * sizeof(ir::ConstantBits));
  size_t slot = 0;
  const auto next_offset = [&] { return b.iadd(first, slot++ * sizeof(ir::ConstantBits)); };
  ir::Values arguments;
  for (const ir::Value* parameter : function.body->parameters()) {
    const ir::Type type = parameter->type();
    ir::Value* bits = b.load_memory(ir::kU64.vector(type.components), base, next_offset());
    arguments.push_back(type.is_bool() ? b.ine(bits, 0) : b.bitcast(b.u2u(bits, type.as_uint()), type));
  }
  ir::Instruction& call = b.instruction(ir::Op::call, arguments);
  call.callee = &function;
  for (const ir::Type type : function.result_types) {
    ir::Value* result = call.add_result(type);
    ir::Value* bits = b.u2u(type.is_float() ? b.bitcast(result, type.as_uint()) : result, ir::kU64);
    b.store_memory(base, next_offset(), bits);
  }
  b.return_();
}

}  // namespace

Workbench::Workbench(const Machine& machine, const ir::Shader& shader, const abi::ResourceLayout& layout)
    : shader_(shader),
      layout_(layout),
      machine_(machine),
      device_(runtime::find_target("host"), settings_for(machine)) {
  for (uint64_t& set : resources_.sets) set = sets_.emplace_back(allocate(kMaxBindings * kBindingBytes)).address();
}

bool Workbench::fits_device(const ir::Shader& shader, const ir::Function& function) {
  const auto is_ref = [](const ir::Value* value) { return value->type().is_ref(); };
  const auto is_of_stage = [](const ir::Variable* variable) { return variable->storage == ir::Storage::output; };
  return shader.info.stage <= ir::Stage::compute && std::ranges::none_of(shader.variables, is_of_stage) &&
         std::ranges::none_of(function.body->parameters(), is_ref) &&
         std::ranges::none_of(function.result_types, &ir::Type::is_ref);
}

runtime::Heap::Block Workbench::allocate(uint64_t size_bytes) {
  runtime::Heap::Block block = device_.heap().allocate(size_bytes);
  block.zero();
  return block;
}

uint64_t Workbench::address(const BufferName& name) {
  if (!buffers_.contains(name)) buffers_[name] = allocate(kMaxBufferBytes);
  return buffers_[name].address();
}

std::span<const uint32_t> Workbench::contents(const BufferName& name) {
  return {pointer_to<uint32_t>(address(name)), kMaxBufferBytes / sizeof(uint32_t)};
}

void Workbench::bind_givens() {
  for (const auto& [name, words] : given_buffers) {
    const auto [set, binding, element] = name;
    const abi::BufferDescriptor descriptor{address(name), static_cast<uint32_t>(words.size() * sizeof(uint32_t))};
    if (binding >= kMaxBindings || descriptor.size_bytes > kMaxBufferBytes)
      fail("a buffer's binding or size is too large");
    buffers_[name].zero();
    std::ranges::copy(words, pointer_to<uint32_t>(descriptor.address));
    pointer_to<abi::BufferDescriptor>(resources_.sets.at(set) + binding * kBindingBytes)[element] = descriptor;
  }
  given_push_constants.resize(abi::kMaxPushConstantBytes / sizeof(uint32_t));
  std::memcpy(resources_.push_constants.data(), given_push_constants.data(), abi::kMaxPushConstantBytes);
}

std::vector<evaluator::Outcome> Workbench::run(const ir::Function& function,
                                               const std::vector<ir::ConstantBits>& arguments) {
  bind_givens();
  const auto [x, y, z] = shader_.info.workgroup_size;
  abi::KernelArguments call{
      address_of(&resources_), address_of(&parameters_), {}, std::max(x * y * z, shader_.info.invocation_count)};
  const auto group = given_inputs.builtins.find(ir::Builtin::workgroup_id);
  if (group != given_inputs.builtins.end()) std::ranges::copy(group->second | std::views::take(3), call.words.begin());
  const auto count = given_inputs.builtins.try_emplace(ir::Builtin::workgroup_count, 3, 1).first;
  std::ranges::copy(count->second | std::views::take(3), parameters_.workgroup_count.begin());
  if (machine_.tier) return run_on_device(function, arguments, call);

  evaluator::Environment environment{machine_.subgroup_size, call, &layout_, {}, given_inputs};
  environment.memory = {std::as_writable_bytes(std::span(&resources_, 1)),
                        std::as_writable_bytes(std::span(&parameters_, 1))};
  for (const runtime::Heap::Block& set : sets_) environment.memory.push_back(bytes_of(set));
  for (const auto& [name, buffer] : buffers_) environment.memory.push_back(bytes_of(buffer));
  return evaluator::evaluate(shader_, function, arguments, environment);
}

runtime::Kernel& Workbench::kernel_for(const ir::Function& function) {
  std::unique_ptr<runtime::Kernel>& kernel = kernels_[&function];
  if (kernel) return *kernel;
  std::unique_ptr<ir::Shader> shader = ir::clone(shader_);
  add_caller(*shader, *shader->functions[std::ranges::find(shader_.functions, &function) - shader_.functions.begin()]);
  if (shader->info.stage == ir::Stage::kernel && shader->info.workgroup_size[0] == 1) {
    shader->info.workgroup_size[0] = std::max(shader->info.invocation_count, 1u);
  }
  shader->info.stage = ir::Stage::compute;
  compiler::prepare_ir(*shader, &layout_, device_.executor().options());
  library::lower_compute_stage(*shader, {});
  return *(kernel = device_.compile(std::move(shader), function.name));
}

std::vector<evaluator::Outcome> Workbench::run_on_device(const ir::Function& function,
                                                         const std::vector<ir::ConstantBits>& arguments,
                                                         abi::KernelArguments call) {
  const size_t stride = slot_count(function);
  std::vector<ir::ConstantBits> slots(stride * call.invocation_count + 1);
  for (size_t lane = 0; lane < call.invocation_count; ++lane) std::ranges::copy(arguments, &slots[lane * stride]);
  call.words[3] = address_of(slots.data());
  runtime::Worker worker(device_, 0);
  kernel_for(function).run(call, worker);
  std::vector<evaluator::Outcome> outcomes(call.invocation_count);
  for (size_t lane = 0; lane < outcomes.size(); ++lane) {
    outcomes[lane].results.assign(&slots[lane * stride + arguments.size()], &slots[(lane + 1) * stride]);
  }
  return outcomes;
}

}  // namespace tachylite::tests
