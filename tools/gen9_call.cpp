#include "tools/gen9_call.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "base/error.h"
#include "compiler/passes/bindings.h"
#include "compiler/passes/passes.h"
#include "hw/abi/opencl.h"
#include "hw/intel/instruction.h"
#include "hw/intel/zebin.h"

namespace tachylite::tools {
namespace {

using intel::backend::Preamble;
using intel::backend::Root;

constexpr uint64_t kVersion = 1;

/// The areas after the descriptor sets.
enum Area : uint32_t { resources = abi::kMaxDescriptorSets, dispatch, data, exchange, area_count };
constexpr uint64_t kMostAreaBytes = 1 << 28;
/// Room after the last descriptor, where the other elements of an array of them read as null.
constexpr uint64_t kAreaSlackBytes = 1 << 16;

constexpr uint64_t address_of_area(uint32_t area) { return uint64_t{area + 1} << 32; }

/// The section is little-endian 64-bit numbers, in this order. A list starts with its length.
template <typename Stream>
void visit(Stream& stream, Gen9Interface& interface, Preamble& preamble, std::vector<std::byte>& constants) {
  uint64_t version = kVersion;
  stream.numbers(version);
  if (version != kVersion) fail("its .tachylite_call is of version {}, and only {} can be read", version, kVersion);
  stream.numbers(interface.is_opencl, preamble.pushed_bytes);
  stream.list(interface.arguments, [&](ArgumentPlace& each) {
    stream.numbers(each.parameter.kind, each.parameter.size_bytes, each.area, each.offset_bytes);
  });
  stream.list(preamble.fetches, [&](Preamble::Fetch& each) {
    stream.numbers(each.base, each.displacement, each.size_bytes, each.limit, each.end_bytes);
  });
  stream.list(preamble.pushes,
              [&](Preamble::Push& each) { stream.numbers(each.value, each.offset_bytes, each.size_bytes); });
  stream.list(preamble.surfaces,
              [&](Preamble::Surface& each) { stream.numbers(each.base, each.size, each.granule_bytes); });
  stream.list(constants, [&](std::byte& each) { stream.numbers(each); });
}

struct Writer {
  std::vector<uint64_t> words;

  void numbers(const auto&... each) { (words.push_back(static_cast<uint64_t>(each)), ...); }
  void list(auto& items, const auto& visit_item) {
    numbers(items.size());
    std::ranges::for_each(items, visit_item);
  }
};

struct Reader {
  std::span<const uint8_t> bytes;

