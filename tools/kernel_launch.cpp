// From the command line to a KernelLaunch, and the checks that it suits a kernel.
#include "tools/kernel_launch.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <numeric>

#include "base/bits.h"
#include "base/error.h"
#include "base/log.h"
#include "compiler/ir/alu.h"
#include "tools/files.h"

namespace tachylite::tools {
namespace {

constexpr uint32_t kMaxWorkgroupItems = 1024;
constexpr uint32_t kDefaultWorkgroupItems = 64;
constexpr uint32_t kDefaultLocalBytes = 4096;
constexpr uint64_t kMaxBufferBytes = uint64_t{1} << 28;
constexpr uint64_t kMaxLocalBytes = uint64_t{1} << 20;

struct NumberType {
  std::string_view name;
  unsigned bits;
};

constexpr NumberType kNumberTypes[] = {{"i8", 8},   {"u8", 8},   {"i16", 16}, {"u16", 16}, {"i32", 32}, {"u32", 32},
                                       {"i64", 64}, {"u64", 64}, {"f16", 16}, {"f32", 32}, {"f64", 64}};

/// What precedes the first mark, and what follows it.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char mark) {
  const size_t at = text.find(mark);
  return {text.substr(0, at), at == std::string_view::npos ? std::string_view() : text.substr(at + 1)};
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> items;
  for (size_t left = std::ranges::count(text, ',') + 1; left > 0; --left) {
    const auto [item, rest] = cut(text, ',');
    items.push_back(item);
    text = rest;
  }
  return items;
}

std::optional<uint64_t> to_whole_number(std::string_view text) {
  const bool is_hex = text.starts_with("0x");
  const char* const end = text.data() + text.size();
  uint64_t number = 0;
  const std::from_chars_result read = std::from_chars(text.data() + (is_hex ? 2 : 0), end, number, is_hex ? 16 : 10);
  return read.ec == std::errc() && read.ptr == end ? std::optional(number) : std::nullopt;
}

uint64_t parse_number(std::string_view text, uint64_t least, uint64_t most) {
  const std::optional<uint64_t> number = to_whole_number(text);
  if (!number || *number < least || *number > most) fail("'{}' is not a whole number from {} to {}", text, least, most);
  return *number;
}

template <typename Float>
Float parse_float(std::string_view text, const NumberType& type) {
  Float number = 0;
  const std::from_chars_result read = std::from_chars(text.data(), text.data() + text.size(), number);
  if (read.ec != std::errc() || read.ptr != text.data() + text.size()) fail("'{}' is not an {}", text, type.name);
  return number;
}

/// Hexadecimal gives the bits, whatever the type.
uint64_t parse_bits(std::string_view text, const NumberType& type) {
  if (type.name[0] == 'u' || text.starts_with("0x")) return parse_number(text, 0, low_bits(type.bits));
  if (type.name == "f32") return std::bit_cast<uint32_t>(parse_float<float>(text, type));
  if (type.name[0] == 'f') return ir::float_to_bits(parse_float<double>(text, type), ir::float_type(type.bits));
  const bool is_negative = text.starts_with('-');
  const std::optional<uint64_t> size = to_whole_number(text.substr(is_negative ? 1 : 0));
  if (!size || *size > low_bits(type.bits - 1) + (is_negative ? 1 : 0)) fail("'{}' is not an {}", text, type.name);
  return is_negative ? 0 - *size : *size;
}

std::vector<std::byte> parse_value(std::string_view text, const NumberType& type) {
  std::vector<std::string_view> items = split_at_commas(text);
  // A vector of three takes the room of four.
  if (items.size() == 3) items.emplace_back("0");
  std::vector<std::byte> bytes;
  for (const std::string_view item : items) {
    const uint64_t bits = parse_bits(item, type);
    for (unsigned shift = 0; shift < type.bits; shift += 8) bytes.push_back(static_cast<std::byte>(bits >> shift));
  }
  return bytes;
}

std::string path_of(std::string_view text) {
  if (text.empty()) fail("a file's name is missing");
  return std::string(text);
}

std::vector<std::byte> read_bytes(std::string_view path) {
  const std::string text = read_file(path_of(path));
  if (text.empty()) fail("{} is empty", path);
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

LaunchArgument parse_argument(std::string_view text) {
  const auto [form, rest] = cut(text, ':');
  const auto [first, second] = cut(rest, ':');
  if (text == "null") return {.kind = ArgumentKind::buffer};
  if (form == "in") return {.kind = ArgumentKind::buffer, .bytes = read_bytes(rest)};
  if (form == "inout") return {.kind = ArgumentKind::buffer, .bytes = read_bytes(first), .output = path_of(second)};
  if (form == "out") {
    return {.kind = ArgumentKind::buffer,
            .bytes = std::vector<std::byte>(parse_number(first, 1, kMaxBufferBytes)),
            .output = path_of(second)};
  }
  if (form == "local") {
    return {.kind = ArgumentKind::local, .local_bytes = static_cast<uint32_t>(parse_number(rest, 1, kMaxLocalBytes))};
  }
  if (form == "value") return {.bytes = read_bytes(rest)};
  std::string names;
  for (const NumberType& type : kNumberTypes) {
    if (type.name == form) return {.bytes = parse_value(rest, type)};
    names += fmt::format(" {}", type.name);
  }
  fail(
      "an argument is in:FILE, out:BYTES:FILE, inout:FILE:FILE, null, local:BYTES, value:FILE or TYPE:NUMBER, with "
      "one of the types{}",
      names);
}

template <typename Number>
std::array<Number, 3> parse_dimensions(std::string_view option, std::string_view text, Number least) {
  std::array<Number, 3> numbers = {least, least, least};
  try {
    const std::vector<std::string_view> items = split_at_commas(text);
    if (items.size() > numbers.size()) fail("there are at most three dimensions");
    for (size_t axis = 0; axis < items.size(); ++axis) {
      numbers[axis] = static_cast<Number>(parse_number(items[axis], least, low_bits(sizeof(Number) * 8)));
    }
  } catch (const Error& error) {
    fail("{} {}: {}", option, text, error.what());
  }
  return numbers;
}

std::string describe(const WorkgroupSize& size) { return fmt::format("{},{},{}", size[0], size[1], size[2]); }

WorkgroupSize parse_sizes(std::string_view option, std::string_view text) {
  return parse_dimensions<uint32_t>(option, text, 1);
}

WorkgroupSize agree_on_size(const std::optional<WorkgroupSize>& required, const std::optional<WorkgroupSize>& given,
                            uint32_t default_width) {
  if (required && given && *required != *given) {
    fail("--local-size is {}, but the kernel requires {}", describe(*given), describe(*required));
  }
  return required.value_or(given.value_or(WorkgroupSize{default_width, 1, 1}));
}

std::string describe(const LaunchParameter& parameter) {
  if (parameter.kind == ArgumentKind::value) return fmt::format("a value of {} bytes", parameter.size_bytes);
  return parameter.kind == ArgumentKind::buffer ? "a buffer" : "local memory";
}

}  // namespace

size_t choose_kernel(std::span<const std::string> names, const std::string& wanted) {
  if (names.empty()) fail("it holds no kernel");
  if (wanted.empty() && names.size() == 1) return 0;
  std::string all;
  for (size_t index = 0; index < names.size(); ++index) {
    if (names[index] == wanted) return index;
    all += (all.empty() ? "" : ", ") + names[index];
  }
  if (wanted.empty()) fail("choose one of its kernels with --kernel: {}", all);
  fail("it has no kernel '{}'; it has {}", wanted, all);
}

void KernelLaunch::check_arguments(std::span<const LaunchParameter> parameters) const {
  if (parameters.size() != arguments.size()) {
    std::string all;
    for (const LaunchParameter& parameter : parameters) all += (all.empty() ? ": " : ", ") + describe(parameter);
    fail("--arg is given {} times, but the kernel takes {}{}", arguments.size(), parameters.size(), all);
  }
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string given = describe({arguments[index].kind, static_cast<uint32_t>(arguments[index].bytes.size())});
    const std::string wanted = describe(parameters[index]);
    if (given == wanted) continue;
    fail("--arg {} is {}, but the kernel's argument {} is {}", request.arguments[index], given, index, wanted);
  }
}

