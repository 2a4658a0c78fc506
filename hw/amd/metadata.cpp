#include "hw/amd/metadata.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace tachylite::amd {
namespace {

using Json = nlohmann::json;

/// The parser recurses once for each level, so a depth that no metadata has is refused.
class ShallowParser : public nlohmann::detail::json_sax_dom_parser<Json> {
 public:
  using json_sax_dom_parser::json_sax_dom_parser;
  bool start_object(size_t size) { return descend() && json_sax_dom_parser::start_object(size); }
  bool start_array(size_t size) { return descend() && json_sax_dom_parser::start_array(size); }
  bool end_object() { return --depth_ >= 0 && json_sax_dom_parser::end_object(); }
  bool end_array() { return --depth_ >= 0 && json_sax_dom_parser::end_array(); }

 private:
  bool descend() {
    if (++depth_ > 32) fail("the metadata is nested too deeply");
    return true;
  }

  int depth_ = 0;
};

KernelMetadata read_kernel(const Json& json) {
  Kernel kernel{.name = json.at(".name"),
                .sgpr_count = json.at(".sgpr_count"),
                .vgpr_count = json.at(".vgpr_count"),
                .kernarg_bytes = json.at(".kernarg_segment_size"),
                .most_invocations = json.at(".max_flat_workgroup_size")};
  if (json.contains(".reqd_workgroup_size"))
    kernel.required_size = json[".reqd_workgroup_size"].get<std::array<uint32_t, 3>>();
  for (const Json& argument : json.value(".args", Json::array())) {
    kernel.arguments.push_back({argument.at(".value_kind"), argument.at(".offset"), argument.at(".size"),
                                argument.value(".pointee_align", 1u)});
    const KernelArgument& added = kernel.arguments.back();
    if (uint64_t{added.offset} + added.size_bytes > kernel.kernarg_bytes || added.pointee_alignment == 0) {
      fail("the metadata misplaces argument {} of {}", kernel.arguments.size() - 1, kernel.name);
    }
  }
  return {std::move(kernel), json.at(".symbol")};
}

}  // namespace

std::vector<uint8_t> write_metadata(const Kernel& kernel) {
  Json json = {{".name", kernel.name},
               {".symbol", kernel.name + ".kd"},
               {".kernarg_segment_size", kernel.kernarg_bytes},
               {".kernarg_segment_align", 16},
               {".group_segment_fixed_size", kernel.lds_bytes},
               {".private_segment_fixed_size", kernel.scratch_bytes},
               {".uses_dynamic_stack", kernel.has_dynamic_stack},
               {".wavefront_size", kernel.wave_size},
               {".sgpr_count", kernel.sgpr_count},
               {".vgpr_count", kernel.vgpr_count},
               {".max_flat_workgroup_size", kernel.most_invocations},
               {".args", Json::array()}};
  if (kernel.required_size) json[".reqd_workgroup_size"] = *kernel.required_size;
  for (const KernelArgument& argument : kernel.arguments) {
    json[".args"].push_back(
        {{".value_kind", argument.kind}, {".offset", argument.offset}, {".size", argument.size_bytes}});
    if (argument.kind == "dynamic_shared_pointer") json[".args"].back()[".pointee_align"] = argument.pointee_alignment;
  }
  return Json::to_msgpack({{"amdhsa.version", {1, 2}},
                           {"amdhsa.target", "amdgcn-amd-amdhsa--gfx1030"},
                           {"amdhsa.kernels", Json::array({json})}});
}

std::vector<KernelMetadata> read_metadata(std::span<const uint8_t> bytes) {
  try {
    Json json;
    ShallowParser parser(json);
    Json::sax_parse(bytes.begin(), bytes.end(), &parser, Json::input_format_t::msgpack);
    std::vector<KernelMetadata> kernels;
    for (const Json& kernel : json.at("amdhsa.kernels")) kernels.push_back(read_kernel(kernel));
    return kernels;
  } catch (const Json::exception& error) {
    fail("the metadata cannot be read: {}", error.what());
  }
}

}  // namespace tachylite::amd
