// `tachylite sim` on an AMDHSA code object: starts a kernel's waves as an HSA runtime has the hardware start them.
#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "base/error.h"
#include "hw/amd/code_object.h"
#include "hw/amd/timing.h"
#include "hw/amd/trace.h"
#include "tools/kernel_launch.h"
#include "tools/sim_watch.h"

namespace tachylite::tools {
namespace {

using namespace amd;

/// The dispatch packet, the arguments, scratch and then each buffer lie this far apart.
constexpr uint64_t kRegionStride = uint64_t{1} << 36;
constexpr uint64_t kPacketAddress = kRegionStride, kKernargAddress = 2 * kRegionStride,
                   kScratchAddress = 3 * kRegionStride;
constexpr uint64_t kFirstBufferAddress = 4 * kRegionStride;

constexpr uint32_t kMostInvocations = 1024, kMostKernargBytes = 1 << 20;
/// Of each lane.
constexpr uint32_t kDynamicStackBytes = 16 << 10, kMostScratchBytes = 256 << 10;

/// hsa_kernel_dispatch_packet_t.
struct DispatchPacket {
  uint16_t header = 2;
  uint16_t dimensions = 0;
  std::array<uint16_t, 4> workgroup_size{};
  std::array<uint32_t, 3> grid_size{};
  uint32_t scratch_bytes = 0;
  uint32_t lds_bytes = 0;
  uint64_t kernel_object = 0;
  uint64_t kernarg_address = kKernargAddress;
  std::array<uint64_t, 2> reserved_and_signal{};
};
static_assert(sizeof(DispatchPacket) == 64);

bool is_hidden(const KernelArgument& argument) { return argument.kind.starts_with("hidden_"); }

std::vector<LaunchParameter> parameters_of(const Kernel& kernel) {
  std::vector<LaunchParameter> parameters;
  for (const KernelArgument& argument : kernel.arguments) {
    if (argument.kind == "by_value") {
      parameters.push_back({ArgumentKind::value, argument.size_bytes});
    } else if (argument.kind == "global_buffer" || argument.kind == "dynamic_shared_pointer") {
      parameters.push_back({argument.kind == "global_buffer" ? ArgumentKind::buffer : ArgumentKind::local});
    } else if (!is_hidden(argument)) {
      fail("{} has an argument of kind {}, which the simulator cannot give", kernel.name, argument.kind);
    }
  }
  return parameters;
}

class Dispatch {
 public:
  Dispatch(CodeObject& object, const Kernel& kernel, KernelLaunch& launch)
      : kernel_(kernel),
        launch_(launch),
        program_(object.code(), kernel.wave_size, object.address + object.text.offset),
        entry_(object.address + kernel.entry),
        size_(launch.choose_local_size(kernel.required_size)),
        count_(launch.workgroup_count(size_)),
        invocations_(uint64_t{size_[0]} * size_[1] * size_[2]),
        lds_bytes_(kernel.lds_bytes),
        scratch_bytes_(align_up<uint64_t>(kernel.scratch_bytes, 4) +
                       (kernel.has_dynamic_stack ? kDynamicStackBytes : 0)) {
    if (const uint32_t most = std::min(kernel.most_invocations, kMostInvocations); invocations_ > most) {
      fail("{} was compiled for workgroups of at most {} work-items, not {}", kernel.name, most, invocations_);
    }
    if (scratch_bytes_ > kMostScratchBytes)
      fail("a work-item of {} asks for over {} bytes of scratch", kernel.name, kMostScratchBytes);
    if (kernel.kernarg_bytes > kMostKernargBytes)
      fail("{} has over {} bytes of arguments", kernel.name, kMostKernargBytes);
    fill_arguments();
    if (lds_bytes_ > kMostLdsBytes)
      fail("the kernel needs {} bytes of local memory, and RDNA2 has {}", lds_bytes_, kMostLdsBytes);

    packet_.dimensions = launch.dimensions;
    std::ranges::copy(size_, packet_.workgroup_size.begin());
    packet_.grid_size = launch.global_size;
    packet_.scratch_bytes = scratch_bytes_;
    packet_.lds_bytes = lds_bytes_;
    scratch_.resize(align_up(invocations_, kernel.wave_size) * scratch_bytes_);
    memory_.regions.push_back({kScratchAddress, scratch_.size(), scratch_.data()});
    memory_.regions.push_back({kKernargAddress, kernarg_.size(), kernarg_.data(), false});
    memory_.regions.push_back({kPacketAddress, sizeof packet_, reinterpret_cast<std::byte*>(&packet_), false});
    for (const CodeObject::Section& section : object.sections) {
      memory_.regions.push_back({object.address + section.offset, section.size_bytes,
                                 object.image.data() + section.offset, section.writable});
    }
  }

