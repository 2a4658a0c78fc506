// `tachylite sim` on Kernel SPIR-V: compiles the kernel for a device, and dispatches it as a compute shader.
#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "compiler/ir/rewrite.h"
#include "compiler/pipeline_steps.h"
#include "compiler/prepare.h"
#include "hw/abi/opencl.h"
#include "runtime/dispatch.h"
#include "runtime/heap.h"
#include "tools/front_ends.h"
#include "tools/kernel_launch.h"

namespace tachylite::tools {
namespace {

using ir::Op;
using ir::Value;

/// An access past the end of a buffer. One store writes all of it.
struct Overrun {
  uint32_t size_bytes = 0;
  uint32_t argument = 0;
  int32_t offset = 0;
  /// Of the SPIR-V instruction.
  uint32_t word = 0;
};

/// The launch in device memory.
class Memory {
 public:
  explicit Memory(runtime::Heap& heap) : heap_(heap) {}

  uint64_t copy(const void* bytes, size_t size) {
    const runtime::Heap::Block& block = blocks_.emplace_back(heap_.allocate(size + abi::kReadSlackBytes));
    if (!block) fail("the device has no room for {} bytes", size);
    std::memcpy(pointer_to<void>(block.address()), bytes, size);
    return block.address();
  }

  template <typename T>
  T& make() {
    const T initial{};
    return *pointer_to<T>(copy(&initial, sizeof initial));
  }

 private:
  runtime::Heap& heap_;
  std::vector<runtime::Heap::Block> blocks_;
};

Settings settings_for(const SimulateRequest& request) {
  if (request.trace || request.lists) {
    fail("--trace and --list are for machine code; `tachylite compile --emit asm` shows a kernel's");
  }
  Settings settings = read_settings();
  if (!request.target.empty()) settings.targets = {request.target};
  settings.instruction_budget = request.budget;
  if (request.timing.empty()) return settings;
  if (settings.targets.front() == "host") fail("--timing is for a simulated device; choose one with --target");
  settings.timing_model = request.timing;
  settings.timing_report = request.report;
  return settings;
}

spirv::KernelShape fit(const KernelLaunch& launch, const spirv::KernelSignature& signature) {
  std::vector<LaunchParameter> parameters;
  parameters.reserve(signature.parameters.size());
  for (const spirv::KernelParameter& each : signature.parameters) parameters.push_back({each.kind, each.size_bytes});
  launch.check_arguments(parameters);
  spirv::KernelShape shape{launch.choose_local_size(signature.required_local_size)};
  for (const LaunchArgument& argument : launch.arguments) {
    if (argument.kind == ArgumentKind::local) shape.local_bytes.push_back(argument.local_bytes);
  }
  return shape;
}

/// The devices drop an access past a buffer's end, as Vulkan has it. This makes the kernel note one as well.
void watch_buffers(ir::Shader& shader, const KernelLaunch& launch, const Overrun& overrun) {
  ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& access) -> Value* {
    if (access.op() != Op::load_deref && access.op() != Op::store_deref && access.op() != Op::atomic_deref)
      return nullptr;
    const ir::Type ref = access.operand(0)->type();
    if (ref.storage != ir::Storage::storage_buffer) return nullptr;
    // As `lower_kernel_pointers` leaves it: a cast of an element of a cast of the variable.
    const auto [bytes, offset] = access.operand(0)->definition()->operand(0)->definition()->sources<2>();
    const ir::Variable& buffer = *bytes->definition()->operand(0)->definition()->variable;
    const uint32_t argument = buffer.attributes.get(ir::Attribute::binding) - abi::kFirstKernelBufferBinding;
    const size_t buffer_bytes = launch.arguments[argument].bytes.size();
    const uint32_t size_bytes = ref.pointee->value.bytes();
    Value* const where = offset;
    b.if_then(b.ule(buffer_bytes + 1 - std::min<size_t>(size_bytes, buffer_bytes + 1), where), [&] {
      Value* record = b.vec({b.u32(size_bytes), b.u32(argument), where, b.u32(access.location.word)});
      b.store_memory(b.u64(address_of(&overrun)), 0, record, {{ir::Attribute::align, 4}});
    });
    return nullptr;
  });
}

void bind_arguments(const KernelLaunch& launch, const spirv::KernelSignature& signature, Memory& memory,
                    abi::KernelSet& set) {
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    const auto& [kind, bytes, local_bytes, output] = launch.arguments[index];
    if (kind == ArgumentKind::value) std::ranges::copy(bytes, &set.values[signature.parameters[index].offset_bytes]);
    if (kind == ArgumentKind::buffer && !bytes.empty()) {
      set.buffers[index] = {memory.copy(bytes.data(), bytes.size()), static_cast<uint32_t>(bytes.size())};
    }
  }
}

}  // namespace

void run_spirv_kernel(std::string_view file, KernelLaunch& launch) {
  const Settings settings = settings_for(launch.request);
  const std::vector<uint32_t> words = spirv_words(file);
  const std::vector<std::string> names = spirv::list_kernels(words);
  const std::string& name = names[launch.choose_kernel(names)];
  spirv::KernelSignature signature;
  std::unique_ptr<ir::Shader> shader = spirv::read_kernel(words, name, [&](const spirv::KernelSignature& read) {
    signature = read;
    return fit(launch, signature);
  });

  runtime::Device device(runtime::find_target(settings.targets.front()), settings);
  Memory memory(device.heap());
  auto& set = memory.make<abi::KernelSet>();
  const auto& overrun = memory.make<Overrun>();
  set.work = launch.work_properties(shader->info.workgroup_size);
  bind_arguments(launch, signature, memory, set);

  // Cycles are counted of the kernel alone.
  if (settings.timing_model.empty()) {
    compiler::refuse_malformed(*shader);
    passes::PassManager passes(*shader, device.shader_options());
    compiler::lower_functions(passes);
    watch_buffers(*shader, launch, overrun);
  }
  compiler::prepare_ir(*shader, nullptr, device.shader_options());
  runtime::Program program(device, std::move(shader), fmt::format("the kernel '{}'", name));
  runtime::Engine engine(device);
  runtime::dispatch(engine, program, {.sets = {address_of(&set)}}, {}, set.work.workgroup_count);

  if (overrun.size_bytes != 0) {
    fail("the kernel '{}' accessed {} bytes at offset {} of its argument {}, which has {}, at word {}", name,
         overrun.size_bytes, overrun.offset, overrun.argument, set.buffers[overrun.argument].size_bytes, overrun.word);
  }
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    const abi::BufferDescriptor& buffer = set.buffers[index];
    std::copy_n(pointer_to<const std::byte>(buffer.address), buffer.size_bytes, launch.arguments[index].bytes.begin());
  }
}

}  // namespace tachylite::tools
