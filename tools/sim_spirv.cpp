// `tachylite sim` on Kernel SPIR-V: compiles the kernel for a device, and dispatches it as a compute shader.
#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "compiler/pipeline_steps.h"
#include "compiler/prepare.h"
#include "hw/abi/opencl.h"
#include "runtime/dispatch.h"
#include "runtime/heap.h"
#include "runtime/inspect/track.h"
#include "tools/files.h"
#include "tools/front_ends.h"
#include "tools/kernel_launch.h"
#include "tools/kernel_overruns.h"
#include "tools/kernel_printf.h"

namespace tachylite::tools {
namespace {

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

void dispatch(runtime::Device& device, runtime::Program& program, const abi::KernelSet& set) {
  runtime::Engine engine(device);
  const auto run = [&] {
    if (engine.track() != nullptr) engine.track()->begin_command("tachylite sim", 0);
    runtime::dispatch(engine, program, {.sets = {address_of(&set)}}, {}, set.work.workgroup_count);
  };
  engine.track() != nullptr ? engine.track()->follow(run) : run();
}

}  // namespace

void run_spirv_kernel(std::string_view file, KernelLaunch& launch) {
  Settings settings = settings_for(launch.request);
  const std::vector<uint32_t> words = spirv_words(file);
  const std::vector<std::string> names = spirv::list_kernels(words);
  const std::string& name = names[launch.choose_kernel(names)];
  spirv::KernelSignature signature;
  std::unique_ptr<ir::Shader> shader = spirv::read_kernel(words, name, [&](const spirv::KernelSignature& read) {
    signature = read;
    return fit(launch, signature);
  });

  const KernelPrinter printer(*shader);
  // Workgroups then print in order.
  if (printer.is_used()) settings.threads = 1;

  runtime::Device device(runtime::find_target(settings.targets.front()), settings);
  Memory memory(device.heap());
  auto& set = memory.make<abi::KernelSet>();
  set.work = launch.work_properties(shader->info.workgroup_size);
  bind_arguments(launch, signature, memory, set);
  if (printer.is_used()) {
    const std::vector<uint64_t> zeros(abi::kPrintBufferWords);
    const auto size_bytes = static_cast<uint32_t>(std::span(zeros).size_bytes());
    set.print_buffer = {memory.copy(zeros.data(), size_bytes), size_bytes};
  }

  OverrunWatch overruns(memory.make<OverrunWatch::Record>());
  // Cycles and counts are to be those of the kernel alone.
  if (settings.timing_model.empty() && settings.inspect.profile_folder.empty()) {
    compiler::refuse_malformed(*shader);
    passes::PassManager passes(*shader, device.shader_options());
    compiler::lower_functions(passes);
    overruns.add_to(*shader, launch);
  }
  const abi::ResourceLayout layout = abi::kernel_set_layout();
  const compiler::ShaderSource source{words, ir::Stage::compute, name};
  compiler::prepare_ir(*shader, &layout, device.shader_options(), &source);
  runtime::Program program(device, std::move(shader), fmt::format("the kernel '{}'", name));
  dispatch(device, program, set);

  if (printer.is_used()) {
    write_file("-", printer.print({pointer_to<const uint64_t>(set.print_buffer.address), abi::kPrintBufferWords}));
  }
  overruns.report(program.name());
  if (std::ranges::count(device.inspector().take_messages(), true, &runtime::inspect::Message::is_error) != 0) {
    fail("the checker found faults in {}", program.name());
  }
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    const abi::BufferDescriptor& buffer = set.buffers[index];
    std::copy_n(pointer_to<const std::byte>(buffer.address), buffer.size_bytes, launch.arguments[index].bytes.begin());
  }
}

}  // namespace tachylite::tools