  void run() {
    Watch<Observer, Tracer, TimedJob, Step, Wave> watch(launch_.request, default_machine());
    Workgroup workgroup(program_, divide_rounding_up(invocations_, kernel_.wave_size), lds_bytes_);
    uint64_t budget = launch_.request.budget;
    for (WorkgroupSize id{}; id[2] < count_[2]; advance(id, count_)) {
      workgroup.restart();
      for (size_t index = 0; index < workgroup.waves().size(); ++index) start(workgroup.waves(), index, id);
      const sim::Outcome outcome =
          amd::run(workgroup, memory_, {.instruction_budget = budget, .observer = watch.start_job(kernel_.name)});
      budget -= std::min(budget, outcome.instructions);
      if (outcome.stop == sim::Stop::finished) continue;
      if (outcome.stop == sim::Stop::over_budget) fail("{}; --budget is {}", outcome.message, launch_.request.budget);
      const std::string cause =
          outcome.stop == sim::Stop::fault
              ? outcome.message
              : fmt::format("a trap that nothing here serves, at {}", program_.describe(workgroup.current().pc - 4));
      fail("workgroup {},{},{}: {}", id[0], id[1], id[2], cause);
    }
    watch.report_timing();
  }

 private:
  /// To the next place in a box, x first. After the last, z is past the end.
  static void advance(WorkgroupSize& id, const WorkgroupSize& size) {
    for (unsigned axis = 0; axis < 3 && ++id[axis] == size[axis] && axis < 2; ++axis) id[axis] = 0;
  }

  /// Printing, heaps and queues are not served: their pointers are null.
  uint64_t hidden_value(std::string_view kind) const {
    if (kind == "hidden_grid_dims") return launch_.dimensions;
    if (kind == "hidden_dynamic_lds_size") return lds_bytes_ - kernel_.lds_bytes;
    if (kind == "hidden_shared_base") return kSharedAperture >> 32;
    if (kind == "hidden_private_base") return kPrivateAperture >> 32;
    const unsigned axis = kind.back() - 'x';
    if (axis > 2) return 0;
    if (kind.starts_with("hidden_block_count_")) return count_[axis];
    if (kind.starts_with("hidden_group_size_")) return size_[axis];
    return kind.starts_with("hidden_global_offset_") ? launch_.global_offset[axis] : 0;
  }

  void fill_arguments() {
    kernarg_.resize(align_up(kernel_.kernarg_bytes, 64));
    size_t index = 0;
    for (const KernelArgument& argument : kernel_.arguments) {
      const auto put = [&](uint64_t value) {
        std::memcpy(kernarg_.data() + argument.offset, &value, std::min(argument.size_bytes, 8u));
      };
      if (is_hidden(argument)) {
        put(hidden_value(argument.kind));
        continue;
      }
      LaunchArgument& given = launch_.arguments[index];
      const uint64_t address = kFirstBufferAddress + index++ * kRegionStride;
      if (given.kind == ArgumentKind::value) {
        std::copy_n(given.bytes.begin(), std::min<size_t>(given.bytes.size(), argument.size_bytes),
                    kernarg_.data() + argument.offset);
      } else if (given.kind == ArgumentKind::local) {
        lds_bytes_ = align_up(lds_bytes_, argument.pointee_alignment);
        put(lds_bytes_);
        lds_bytes_ += given.local_bytes;
      } else if (!given.bytes.empty()) {
        put(address);
        memory_.regions.push_back({address, given.bytes.size(), given.bytes.data()});
      }
    }
  }