WorkgroupSize KernelLaunch::choose_local_size(const std::optional<WorkgroupSize>& required) const {
  const WorkgroupSize size = agree_on_size(required, local_size, std::gcd(global_size[0], kDefaultWorkgroupItems));
  uint64_t items = 1;
  for (size_t axis = 0; axis < size.size(); ++axis) {
    items *= size[axis];
    if (items == 0 || items > kMaxWorkgroupItems) {
      fail("a workgroup cannot be {}: it has 1 to {} work-items", describe(size), kMaxWorkgroupItems);
    }
    if (global_size[axis] % size[axis] != 0) {
      fail("the global size {} is not a multiple of the local size {}", describe(global_size), describe(size));
    }
  }
  return size;
}

std::array<uint32_t, 3> KernelLaunch::workgroup_count(const WorkgroupSize& size) const {
  return {global_size[0] / size[0], global_size[1] / size[1], global_size[2] / size[2]};
}

abi::WorkProperties KernelLaunch::work_properties(const WorkgroupSize& size) const {
  abi::WorkProperties work{.workgroup_count = workgroup_count(size), .dimensions = dimensions};
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (global_offset[axis] > (uint64_t{1} << 32) - global_size[axis]) {
      fail("with --global-offset {}, the ids would not fit 32 bits", request.global_offset);
    }
    work.global_offset[axis] = static_cast<uint32_t>(global_offset[axis]);
  }
  for (size_t index = 0; index < std::min<size_t>(arguments.size(), abi::kMaxKernelArguments); ++index) {
    const bool is_null = arguments[index].kind == ArgumentKind::buffer && arguments[index].bytes.empty();
    if (is_null) work.null_arguments[index / 32] |= 1U << index % 32;
  }
  return work;
}

