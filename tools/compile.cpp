#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "compiler/backends/amd/compile.h"
#include "compiler/backends/dxil/compile.h"
#include "compiler/backends/host/machine_code.h"
#include "compiler/backends/host/vectorize.h"
#include "compiler/backends/libresoc/compile.h"
#include "compiler/ir/memory_access.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/kernel.h"
#include "compiler/library/typical_state.h"
#include "compiler/option_names.h"
#include "compiler/passes/pass_manager.h"
#include "compiler/prepare.h"
#include "hw/libresoc/instruction.h"
#include "runtime/device.h"
#include "tools/commands.h"
#include "tools/files.h"
#include "tools/front_ends.h"
#include "tools/gen9_call.h"
#include "tools/kernel_launch.h"

namespace tachylite::tools {
namespace {

std::string target_of(const CompileRequest& request) {
  return request.target.empty() ? read_settings().targets.front() : request.target;
}

compiler::CompilerOptions default_options(const CompileRequest& request) {
  Settings settings = read_settings();
  if (request.target == kDxilTarget) {
    compiler::CompilerOptions options = dxil::default_options();
    options.debug = settings.debug;
    return options;
  }
  settings.threads = 1;
  const runtime::Device device(runtime::find_target(target_of(request)), settings);
  return device.executor().options();
}

compiler::CompilerOptions options_for(const CompileRequest& request) {
  compiler::CompilerOptions options = default_options(request);
  for (const std::string& option : request.options) compiler::set_option(options, option);
  for (const std::string& name : request.print_after) {
    if (name != "all") passes::find_pass(name);
    options.debug.print_after.push_back(name);
  }
  // Passes in an order of the user's choosing may meet what they were not written for.
  options.debug.validate |= request.passes.has_value();
  return options;
}

std::optional<ir::Stage> stage_of(const CompileRequest& request) {
  const std::optional<ir::Stage> stage = ir::find_named<ir::Stage>(request.stage);
  if (stage || request.stage.empty()) return stage;
  if (const std::optional<ir::Stage> abbreviated = glsl_stage("." + request.stage)) return abbreviated;
  std::string names;
  for (int index = 0; index <= static_cast<int>(ir::Stage::callable); ++index)
    names += fmt::format(" {}", ir::name_of(static_cast<ir::Stage>(index)));
  fail("there is no stage '{}'; there are:{}", request.stage, names);
}

void check_output(const CompileRequest& request) {
  std::error_code ignored;
  if (request.output != "-" && std::filesystem::equivalent(request.file, request.output, ignored)) {
    fail("{} is the input, and would be lost", request.output);
  }
  if (request.emit == Emit::binary && request.output == "-" && isatty(STDOUT_FILENO) != 0) {
    fail("a binary is not for a terminal; give a file with -o");
  }
}

void run_passes(ir::Shader& shader, const std::vector<std::string>& names, const compiler::CompilerOptions& options) {
  passes::PassManager manager(shader, options);
  // Every other pass relies on it.
  if (!names.empty() && ir::find_violation(shader)) manager.run("convert_to_lcssa");
  for (const std::string& name : names) manager.run(name);
}

std::string count_instructions(std::string_view title, const ir::Shader& shader) {
  size_t all = 0;
  size_t arithmetic = 0;
  size_t accesses = 0;
  size_t branches = 0;
  size_t loops = 0;
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) {
    all += instruction.op() != ir::Op::const_ ? 1 : 0;
    arithmetic += instruction.has(ir::Property::Alu) ? 1 : 0;
    accesses += ir::memory_access(instruction) ? 1 : 0;
    branches += instruction.op() == ir::Op::if_ ? 1 : 0;
    loops += instruction.op() == ir::Op::loop ? 1 : 0;
  });
  return fmt::format(
      "{0}_instructions: {1}\n{0}_arithmetic: {2}\n{0}_memory_accesses: {3}\n{0}_branches: {4}\n{0}_loops: {5}\n",
      title, all, arithmetic, accesses, branches, loops);
}

std::string emit_host(const ir::Shader& shader, const compiler::CompilerOptions& options, Emit emit) {
  const host::VectorKernel kernel = host::vectorize(shader, options);
  const host::Cpu cpu = host::Cpu::host().capped(read_settings().instruction_set_cap);
  std::string code =
      host::generate_code(kernel, cpu, emit == Emit::assembly ? host::CodeForm::assembly : host::CodeForm::object);
  if (emit != Emit::statistics) return code;
  return fmt::format("cpu: {}\nbatch_lanes: {}\nvector_steps: {}\nbinary_bytes: {}\n", cpu.name,
                     kernel.lanes * kernel.batch_subgroups, kernel.step_count(), code.size());
}

std::string list_statistics(const std::vector<compiler::Report::Statistic>& statistics) {
  std::string text;
  for (const compiler::Report::Statistic& statistic : statistics) {
    for (const char letter : statistic.name) text += letter == ' ' ? '_' : static_cast<char>(std::tolower(letter));
    text += fmt::format(": {}\n", statistic.value);
  }
  return text;
}

std::string emit_libresoc(const ir::Shader& shader, const compiler::CompilerOptions& options, Emit emit) {
  const libresoc::backend::Binary binary = libresoc::backend::compile(shader, options);
  if (emit == Emit::assembly) return libresoc::disassemble(binary.code);
  const std::vector<uint8_t> elf = libresoc::write_elf(libresoc::backend::to_object(binary));
  if (emit == Emit::binary) return {elf.begin(), elf.end()};
  return list_statistics(binary.statistics) + fmt::format("binary_bytes: {}\n", elf.size());
}

