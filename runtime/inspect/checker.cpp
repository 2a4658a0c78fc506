// The faults that a probe's values show by themselves.
#include "runtime/inspect/checker.h"

#include <algorithm>

#include <utility>
#include "base/bits.h"
#include "base/error.h"
#include "hw/abi/image_descriptor.h"
#include "runtime/inspect/values.h"

namespace tachylite::runtime::inspect {
namespace {

using ir::Storage;
using probes::Kind;

/// An address this far past a buffer probably came from it.
constexpr uint64_t kNearBytes = uint64_t{1} << 20;

std::string_view index_fault_kind(Storage storage) {
  switch (storage) {
    case Storage::shared: return "out-of-bounds-shared";
    case Storage::uniform_buffer:
    case Storage::storage_buffer:
    case Storage::push_constant:
    case Storage::physical: return "out-of-bounds-buffer";
    default: return "out-of-bounds-private";
  }
}

std::string list(std::span<const uint32_t> numbers, std::string_view between) {
  std::string text;
  for (const uint32_t number : numbers)
    text += fmt::format("{}{}", text.empty() ? "" : between, static_cast<int32_t>(number));
  return text;
}

}  // namespace

std::string_view verb_of(probes::Access access) {
  constexpr auto kVerbs =
      std::to_array<std::string_view>({"read", "write", "atomic read", "atomic write", "atomic update"});
  return kVerbs[static_cast<size_t>(access)];
}

Finding Checker::make_finding(const ProbeCall& call, uint32_t lane, std::string_view kind, std::string message) const {
  Finding finding{kind, std::move(message), {{verb_of(call.site.access), &call.site, call.identity(lane)}}};
  finding.place(inspector_.names(), call.site.shader->number, work_);
  return finding;
}

void Checker::check(const ProbeCall& call, const Work* work) {
  work_ = work;
  const Kind kind = call.site.kind;
  if (kind == Kind::workgroup_start) return start_workgroup(call);
  const bool has_history = shader_ == call.site.shader;
  switch (kind) {
    case Kind::shared_access:
    case Kind::written_variables:
    case Kind::buffer_access:
    case Kind::subgroup_barrier:
    case Kind::synchronization: return has_history ? record(call, call.lane_mask) : void();
    case Kind::barrier_arrival: return has_history ? arrive(call) : void();
    case Kind::barrier_departure: return has_history ? depart(call) : void();
    case Kind::uniform_index: return check_uniformity(call);
    case Kind::physical_access: {
      uint64_t valid = 0;
      call.for_each_lane([&](uint32_t lane) { valid |= uint64_t{check_address(call, lane)} << lane; });
      return has_history && call.site.tag != 0 ? record(call, valid) : void();
    }
    case Kind::buffer_bounds:
    case Kind::image_bounds:
      return call.for_each_lane([&](uint32_t lane) {
        // A null descriptor is either allowed or reported as unwritten.
        const uint64_t address = call.address(lane);
        if (kind == Kind::buffer_bounds ? address == 0
                                        : pointer_to<const abi::ImageDescriptor>(address)->key.format == 0)
          return;
        report(call, 0, 1, [&] {
          return kind == Kind::buffer_bounds ? describe_buffer_fault(call, lane) : describe_image_fault(call, lane);
        });
      });
    default: return report(call, 0, call.lane_count(), [&] { return describe_value_fault(call); });
  }
}

Finding Checker::describe_value_fault(const ProbeCall& call) const {
  const probes::Site& site = call.site;
  const uint32_t lane = call.first_lane();
  const auto index = static_cast<int32_t>(call.value(0, lane));
  const auto words_from = [&](uint32_t first) {
    std::vector<uint32_t> words(word_count(site.shapes));
    for (uint32_t& word : words) word = call.value(first++, lane);
    return words;
  };
  Finding finding = make_finding(call, lane, {}, {});
  switch (site.kind) {
    case Kind::array_index:
      finding.kind = index_fault_kind(site.storage);
      finding.message =
          fmt::format("index {} is outside '{}', which has {} elements", index, site.subject, site.extent);
      return finding;
    case Kind::descriptor_index:
      finding.kind = "out-of-bounds-descriptor";
      finding.message = fmt::format("index {} is outside '{}' ({}), which has {} descriptors", index, site.subject,
                                    site.binding, site.extent);
      break;
    case Kind::unwritten_descriptor:
      finding.kind = "unwritten-descriptor";
      finding.message = fmt::format("the descriptor of '{}{}' ({}) was never written, or its set is not bound",
                                    site.subject, site.extent != 0 ? fmt::format("[{}]", index) : "", site.binding);
      break;
    case Kind::not_finite: {
      finding.kind = "not-finite";
      finding.message = fmt::format("'{}' is given {}", site.subject, fill_in("{}", site.shapes, words_from(1)));
      finding.deeds[0].verb = "written";
      if (index != 0)
        finding.deeds.push_back({"probably made", &inspector_.catalog()->site(index), call.identity(lane)});
      return finding;
    }
    case Kind::invalid_ray:
      finding.kind = "invalid-ray";
      finding.message =
          fill_in("a ray from {} along {} has t from {} to {}; its vectors must be finite, and 0 <= tMin <= tMax",
                  site.shapes, words_from(0));
      break;
    default:
      finding.kind = "ray-query-misuse";
      finding.message = fmt::format("{} is not defined here: {}", site.opcode, site.subject);
  }
  finding.deeds[0].verb = "use";
  return finding;
}

Finding Checker::describe_buffer_fault(const ProbeCall& call, uint32_t lane) const {
  const probes::Site& site = call.site;
  const std::optional<Names::Resource> buffer = inspector_.names().find(call.address(lane), 1);
  Finding finding = make_finding(call, lane, "out-of-bounds-buffer",
                                 fmt::format("{} of {} bytes at offset {} of '{}', but {} has only {} bytes of {}",
                                             verb_of(site.access), site.extent, call.value(2, lane), site.subject,
                                             site.binding.empty() ? "its descriptor" : site.binding,
                                             call.value(3, lane), buffer ? buffer->describe() : "memory"));
  if (buffer) finding.resource = buffer->name;
  return finding;
}

Finding Checker::describe_image_fault(const ProbeCall& call, uint32_t lane) const {
  const probes::Site& site = call.site;
  const auto& view = *pointer_to<const abi::ImageDescriptor>(call.address(lane));
  const std::array texel = {call.value(2, lane), call.value(3, lane), call.value(4, lane)};
  const std::array size = {view.width, view.height, view.depth};
  std::optional<Names::Resource> resource = inspector_.names().find(view.address, 1, true);
  if (!resource || resource->is_freed) resource = inspector_.names().find(view.address, 1);

  std::string message = fmt::format("{} of texel ({})", verb_of(site.access), list({texel.data(), site.extent}, ", "));
  if (call.value(5, lane) != 0) message += fmt::format(", level {},", static_cast<int32_t>(call.value(5, lane)));
  if (call.value(6, lane) != 0) message += fmt::format(", sample {},", static_cast<int32_t>(call.value(6, lane)));
  message +=
      fmt::format(" of '{}', but its view of {} is {}", site.subject, resource ? resource->describe() : "an image",
                  list({size.data(), view.depth > 1 ? 3 : std::min<size_t>(site.extent, 2)}, " x "));
  if (call.value(5, lane) != 0) message += fmt::format(", with {} levels", view.level_count);
  if (call.value(6, lane) != 0) message += fmt::format(", with {} samples", view.sample_count);
  Finding finding = make_finding(call, lane, "out-of-bounds-image", std::move(message));
  if (resource) finding.resource = resource->name;
  return finding;
}

void Checker::check_uniformity(const ProbeCall& call) {
  const uint32_t first = call.first_lane();
  uint32_t other = first;
  call.for_each_lane([&](uint32_t lane) {
    if (other == first && call.value(0, lane) != call.value(0, first)) other = lane;
  });
  if (other == first) return;
  report(call, 0, call.lane_count(), [&] {
    Finding finding =
        make_finding(call, first, "non-uniform-index",
                     fmt::format("'{}' ({}) is indexed with both {} and {} in one subgroup, but the index is "
                                 "not marked NonUniform",
                                 call.site.subject, call.site.binding, call.value(0, first), call.value(0, other)));
    finding.deeds = {{"use", &call.site, call.identity(first)}, {"use", &call.site, call.identity(other)}};
    return finding;
  });
}

bool Checker::check_address(const ProbeCall& call, uint32_t lane) {
  const Names& names = inspector_.names();
  if (const uint64_t generation = names.generation(); std::exchange(known_generation_, generation) != generation) {
    known_buffers_ = {};
  }
  const uint64_t address = call.address(lane);
  const uint32_t bytes = call.site.extent;
  for (const Names::Resource& known : known_buffers_) {
    if (known.holds(address, bytes)) return true;
  }
  const std::optional<Names::Resource> buffer = names.find(address, bytes);
  if (buffer && !buffer->is_freed) {
    known_buffers_[next_known_++ % known_buffers_.size()] = *buffer;
    return true;
  }
  // Variants below this are the tags of rivals.
  report(call, probes::kLastTag + (buffer ? 2 : 1), 1, [&] {
    std::string message = fmt::format("{} of {} bytes of '{}' at address {:#x}, ", verb_of(call.site.access), bytes,
                                      call.site.subject, address);
    std::optional<Names::Resource> blamed = buffer ? buffer : names.buffer_below(address);
    if (buffer) {
      message += fmt::format("in {}, which has been destroyed or has had its memory freed", buffer->describe());
    } else if (blamed && address - blamed->address < blamed->size_bytes + kNearBytes) {
      message += fmt::format("which is offset {} from {}, of {} bytes", address - blamed->address, blamed->describe(),
                             blamed->size_bytes);
    } else {
      message += "which is in no buffer";
      blamed.reset();
    }
    Finding finding = make_finding(call, lane, buffer ? "freed-address" : "wild-address", std::move(message));
    if (blamed) finding.resource = blamed->name;
    return finding;
  });
  return false;
}

}  // namespace tachylite::runtime::inspect