  uint64_t next() {
    uint64_t word = 0;
    if (bytes.size() < sizeof word) fail("its .tachylite_call is cut short");
    std::memcpy(&word, bytes.data(), sizeof word);
    bytes = bytes.subspan(sizeof word);
    return word;
  }
  template <typename... Numbers>
  void numbers(Numbers&... each) {
    ((each = static_cast<Numbers>(next())), ...);
  }
  void list(auto& items, const auto& visit_item) {
    for (uint64_t left = next(); left > 0; --left) visit_item(items.emplace_back());
  }
};

bool is_sound(const Preamble& preamble) {
  auto known = static_cast<size_t>(Root::count);
  for (const Preamble::Fetch& fetch : preamble.fetches) {
    if (std::max(fetch.base, fetch.limit) >= known++ || fetch.size_bytes > sizeof(uint64_t)) return false;
  }
  const auto fits = [&](const Preamble::Push& push) {
    return push.value < known && push.size_bytes <= sizeof(uint64_t) && push.offset_bytes < preamble.pushed_bytes &&
           push.size_bytes <= preamble.pushed_bytes - push.offset_bytes;
  };
  const auto exists = [&](const Preamble::Surface& surface) {
    return std::max(surface.base, surface.size) < known && surface.granule_bytes != 0;
  };
  return preamble.pushed_bytes <= (intel::kRegisterCount - intel::backend::kPushedRegister) * intel::kRegisterBytes &&
         std::ranges::all_of(preamble.pushes, fits) && std::ranges::all_of(preamble.surfaces, exists);
}

std::vector<ArgumentPlace> opencl_arguments(const spirv::KernelSignature& signature, const spirv::KernelShape& shape) {
  std::vector<ArgumentPlace> places;
  size_t locals = 0;
  for (const spirv::KernelParameter& each : signature.parameters) {
    const size_t offset = each.kind == ArgumentKind::value
                              ? offsetof(abi::KernelSet, values) + each.offset_bytes
                              : offsetof(abi::KernelSet, buffers) + places.size() * sizeof(abi::BufferDescriptor);
    const uint32_t size = each.kind == ArgumentKind::local ? shape.local_bytes.at(locals++) : each.size_bytes;
    places.push_back({{each.kind, size}, 0, static_cast<uint32_t>(offset)});
  }
  return places;
}

std::vector<ArgumentPlace> vulkan_arguments(const ir::Shader& shader) {
  std::vector<ArgumentPlace> places;
  const abi::ResourceLayout layout = passes::make_up_layout(shader);
  for (uint32_t set = 0; set < layout.sets.size(); ++set) {
    for (const abi::BindingLayout& binding : layout.sets[set]) {
      if (binding.type != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) continue;
      places.push_back({{ArgumentKind::buffer}, set, binding.offset_bytes});
    }
  }
  const auto key = [](const ArgumentPlace& place) { return std::pair(place.area, place.offset_bytes); };
  std::ranges::sort(places, {}, key);
  places.erase(std::ranges::unique(places, {}, key).begin(), places.end());
  const auto pushed = std::ranges::find(shader.variables, ir::Storage::push_constant, &ir::Variable::storage);
  if (pushed != shader.variables.end()) {
    places.push_back({{ArgumentKind::value, passes::extent_bytes(*(*pushed)->type)},
                      resources,
                      offsetof(abi::ShaderResources, push_constants)});
  }
  return places;
}

template <typename T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

}  // namespace

Gen9Interface interface_of(const ir::Shader& shader, const spirv::KernelSignature& signature,
                           const spirv::KernelShape& shape) {
  const ir::ShaderInfo& info = shader.info;
  return {.name = shader.entry().name.empty() ? "main" : shader.entry().name,
          .arguments = info.opencl ? opencl_arguments(signature, shape) : vulkan_arguments(shader),
          .workgroup_size = info.stage == ir::Stage::compute ? std::optional(info.workgroup_size) : std::nullopt,
          .is_opencl = info.opencl};
}

std::vector<uint8_t> write_gen9_kernel(const intel::backend::Binary& binary, const Gen9Interface& interface) {
  Writer writer;
  auto copies = std::tuple(interface, binary.preamble, binary.data);
  std::apply([&](auto&... each) { visit(writer, each...); }, copies);
  const auto* call = reinterpret_cast<const uint8_t*>(writer.words.data());
  return intel::write_zebin({.name = interface.name,
                             .code = binary.code,
                             .simd_size = binary.lanes,
                             .shared_bytes = binary.shared_bytes,
                             .scratch_bytes = binary.scratch_bytes,
                             .thread_payload = {{.kind = "local_index", .size_bytes = intel::kRegisterBytes}},
                             .required_size = interface.workgroup_size,
                             .call = {call, call + writer.words.size() * sizeof(uint64_t)}});
}

Gen9Call::Gen9Call(std::span<const uint8_t> section) : areas_(area_count) {
  Reader reader{section};
  visit(reader, interface_, preamble_, areas_[data]);
  const auto has_a_place = [](const ArgumentPlace& place) {
    return place.area <= resources && place.parameter.kind <= ArgumentKind::local;
  };
  if (!is_sound(preamble_) || !std::ranges::all_of(interface_.arguments, has_a_place)) {
    fail("its .tachylite_call is damaged");
  }
}

std::vector<LaunchParameter> Gen9Call::parameters() const {
  std::vector<LaunchParameter> list(interface_.arguments.size());
  std::ranges::transform(interface_.arguments, list.begin(), &ArgumentPlace::parameter);
  return list;
}

void Gen9Call::write(uint32_t area, uint64_t offset_bytes, std::span<const std::byte> bytes) {
  const uint64_t end = offset_bytes + bytes.size() + kAreaSlackBytes;
  if (end > kMostAreaBytes) fail("an argument lies {} bytes into its descriptor set, which is too far", offset_bytes);
  areas_[area].resize(std::max<size_t>(areas_[area].size(), end));
  std::ranges::copy(bytes, &areas_[area][offset_bytes]);
}

void Gen9Call::bind(const KernelLaunch& launch, const WorkgroupSize& local_size,
                    const std::function<uint64_t(size_t index)>& buffer_address, sim::Memory& memory) {
  abi::ShaderResources bound;
  for (uint32_t set = 0; set < bound.sets.size(); ++set) bound.sets[set] = address_of_area(set);
  write(resources, 0, bytes_of(bound));
  const abi::WorkProperties work = launch.work_properties(local_size);
  write(dispatch, 0, bytes_of(abi::DispatchParameters{work.workgroup_count}));
  write(exchange, 0, {});
  if (interface_.is_opencl) write(0, offsetof(abi::KernelSet, work), bytes_of(work));

  for (size_t index = 0; index < interface_.arguments.size(); ++index) {
    const auto& [parameter, area, offset_bytes] = interface_.arguments[index];
    const LaunchArgument& given = launch.arguments[index];
    if (given.kind == ArgumentKind::value) write(area, offset_bytes, given.bytes);
    if (given.kind == ArgumentKind::buffer) {
      const abi::BufferDescriptor descriptor{buffer_address(index), static_cast<uint32_t>(given.bytes.size())};
      write(area, offset_bytes, bytes_of(descriptor));
    }
    if (given.kind == ArgumentKind::local && given.local_bytes > parameter.size_bytes) {
      fail("argument {} asks for {} bytes of local memory, and was compiled for {}", index, given.local_bytes,
           parameter.size_bytes);
    }
  }
  for (uint32_t area = 0; area < area_count; ++area) {
    memory.regions.push_back({address_of_area(area), areas_[area].size(), areas_[area].data()});
  }
}

intel::backend::Prepared Gen9Call::prepare(const std::array<uint32_t, 3>& workgroup, const sim::Memory& memory) const {
  const abi::KernelArguments arguments{.resources = address_of_area(resources),
                                       .parameters = address_of_area(dispatch),
                                       .words = {workgroup[0], workgroup[1], workgroup[2]}};
  return intel::backend::prepare(preamble_, arguments, {address_of_area(data), address_of_area(exchange)}, memory);
}

}  // namespace tachylite::tools
