#include "runtime/program.h"

#include <cstring>
#include <mutex>

#include "base/bits.h"
#include "compiler/ir/clone.h"
#include "compiler/ir/text.h"
#include "compiler/kernel.h"
#include "compiler/library/images.h"
#include "compiler/library/typical_state.h"
#include "runtime/inspect/inspector.h"
#include "runtime/inspect/names.h"

namespace tachylite::runtime {
namespace {

/// Past this many specialised kernels, or this many descriptors to read at each draw, a shader uses the image unit.
constexpr uint32_t kMaxSpecializedKernels = 32;
constexpr size_t kMaxImageSlots = 96;
constexpr size_t kMaxStateBytes = 1024;

}  // namespace

struct Program::Variants {
  std::vector<library::ImageSlot> image_slots;
  /// By state alone, or by the images' keys and then the state.
  KernelCache general;
  KernelCache specialized;
  std::atomic<uint32_t> specialized_count = 0;

  std::mutex parts_mutex;
  std::vector<std::unique_ptr<Program>> parts;

  std::mutex report_mutex;
  std::optional<compiler::Report> report;
};

Program::Program(Device& device, std::shared_ptr<const ir::Shader> shader, std::string name,
                 std::shared_ptr<BlobStore> store)
    : device_(device),
      shader_(std::move(shader)),
      name_(std::move(name)),
      store_(std::move(store)),
      variants_(std::make_unique<Variants>()) {
  if (info().catalog_entry != 0) device.inspector().names().set_shader_name(info().catalog_entry, name_);
  if (!device.settings().debug.generic_images) variants_->image_slots = library::image_slots(*shader_);
  if (variants_->image_slots.size() > kMaxImageSlots) variants_->image_slots.clear();
}

Program::~Program() = default;

const ir::ShaderInfo& Program::info() const { return shader_->info; }

Program& Program::part(uint32_t function) {
  if (shader_->functions.size() == 1) return *this;
  const std::lock_guard lock(variants_->parts_mutex);
  variants_->parts.resize(shader_->functions.size());
  std::unique_ptr<Program>& part = variants_->parts[function];
  if (!part) {
    std::string name = function == 0 ? name_ : fmt::format("{}, after its call {}", name_, function);
    part = std::make_unique<Program>(device_, ir::clone(*shader_, {&shader_->functions[function], 1}), std::move(name),
                                     store_);
  }
  return *part;
}

const compiler::Report& Program::report() {
  const std::lock_guard lock(variants_->report_mutex);
  if (!variants_->report) {
    const StandardFloatMode float_mode;
    const std::unique_ptr<ir::Shader> kernel = ir::clone(*shader_);
    library::lower_with_typical_state(*kernel);
    compiler::finish_kernel(*kernel, device_.executor().options());
    compiler::Report report = device_.executor().report(*kernel);
    report.listings.insert(report.listings.begin(),
                           {{"IR", "The shader, optimised, before any state is known", ir::print(*shader_)},
                            {"Kernel IR", "The shader with fixed function lowered into it", ir::print(*kernel)}});
    variants_->report = std::move(report);
  }
  return *variants_->report;
}

Kernel& Program::find_kernel(std::string_view state, const abi::ShaderResources& resources,
                             const std::function<void(ir::Shader&)>& lower_stage) {
  const auto compile = [&](std::span<const uint64_t> image_keys) {
    std::unique_ptr<ir::Shader> kernel = ir::clone(*shader_);
    lower_stage(*kernel);
    library::lower_images(*kernel, image_keys, device_.executor().options().has_image_size);
    return device_.compile(std::move(kernel), name_, store_);
  };

  const std::vector<library::ImageSlot>& slots = variants_->image_slots;
  if (!slots.empty() && state.size() <= kMaxStateBytes) {
    std::array<uint64_t, kMaxImageSlots + kMaxStateBytes / sizeof(uint64_t)> words;
    for (size_t index = 0; index < slots.size(); ++index) {
      words[index] = *pointer_to<const uint64_t>(resources.sets[slots[index].set] + slots[index].offset_bytes);
    }
    std::memcpy(&words[slots.size()], state.data(), state.size());
    const std::string_view key(reinterpret_cast<const char*>(words.data()),
                               slots.size() * sizeof(uint64_t) + state.size());
    if (Kernel* kernel = variants_->specialized.find(key)) return *kernel;
    if (variants_->specialized_count < kMaxSpecializedKernels) {
      ++variants_->specialized_count;
      return variants_->specialized.insert(key, compile({words.data(), slots.size()}));
    }
  }
  if (Kernel* kernel = variants_->general.find(state)) return *kernel;
  return variants_->general.insert(state, compile({}));
}

}  // namespace tachylite::runtime
