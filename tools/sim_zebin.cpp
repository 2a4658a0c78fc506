// `tachylite sim` on a zebin file: starts a kernel's threads as Intel's OpenCL runtime has the hardware start them.
#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "base/error.h"
#include "hw/intel/message.h"
#include "hw/intel/timing.h"
#include "hw/intel/trace.h"
#include "hw/intel/zebin.h"
#include "tools/gen9_call.h"
#include "tools/kernel_launch.h"
#include "tools/sim_watch.h"

namespace tachylite::tools {
namespace {

using namespace intel;

/// The file's data, the threads' private memory and then each argument lie this far apart.
constexpr uint64_t kRegionStride = uint64_t{1} << 36;
constexpr uint64_t kDataAddress = kRegionStride, kPrivateAddress = 2 * kRegionStride;
constexpr uint64_t kMostSharedBytes = 64 << 10, kMostThreadBytes = 4 << 20;

uint64_t argument_address(size_t index) { return (3 + index) * kRegionStride; }

std::vector<LaunchParameter> parameters_of(const ZebinKernel& kernel) {
  std::vector<LaunchParameter> parameters;
  parameters.reserve(kernel.parameters.size());
  for (const auto& [space, size_bytes] : kernel.parameters) {
    parameters.push_back({space == "__private" ? ArgumentKind::value
                          : space == "__local" ? ArgumentKind::local
                                               : ArgumentKind::buffer,
                          size_bytes});
  }
  return parameters;
}

class Dispatch {
 public:
  Dispatch(Zebin& zebin, const ZebinKernel& kernel, KernelLaunch& launch, Gen9Call* own)
      : kernel_(kernel),
        own_(own),
        launch_(launch),
        program_(kernel.code),
        local_size_(launch.choose_local_size(kernel.required_size)),
        threads_(divide_rounding_up(local_size_[0] * local_size_[1] * local_size_[2], kernel.simd_size)),
        private_bytes_(uint64_t{kernel.private_bytes} * kernel.simd_size),
        shared_bytes_(kernel.shared_bytes),
        budget_(launch.request.budget) {
    if (std::max<uint64_t>(kernel.scratch_bytes, private_bytes_) > kMostThreadBytes) {
      fail("a thread of {} asks for more than {} bytes of its own memory", kernel.name, kMostThreadBytes);
    }
    scratch_.resize(threads_.size() * kernel.scratch_bytes);
    private_.resize(threads_.size() * private_bytes_);
    map_memory(zebin);
    if (own != nullptr) own->bind(launch, local_size_, argument_address, memory_);
    for (const PayloadItem& item : kernel.thread_payload) {
      thread_payload_bytes_ = std::max(thread_payload_bytes_, uint64_t{item.offset_bytes} + item.size_bytes);
    }
    for (const PayloadItem& item : kernel.common_payload) fill_common(item);
    if (shared_bytes_ > kMostSharedBytes) {
      fail("the kernel needs {} bytes of local memory, and Gen9 has {}", shared_bytes_, kMostSharedBytes);
    }
    shared_.resize(shared_bytes_);
  }

  void run() {
    Watch<Observer, Tracer, TimedJob, Step, State> watch(launch_.request, default_machine());
    const std::array<uint32_t, 3> count = launch_.workgroup_count(local_size_);
    for (uint32_t z = 0; z < count[2]; ++z) {
      for (uint32_t y = 0; y < count[1]; ++y) {
        for (uint32_t x = 0; x < count[0]; ++x) run_workgroup({x, y, z}, watch.start_job(kernel_.name));
      }
    }
    watch.report_timing();
  }

 private:
  LaunchArgument& argument(uint32_t index) {
    if (index >= launch_.arguments.size()) fail(".ze_info names an argument {} that the kernel does not have", index);
    return launch_.arguments[index];
  }

  void map_memory(Zebin& zebin) {
    for (size_t index = 0; index < launch_.arguments.size(); ++index) {
      LaunchArgument& each = launch_.arguments[index];
      if (each.kind != ArgumentKind::buffer) continue;
      memory_.regions.push_back({argument_address(index), each.bytes.size(), each.bytes.data()});
    }
    memory_.regions.push_back({kPrivateAddress, private_.size(), private_.data()});
    for (ZebinData& data : zebin.data) {
      memory_.regions.push_back(
          {data.address, data.bytes.size(), reinterpret_cast<std::byte*>(data.bytes.data()), data.writable});
    }
    for (const Binding& binding : kernel_.bindings) {
      if (binding.surface >= kBindless) fail(".ze_info binds surface {}, which cannot be bound", binding.surface);
      surfaces_.resize(std::max<size_t>(surfaces_.size(), binding.surface + 1));
      surfaces_[binding.surface] = argument(binding.argument).bytes;
    }
  }

