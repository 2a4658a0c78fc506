#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils.h>

#include <algorithm>

#include "base/error.h"
#include "compiler/backends/host/jit/emitter.h"
#include "compiler/backends/host/jit/llvm_call.h"

namespace tachylite::host {
namespace {

constexpr const char* kTriple = "x86_64-unknown-linux-gnu";

const llvm::Target& x86_target() {
  static const llvm::Target* const kTarget = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    std::string problem;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(kTriple, problem);
    if (target == nullptr) fail("LLVM has no x86-64 target: {}", problem);
    return target;
  }();
  return *kTarget;
}

std::unique_ptr<llvm::TargetMachine> make_machine(const Cpu& cpu, Effort effort) {
  std::string features;
  for (const std::string& feature : cpu.features) features += feature + ",";
  features += "-vzeroupper";
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  options.MCOptions.AsmVerbose = true;
  const auto level = effort == Effort::full ? llvm::CodeGenOptLevel::Less : llvm::CodeGenOptLevel::None;
  return std::unique_ptr<llvm::TargetMachine>(x86_target().createTargetMachine(
      kTriple, cpu.name, features, options, llvm::Reloc::PIC_, llvm::CodeModel::Small, level));
}

void give_up_on_error(const llvm::DiagnosticInfo* diagnostic, void* /*context*/) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  std::string reason;
  llvm::raw_string_ostream stream(reason);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
  llvm::report_fatal_error(llvm::StringRef(reason));
}

std::string generate(const VectorKernel& kernel, const Cpu& cpu, CodeForm form, Effort effort, LlvmObjects& objects) {
  llvm::TargetMachine& machine = objects.keep(make_machine(cpu, effort));
  auto& context = objects.make<llvm::LLVMContext>();
  context.setDiscardValueNames(true);
  // By default it prints each, and calls exit after an error.
  context.setDiagnosticHandlerCallBack(give_up_on_error);
  auto& module = objects.make<llvm::Module>("kernel", context);
  module.setTargetTriple(kTriple);
  module.setDataLayout(machine.createDataLayout());
  Emitter(kernel, cpu, module).run();

  auto& text = objects.make<llvm::SmallString<0>>();
  auto& stream = objects.make<llvm::raw_svector_ostream>(text);
  // LLVM would end the process on malformed IR; this ends only the compilation.
  if (llvm::verifyModule(module, &stream)) fail("the host back end made bad LLVM IR: {}", std::string(text));

  // Our own passes have done the optimising. These tidy up after the emitter.
  auto& passes = objects.make<llvm::legacy::PassManager>();
  if (effort == Effort::full) {
    passes.add(llvm::createPromoteMemoryToRegisterPass());
    passes.add(llvm::createEarlyCSEPass());
  }
  passes.add(llvm::createDeadCodeEliminationPass());
  if (form != CodeForm::llvm_ir) {
    const auto file_type =
        form == CodeForm::object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
    if (machine.addPassesToEmitFile(passes, stream, nullptr, file_type)) fail("LLVM cannot emit code for {}", cpu.name);
  }
  passes.run(module);
  if (form == CodeForm::llvm_ir) module.print(stream, nullptr);
  return std::string(text);
}

}  // namespace

Cpu Cpu::host() {
  make_llvm_throw();
  Cpu cpu{llvm::sys::getHostCPUName().str()};
  // A virtual machine may name a CPU and hide some of its features, so the absent ones are listed too.
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    cpu.features.push_back((feature.getValue() ? "+" : "-") + feature.getKey().str());
  }
  std::ranges::sort(cpu.features);
  return cpu;
}

Cpu Cpu::capped(InstructionSet cap) const {
  if (cap == InstructionSet::sse2) return baseline();
  Cpu cpu = *this;
  for (std::string& feature : cpu.features) {
    const bool is_newer = feature.starts_with("+avx512") || feature.starts_with("+avx10") || feature == "+evex512";
    if (is_newer && cap == InstructionSet::avx2) feature[0] = '-';
  }
  return cpu;
}

bool Cpu::has(std::string_view feature) const {
  return std::ranges::find(features, "+" + std::string(feature)) != features.end();
}

Effort first_effort(const VectorKernel& kernel) {
  // LLVM's liveness and layout take time in proportion to the blocks times the values. An access may add two blocks.
  constexpr size_t kMaxBlocks = 700;
  constexpr size_t kMaxSteps = 12'000;
  size_t blocks = kernel.blocks.size();
  for (const std::vector<Step>& block : kernel.blocks) {
    for (const Step& step : block) blocks += step.address.size != Reg::none && kernel[step.data()[0]].is_vector ? 2 : 0;
  }
  return blocks <= kMaxBlocks && kernel.step_count() <= kMaxSteps ? Effort::full : Effort::quick;
}

std::string generate_code(const VectorKernel& kernel, const Cpu& cpu, CodeForm form, std::optional<Effort> effort) {
  // Generous: LLVM takes under 20 MiB for 5,000 steps of 8 lanes.
  const size_t expected_bytes = (size_t{16} << 20) + kernel.step_count() * kernel.lanes * 1024;
  std::string code;
  call_llvm(expected_bytes, [&](LlvmObjects& objects) {
    code = generate(kernel, cpu, form, effort ? *effort : first_effort(kernel), objects);
  });
  return code;
}

}  // namespace tachylite::host
