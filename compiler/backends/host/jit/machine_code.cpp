#include "compiler/backends/host/machine_code.h"

#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>

#include <cmath>
#include <cstring>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/host/code_pages.h"
#include "compiler/backends/host/jit/emitter.h"
#include "compiler/backends/host/jit/llvm_call.h"

namespace tachylite::host {
namespace {

template <typename Function>
uint64_t address_of_function(Function* function) {
  return reinterpret_cast<uintptr_t>(function);
}

template <typename To, typename From>
To convert(From value) {
  return static_cast<To>(value);
}

/// What LLVM calls where the CPU lacks an instruction. IEEE 754 defines each result exactly, so none can vary.
class Routines : public llvm::LegacyJITSymbolResolver {
 public:
  llvm::JITSymbol findSymbolInLogicalDylib(const std::string& /*name*/) override { return nullptr; }

  llvm::JITSymbol findSymbol(const std::string& name) override {
    const std::pair<std::string_view, uint64_t> routines[] = {
        {"fmaf", address_of_function(::fmaf)},
        {"fma", address_of_function<double(double, double, double)>(::fma)},
        {"floorf", address_of_function(::floorf)},
        {"floor", address_of_function<double(double)>(::floor)},
        {"ceilf", address_of_function(::ceilf)},
        {"ceil", address_of_function<double(double)>(::ceil)},
        {"truncf", address_of_function(::truncf)},
        {"trunc", address_of_function<double(double)>(::trunc)},
        {"nearbyintf", address_of_function(::nearbyintf)},
        {"nearbyint", address_of_function<double(double)>(::nearbyint)},
        {"__extendhfsf2", address_of_function(convert<float, _Float16>)},
        {"__truncsfhf2", address_of_function(convert<_Float16, float>)},
        {"__truncdfhf2", address_of_function(convert<_Float16, double>)},
    };
    for (const auto& [routine, address] : routines) {
      if (routine == name) return {address, llvm::JITSymbolFlags::Exported};
    }
    // LLVM ends the process if it is told that there is no such symbol.
    missing = name;
    return {routines[0].second, llvm::JITSymbolFlags::Exported};
  }

  std::string missing;
};

}  // namespace

/// One mapping for code and constants alike, which keeps them within reach of 32-bit offsets.
class MachineCode::Memory : public llvm::RuntimeDyld::MemoryManager {
 public:
  /// Sections cannot outgrow their file by more than their alignment, stubs and table of addresses.
  explicit Memory(size_t object_bytes) : pages_(align_up(2 * object_bytes + kPageBytes, kPageBytes)) {}

  uint8_t* allocateCodeSection(uintptr_t size, unsigned alignment, unsigned /*id*/, llvm::StringRef /*name*/) override {
    const size_t offset = align_up(used_bytes_, std::max<size_t>(alignment, kCacheLineBytes));
    used_bytes_ = offset + size;
    return used_bytes_ <= pages_.size_bytes() ? pages_.data() + offset : nullptr;
  }
  uint8_t* allocateDataSection(uintptr_t size, unsigned alignment, unsigned id, llvm::StringRef name,
                               bool /*read_only*/) override {
    return allocateCodeSection(size, alignment, id, name);
  }
  void registerEHFrames(uint8_t* /*frames*/, uint64_t /*address*/, size_t /*size*/) override {}
  void deregisterEHFrames() override {}
  /// True on failure.
  bool finalizeMemory(std::string* /*problem*/) override { return !pages_.make_executable(); }

 private:
  static constexpr size_t kPageBytes = 4096;
  static constexpr size_t kCacheLineBytes = 64;

  CodePages pages_;
  size_t used_bytes_ = 0;
};

MachineCode::MachineCode(std::string_view object) : memory_(std::make_unique<Memory>(object.size())) {
  call_llvm((size_t{1} << 20) + 4 * object.size(), [&](LlvmObjects& objects) {
    auto file = llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(llvm::StringRef(object), "kernel"));
    if (!file) fail("a kernel's object cannot be read: {}", llvm::toString(file.takeError()));
    auto& routines = objects.make<Routines>();
    auto& linker = objects.make<llvm::RuntimeDyld>(*memory_, routines);
    linker.loadObject(**file);
    linker.resolveRelocations();
    if (linker.hasError()) fail("a kernel cannot be linked: {}", linker.getErrorString().str());
    if (!routines.missing.empty()) fail("a kernel needs the routine {}, which the driver lacks", routines.missing);
    if (memory_->finalizeMemory(nullptr)) fail("this process may not make memory executable: {}", std::strerror(errno));
    entry_ = reinterpret_cast<Status (*)(Call*)>(linker.getSymbol(kEntrySymbol).getAddress());
  });
}

MachineCode::~MachineCode() = default;

}  // namespace tachylite::host