spirv::KernelShape choose_shape(const CompileRequest& request, const spirv::KernelSignature& signature) {
  std::optional<WorkgroupSize> given;
  if (!request.local_size.empty()) given = parse_sizes("--local-size", request.local_size);
  if (!given && !signature.required_local_size) {
    log_message("the kernel is compiled for workgroups of {}; --local-size chooses", kDefaultWorkgroupItems);
  }
  spirv::KernelShape shape{agree_on_size(signature.required_local_size, given, kDefaultWorkgroupItems)};

  const size_t count = std::ranges::count(signature.parameters, ArgumentKind::local, &spirv::KernelParameter::kind);
  for (const std::string& text : request.local_bytes)
    shape.local_bytes.push_back(parse_number(text, 1, kMaxLocalBytes));
  if (count != 0 && shape.local_bytes.empty()) {
    log_message("each argument in local memory gets {} bytes; --local-bytes chooses", kDefaultLocalBytes);
    shape.local_bytes.assign(count, kDefaultLocalBytes);
  }
  if (shape.local_bytes.size() != count) {
    fail("--local-bytes has {} sizes, but the kernel has {} arguments in local memory", shape.local_bytes.size(),
         count);
  }
  return shape;
}

KernelLaunch parse_launch(const SimulateRequest& request) {
  if (request.global_size.empty()) fail("a kernel needs --global-size");
  KernelLaunch launch{.request = request,
                      .dimensions = static_cast<uint32_t>(split_at_commas(request.global_size).size()),
                      .global_size = parse_sizes("--global-size", request.global_size)};
  if (!request.local_size.empty()) launch.local_size = parse_sizes("--local-size", request.local_size);
  if (!request.global_offset.empty()) {
    launch.global_offset = parse_dimensions<uint64_t>("--global-offset", request.global_offset, 0);
    if (split_at_commas(request.global_offset).size() > launch.dimensions) {
      fail("--global-offset has more dimensions than --global-size");
    }
  }
  for (const std::string& text : request.arguments) {
    try {
      launch.arguments.push_back(parse_argument(text));
    } catch (const Error& error) {
      fail("--arg {}: {}", text, error.what());
    }
  }
  return launch;
}

}  // namespace tachylite::tools
