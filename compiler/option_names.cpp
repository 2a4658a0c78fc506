#include "compiler/option_names.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "base/error.h"
#include "hw/abi/kernel.h"

namespace tachylite::compiler {
namespace {

/// Gives the value's position among the names.
size_t choose(std::string_view value, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, value);
  if (found != names.end()) return found - names.begin();
  std::string valid;
  for (const std::string_view name : names) valid += fmt::format(" {}", name);
  fail("'{}' is none of:{}", value, valid);
}

void parse(std::string_view value, bool& flag) { flag = value.empty() || choose(value, {"0", "1"}) != 0; }

void parse(std::string_view value, uint32_t& number) {
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (error != std::errc() || end != value.data() + value.size()) fail("'{}' is not a number", value);
}

void parse(std::string_view value, std::optional<uint32_t>& number) { parse(value, number.emplace()); }

void parse(std::string_view value, AddressFormat& format) {
  format = AddressFormat(choose(value, {"offset32", "global64", "bounded", "index_offset", "index_offset_packed"}));
}

struct Option {
  std::string_view name;
  void (*set)(CompilerOptions& options, std::string_view value);
};

#define TL_OPTION(name) {#name, [](CompilerOptions& options, std::string_view value) { parse(value, options.name); }}
constexpr Option kOptions[] = {
    TL_OPTION(subgroup_size),
    TL_OPTION(divergence.view_index_uniform),
    TL_OPTION(divergence.one_primitive),
    TL_OPTION(divergence.one_patch_in_control),
    TL_OPTION(divergence.one_patch_in_evaluation),
    TL_OPTION(buffer_format),
    TL_OPTION(max_selected_elements),
    TL_OPTION(zero_based_vertex_index),
    TL_OPTION(combine_clip_cull_distances),
    TL_OPTION(input_attachments.position_location),
    TL_OPTION(input_attachments.layer_location),
    TL_OPTION(draw_parameters),
    TL_OPTION(flip_y),
    TL_OPTION(native_math),
    TL_OPTION(clamp_image_array_sizes),
    TL_OPTION(lower_subgroups.votes),
    TL_OPTION(lower_subgroups.quads),
    TL_OPTION(lower_subgroups.boolean_shuffles),
    TL_OPTION(lower_subgroups.wide_shuffles),
    TL_OPTION(lower_doubles.divide),
    TL_OPTION(lower_doubles.square_root),
    TL_OPTION(lower_doubles.truncate),
    TL_OPTION(lower_doubles.floor),
    TL_OPTION(lower_doubles.ceil),
    TL_OPTION(lower_doubles.round_even),
    TL_OPTION(lower_int64.add),
    TL_OPTION(lower_int64.multiply),
    TL_OPTION(lower_int64.multiply_high),
    TL_OPTION(lower_int64.divide),
    TL_OPTION(lower_int64.compare),
    TL_OPTION(lower_int64.min_max),
    TL_OPTION(lower_int64.logic),
    TL_OPTION(lower_int64.shift),
    TL_OPTION(lower_int64.bit_scan),
    TL_OPTION(shader_calls.address_format),
    TL_OPTION(shader_calls.stack_alignment),
};
#undef TL_OPTION

}  // namespace

void set_option(CompilerOptions& options, std::string_view assignment) {
  const std::string_view name = assignment.substr(0, assignment.find('='));
  const std::string_view value = assignment.substr(std::min(name.size() + 1, assignment.size()));
  bool is_known = false;
  std::string valid;
  for (const Option& option : kOptions) {
    valid += fmt::format(" {}", option.name);
    if (name != option.name && name != option.name.substr(0, option.name.find('.'))) continue;
    option.set(options, value);
    is_known = true;
  }
  if (!is_known) fail("there is no option '{}'; there are:{}", name, valid);
  const uint32_t size = options.subgroup_size;
  if (!std::has_single_bit(size) || size < 4 || size > abi::kMaxSubgroupSize) {
    fail("a subgroup's size is a power of two from 4 to {}, not {}", abi::kMaxSubgroupSize, size);
  }
}

}  // namespace tachylite::compiler