  /// Where an item is in a thread's registers. r0 is the header.
  static std::span<uint8_t> place(State& state, uint64_t start, const PayloadItem& item) {
    const uint64_t offset = kRegisterBytes + align_up(start, kRegisterBytes) + item.offset_bytes;
    if (offset + item.size_bytes > kGeneralBytes) fail("the kernel's {} does not fit in the registers", item.kind);
    return std::span(state.general).subspan(offset, item.size_bytes);
  }

  template <typename T>
  void put(State& state, const PayloadItem& item, const T& value) const {
    const std::span<uint8_t> bytes = place(state, thread_payload_bytes_, item);
    std::memcpy(bytes.data(), &value, std::min(bytes.size(), sizeof value));
  }

  void fill_argument(const PayloadItem& item) {
    const LaunchArgument& given = argument(item.argument);
    if (given.kind == ArgumentKind::local) {
      shared_bytes_ = align_up(shared_bytes_, item.alignment);
      put(first_, item, shared_bytes_);
      shared_bytes_ += given.local_bytes;
    } else if (given.kind == ArgumentKind::buffer) {
      put(first_, item, given.bytes.empty() ? 0 : argument_address(item.argument));
    } else if (item.source_offset_bytes < given.bytes.size()) {
      const std::span<uint8_t> bytes = place(first_, thread_payload_bytes_, item);
      std::memcpy(bytes.data(), &given.bytes[item.source_offset_bytes],
                  std::min(bytes.size(), given.bytes.size() - item.source_offset_bytes));
    }
  }

  void fill_common(const PayloadItem& item) {
    const std::string& kind = item.kind;
    if (kind == "arg_byvalue" || kind == "arg_bypointer" || kind == "buffer_address") return fill_argument(item);
    if (kind == "local_size" || kind == "enqueued_local_size") return put(first_, item, local_size_);
    if (kind == "global_size") return put(first_, item, launch_.global_size);
    if (kind == "group_count") return put(first_, item, launch_.workgroup_count(local_size_));
    if (kind == "work_dimensions") return put(first_, item, launch_.dimensions);
    if (kind == "global_id_offset") {
      if (std::ranges::max(launch_.global_offset) > UINT32_MAX) fail("on Gen9, a global offset has only 32 bits");
      std::array<uint32_t, 3> offset{};
      std::ranges::copy(launch_.global_offset, offset.begin());
      return put(first_, item, offset);
    }
    // A buffer starts at its surface's start, and private memory is each thread's own.
    if (kind != "buffer_offset" && kind != "private_base_stateless") {
      fail("the kernel expects a {}, which the simulator does not give", kind);
    }
  }

  void start_thread(size_t index, const std::array<uint32_t, 3>& workgroup) {
    constexpr unsigned kWorkgroupIdDwords[] = {1, 6, 7};
    State& state = threads_[index] = first_;
    const uint32_t first_item = index * kernel_.simd_size;
    const uint32_t items = local_size_[0] * local_size_[1] * local_size_[2];
    state.start(low_bits(std::min(items - first_item, kernel_.simd_size)));
    for (unsigned axis = 0; axis < 3; ++axis)
      std::memcpy(&state.general[4 * kWorkgroupIdDwords[axis]], &workgroup[axis], 4);
    for (const PayloadItem& item : kernel_.common_payload) {
      if (item.kind == "private_base_stateless") put(state, item, kPrivateAddress + index * private_bytes_);
    }
    for (const PayloadItem& item : kernel_.thread_payload) {
      const bool is_linear = item.kind == "local_index";
      if (item.kind != "local_id" && !is_linear)
        fail("each thread expects a {}, which the simulator does not give", item.kind);
      // A word for each channel, with each axis in whole registers.
      const std::span<uint8_t> bytes = place(state, 0, item);
      const unsigned words_per_axis = std::max(kernel_.simd_size, kRegisterBytes / 2);
      for (unsigned word = 0; word < std::min<size_t>(bytes.size() / 2, 3 * words_per_axis); ++word) {
        const uint32_t linear = first_item + word % words_per_axis;
        const std::array<uint32_t, 3> id{linear % local_size_[0], linear / local_size_[0] % local_size_[1],
                                         linear / local_size_[0] / local_size_[1]};
        std::memcpy(&bytes[2 * word], is_linear ? &linear : &id[word / words_per_axis], 2);
      }
    }
  }