std::string emit_rdna2(const ir::Shader& shader, const compiler::CompilerOptions& options, Emit emit) {
  const amd::backend::Binary binary = amd::backend::compile(shader, options);
  return emit == Emit::assembly ? amd::backend::report(binary).listings.back().text
                                : list_statistics(binary.statistics);
}

std::string emit_gen9(const ir::Shader& shader, const compiler::CompilerOptions& options, Emit emit) {
  const intel::backend::Binary binary = intel::backend::compile(shader, options);
  return emit == Emit::assembly ? intel::backend::report(binary).listings.back().text
                                : list_statistics(binary.statistics);
}

struct Emitter {
  std::string_view target;
  std::string (*emit)(const ir::Shader& shader, const compiler::CompilerOptions& options, Emit emit);
};

constexpr Emitter kEmitters[] = {
    {"host", emit_host},
    {"libresoc", emit_libresoc},
    {"rdna2", emit_rdna2},
    {"gen9", emit_gen9},
};

std::string emit_dxil(ir::Shader& shader, const compiler::CompilerOptions& options, Emit emit) {
  dxil::lower(shader, options);
  if (emit == Emit::ir || emit == Emit::kernel) return ir::print(shader);
  const dxil::Binary binary = dxil::compile(shader, options);
  if (emit == Emit::assembly) return binary.listing;
  if (emit == Emit::binary) return {binary.container.begin(), binary.container.end()};
  std::string text = fmt::format("stage: {}\n", ir::name_of(shader.info.stage)) + count_instructions("shader", shader);
  for (const auto& [name, value] : binary.statistics) text += fmt::format("{}: {}\n", name, value);
  return text;
}

std::string translate(ir::Shader& shader, const CompileRequest& request, const compiler::CompilerOptions& options,
                      const spirv::KernelSignature& signature, const Gen9Interface& interface) {
  if (request.passes) run_passes(shader, *request.passes, options);
  if (request.passes && request.emit == Emit::ir) return ir::print(shader);
  if (request.target == kDxilTarget) return emit_dxil(shader, options, request.emit);
  compiler::prepare_ir(shader, nullptr, options);
  if (request.emit == Emit::ir) return ir::print(shader);

  const ir::Function& entry = shader.entry();
  if (!entry.body->parameters().empty() || !entry.result_types.empty()) {
    fail("@{} has parameters or results, so it cannot be a kernel; only --emit ir can show it", entry.name);
  }
  std::string statistics =
      fmt::format("stage: {}\n", ir::name_of(shader.info.stage)) + count_instructions("shader", shader);
  library::lower_with_typical_state(shader);
  compiler::finish_kernel(shader, options);
  if (request.emit == Emit::kernel) return ir::print(shader);

  // A zebin and a code object also say what the shader's arguments were.
  if (const std::string target = target_of(request);
      request.emit == Emit::binary && (target == "gen9" || target == "rdna2")) {
    const std::vector<uint8_t> elf = target == "gen9"
                                         ? write_gen9_kernel(intel::backend::compile(shader, options), interface)
                                         : amd::backend::compile_code_object(shader, options, signature);
    return {elf.begin(), elf.end()};
  }
  const Emitter* emitter = std::ranges::find(kEmitters, target_of(request), &Emitter::target);
  if (emitter == std::end(kEmitters)) fail("there is no output for {} but its IR", target_of(request));
  std::string output = emitter->emit(shader, options, request.emit);
  if (request.emit != Emit::statistics) return output;
  statistics += count_instructions("kernel", shader);
  return statistics + fmt::format("shared_bytes: {}\nscratch_bytes: {}\ndata_bytes: {}\n{}", shader.info.shared_bytes,
                                  shader.info.scratch_bytes, shader.constant_data.size(), output);
}

}  // namespace

void compile(const CompileRequest& request) {
  const compiler::CompilerOptions options = options_for(request);
  for (const std::string& name : request.passes.value_or(std::vector<std::string>{})) passes::find_pass(name);
  const std::optional<ir::Stage> stage = stage_of(request);
  check_output(request);

  spirv::KernelSignature signature;
  spirv::KernelShape shape;
  const auto choose = [&](const spirv::KernelSignature& read) {
    return shape = choose_shape(request, signature = read);
  };
  const SourceFile file{request.file == "-" ? "<stdin>" : request.file, read_file(request.file), stage,
                        request.entry_point, choose};
  const std::unique_ptr<ir::Shader> shader = load_shader(file);
  if (!shader->info.opencl && (!request.local_size.empty() || !request.local_bytes.empty())) {
    fail("{}: --local-size and --local-bytes are for OpenCL kernels", file.name);
  }
  std::string result;
  try {
    result = translate(*shader, request, options, signature, interface_of(*shader, signature, shape));
  } catch (const Error& error) {
    fail("{}: {}", file.name, error.what());
  }
  write_file(request.output, result);
}

std::string list_passes() {
  size_t width = 0;
  for (const passes::Pass& pass : passes::all_passes()) width = std::max(width, pass.name.size());
  std::string text;
  for (const passes::Pass& pass : passes::all_passes())
    text += fmt::format("{:<{}}  {}\n", pass.name, width, pass.description);
  return text;
}

}  // namespace tachylite::tools