  void start(std::span<Wave> waves, size_t index, const WorkgroupSize& workgroup) const {
    Wave& wave = waves[index];
    const uint64_t first = index * wave.size, scratch_offset = first * scratch_bytes_;
    wave.pc = entry_;
    wave.mode = kernel_.mode;
    wave.flat_scratch = kScratchAddress + scratch_offset;
    wave.scratch_bytes = scratch_bytes_;
    wave.set_pair(kExec, low_bits(std::min<uint64_t>(invocations_ - first, wave.size)));

    uint32_t* next = wave.s.data();
    const auto give = [&](bool is_wanted, uint64_t value, unsigned words) {
      for (unsigned n = 0; n < words && is_wanted; ++n) *next++ = static_cast<uint32_t>(value >> 32 * n);
    };
    const auto wants = [&](UserSgprs what) { return (kernel_.user_sgprs & what) != 0; };
    // Swizzled by the lane's number, and with no bounds.
    const uint64_t flags = 20 << 12 | (wave.size == 32 ? 2 : 3) << 21 | 1 << 23 | 1 << 24 | 2 << 28;
    give(wants(kPrivateSegmentBuffer), kScratchAddress | uint64_t{1} << 63, 2);
    give(wants(kPrivateSegmentBuffer), flags << 32 | UINT32_MAX, 2);
    give(wants(kDispatchPointer), kPacketAddress, 2);
    give(wants(kQueuePointer), 0, 2);
    give(wants(kKernargPointer), kKernargAddress, 2);
    give(wants(kDispatchId), 0, 2);
    give(wants(kFlatScratchInit), kScratchAddress, 2);
    give(wants(kPrivateSegmentSize), scratch_bytes_, 1);
    for (unsigned axis = 0; axis < 3; ++axis) give(kernel_.workgroup_id[axis], workgroup[axis], 1);
    give(kernel_.workgroup_info, uint64_t{index == 0} << 31 | index << 20 | index << 6 | waves.size(), 1);
    give(kernel_.scratch_offset, scratch_offset, 1);

    const auto item = static_cast<uint32_t>(first);
    WorkgroupSize id = {item % size_[0], item / size_[0] % size_[1], item / size_[0] / size_[1]};
    for (unsigned lane = 0; lane < wave.size; ++lane, advance(id, size_)) {
      for (unsigned axis = 0; axis < kernel_.local_id_count; ++axis) wave.v(axis)[lane] = id[axis];
    }
  }

  const Kernel& kernel_;
  KernelLaunch& launch_;
  const Program program_;
  const uint64_t entry_;
  const WorkgroupSize size_;
  const WorkgroupSize count_;
  const uint64_t invocations_;
  uint64_t lds_bytes_;
  /// Of each lane.
  const uint64_t scratch_bytes_;
  DispatchPacket packet_;
  std::vector<std::byte> kernarg_, scratch_;
  sim::Memory memory_;
};

}  // namespace

void run_amdhsa_kernel(std::string_view file, KernelLaunch& launch) {
  CodeObject object = read_code_object({reinterpret_cast<const uint8_t*>(file.data()), file.size()});
  if (launch.request.lists && launch.request.kernel.empty()) {
    return fmt::print("{}", disassemble(object.code(), object.kernels[0].wave_size));
  }
  std::vector<std::string> names;
  names.reserve(object.kernels.size());
  for (const Kernel& kernel : object.kernels) names.push_back(kernel.name);
  const Kernel& kernel = object.kernels[launch.choose_kernel(names)];
  if (launch.request.lists) {
    const std::vector<uint32_t> code = object.code();
    const uint64_t offset = kernel.entry - object.text.offset;
    return fmt::print(
        "{}", disassemble(std::span(code).subspan(offset / 4, kernel.code_bytes / 4), kernel.wave_size, offset));
  }
  launch.check_arguments(parameters_of(kernel));
  Dispatch(object, kernel, launch).run();
}

}  // namespace tachylite::tools