  /// To the thread's next barrier. False if it has ended instead.
  bool resume(size_t index, const std::array<uint32_t, 3>& workgroup, Observer* observer) {
    const std::span<std::byte> scratch =
        std::span(scratch_).subspan(index * kernel_.scratch_bytes, kernel_.scratch_bytes);
    const sim::Outcome outcome = intel::run(program_, threads_[index], {&memory_, surfaces_, shared_, scratch},
                                            {.instruction_budget = budget_, .observer = observer});
    budget_ -= std::min(budget_, outcome.instructions);
    if (outcome.stop == sim::Stop::finished) return false;
    if (outcome.stop == sim::Stop::system_call && outcome.level == kBarrierCall) return true;
    if (outcome.stop == sim::Stop::over_budget) fail("{}; --budget is {}", outcome.message, launch_.request.budget);
    const std::string cause = outcome.stop == sim::Stop::fault
                                  ? outcome.message
                                  : fmt::format("it calls unit {}, which only a Vulkan device has", outcome.level);
    fail("thread {} of workgroup {},{},{}: {}", index, workgroup[0], workgroup[1], workgroup[2], cause);
  }

  void run_workgroup(const std::array<uint32_t, 3>& workgroup, Observer* observer) {
    if (own_ != nullptr) {
      backend::Prepared prepared = own_->prepare(workgroup, memory_);
      std::ranges::copy(prepared.pushed, first_.register_bytes(backend::kPushedRegister));
      surfaces_ = std::move(prepared.surfaces);
    }
    std::vector<size_t> running(threads_.size());
    for (size_t index = 0; index < threads_.size(); ++index) start_thread(running[index] = index, workgroup);
    while (!running.empty()) {
      std::vector<size_t> waiting;
      for (const size_t index : running) {
        if (resume(index, workgroup, observer)) waiting.push_back(index);
      }
      running = std::move(waiting);
    }
  }

  /// What every thread starts with.
  State first_;
  const ZebinKernel& kernel_;
  /// Null unless our own compiler made the kernel.
  Gen9Call* const own_;
  KernelLaunch& launch_;
  const Program program_;
  const WorkgroupSize local_size_;
  std::vector<State> threads_;
  /// Of each thread.
  const uint64_t private_bytes_;
  /// It takes a register even if it is empty.
  uint64_t thread_payload_bytes_ = kRegisterBytes;
  uint64_t shared_bytes_;
  uint64_t budget_;
  sim::Memory memory_;
  std::vector<std::span<std::byte>> surfaces_;
  std::vector<std::byte> shared_, scratch_, private_;
};

}  // namespace

void run_zebin_kernel(std::string_view file, KernelLaunch& launch) {
  Zebin zebin = read_zebin({reinterpret_cast<const uint8_t*>(file.data()), file.size()}, kDataAddress);
  std::vector<std::string> names;
  names.reserve(zebin.kernels.size());
  for (const ZebinKernel& kernel : zebin.kernels) names.push_back(kernel.name);
  if (launch.request.lists && launch.request.kernel.empty()) {
    for (const ZebinKernel& kernel : zebin.kernels) fmt::print("// {}\n{}", kernel.name, disassemble(kernel.code));
    return;
  }
  const ZebinKernel& kernel = zebin.kernels[launch.choose_kernel(names)];
  if (launch.request.lists) return fmt::print("{}", disassemble(kernel.code));
  std::optional<Gen9Call> own;
  if (!kernel.call.empty()) own.emplace(kernel.call);
  if (own && !kernel.required_size) fail("{} is not a compute shader, so it can only be listed", kernel.name);
  launch.check_arguments(own ? own->parameters() : parameters_of(kernel));
  Dispatch(zebin, kernel, launch, own ? &*own : nullptr).run();
}

}  // namespace tachylite::tools
