#include "base/settings.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "base/error.h"

namespace tachylite {
namespace {

constexpr uint32_t kMaxThreads = 1024;
constexpr double kCheckedTimeLimitSeconds = 10;
constexpr double kLongestTimeLimitSeconds = 1e6;

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> items;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    items.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return items;
}

/// A switch, a list of passes that each mention adds to, or a choice of number.
struct DebugFlag {
  std::string_view name;
  std::string_view meaning;
  bool DebugSettings::* enabled = nullptr;
  std::vector<std::string> DebugSettings::* passes = nullptr;
  uint32_t DebugSettings::* number = nullptr;
};

constexpr auto kDebugFlags = std::to_array<DebugFlag>({
    {"help", "Lists the settings and these flags", &DebugSettings::help},
    {"ir", "Prints each shader's IR as its pipeline is made", &DebugSettings::print_ir},
    {"kernels", "Prints each kernel: a shader specialised for the state in use", &DebugSettings::print_kernels},
    {"vector", "Prints each kernel's vector IR", &DebugSettings::print_vector_ir},
    {"llvm", "Prints the LLVM IR and assembly of each kernel that gets machine code", &DebugSettings::print_llvm},
    {"validate", "Validates the IR after every pass, as debug builds do", &DebugSettings::validate},
    {"timing", "Prints how long each compilation took", &DebugSettings::timing},
    {"generic-images", "Specialises no shader on the images and samplers bound", &DebugSettings::generic_images},
    {"baseline-cpu", "The same as `TACHYLITE_INSTRUCTION_SET=sse2`", &DebugSettings::baseline_cpu},
    {"print=PASS", "Prints the IR after that pass, or after `all`", nullptr, &DebugSettings::print_after},
    {"skip=PASS", "Leaves that pass out", nullptr, &DebugSettings::skip},
    {"batch=1", "Runs one subgroup at a time on the host", nullptr, nullptr, &DebugSettings::batch_subgroups},
    {"batch=2", "Interleaves two subgroups in every kernel", nullptr, nullptr, &DebugSettings::batch_subgroups},
    {"batch=4", "Interleaves four", nullptr, nullptr, &DebugSettings::batch_subgroups},
});

bool apply_debug_flag(const DebugFlag& flag, const std::string& item, DebugSettings& debug) {
  if (flag.passes == nullptr) {
    if (item != flag.name) return false;
    if (flag.enabled != nullptr) debug.*flag.enabled = true;
    if (flag.number != nullptr) debug.*flag.number = item.back() - '0';
    return true;
  }
  const std::string_view prefix = flag.name.substr(0, flag.name.find('=') + 1);
  if (!item.starts_with(prefix)) return false;
  (debug.*flag.passes).push_back(item.substr(prefix.size()));
  return true;
}

bool parse_debug(std::string_view text, Settings& settings) {
  for (const std::string& item : split_at_commas(text)) {
    const auto applies = [&](const DebugFlag& flag) { return apply_debug_flag(flag, item, settings.debug); };
    if (std::ranges::any_of(kDebugFlags, applies)) continue;
    std::string names;
    for (const DebugFlag& flag : kDebugFlags) names += fmt::format("{}{}", names.empty() ? "" : ", ", flag.name);
    fail("TACHYLITE_DEBUG has no flag \"{}\"; its flags are {}", item, names);
  }
  if (settings.debug.baseline_cpu) settings.instruction_set_cap = InstructionSet::sse2;
  return true;
}

/// The names are checked by the runtime, which holds the table of targets.
bool parse_targets(std::string_view text, Settings& settings) {
  settings.targets = split_at_commas(text);
  return true;
}

template <typename Number>
bool parse_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end();
}

bool parse_threads(std::string_view text, Settings& settings) {
  return parse_number(text, settings.threads) && settings.threads >= 1 && settings.threads <= kMaxThreads;
}

bool parse_tier(std::string_view text, Settings& settings) {
  if (text == "jit") settings.tier = Tier::jit;
  if (text == "direct") settings.tier = Tier::direct;
  if (text == "interpreter") settings.tier = Tier::interpreter;
  return text == "auto" || settings.tier != Tier::automatic;
}

bool parse_instruction_set(std::string_view text, Settings& settings) {
  if (text == "sse2") settings.instruction_set_cap = InstructionSet::sse2;
  if (text == "avx2") settings.instruction_set_cap = InstructionSet::avx2;
  return text == "avx512" || settings.instruction_set_cap != InstructionSet::avx512;
}

bool parse_cache(std::string_view text, Settings& settings) {
  settings.cache_folder = text == "off" ? "" : text;
  return true;
}

bool parse_timing_model(std::string_view text, Settings& settings) {
  settings.timing_model = text == "off" ? "" : text;
  return true;
}

bool parse_timing_report(std::string_view text, Settings& settings) {
  settings.timing_report = text;
  return true;
}

bool parse_budget(std::string_view text, Settings& settings) {
  return parse_number(text, settings.instruction_budget) && settings.instruction_budget > 0;
}

bool parse_conformance(std::string_view text, Settings& settings) {
  const char* next = text.begin();
  for (uint8_t& part : settings.reported_conformance) {
    if (next != text.begin() && (next == text.end() || *next++ != '.')) return false;
    const auto [end, error] = std::from_chars(next, text.end(), part);
    if (error != std::errc{}) return false;
    next = end;
  }
  return next == text.end();
}

bool parse_device_type(std::string_view text, Settings& settings) {
  constexpr auto kNames = std::to_array<std::string_view>({"other", "integrated", "discrete", "virtual", "cpu"});
  const auto* found = std::ranges::find(kNames, text);
  if (found == kNames.end()) return false;
  settings.reported_device_type = static_cast<DeviceType>(found - kNames.begin());
  return true;
}

bool parse_subgroup_size(std::string_view text, Settings& settings) {
  uint32_t& size = settings.subgroup_size;
  return parse_number(text, size) && std::has_single_bit(size) && size >= 4 && size <= 64;
}

bool parse_sampler_quirk(std::string_view text, Settings& settings) {
  settings.sampler_quirk = text == "1";
  return text == "1" || text == "0";
}

bool parse_check(std::string_view text, Settings& settings) {
  settings.inspect.check_nan = text == "nan";
  settings.inspect.check = text == "1" || text == "nan";
  if (settings.inspect.check) settings.inspect.time_limit_seconds = kCheckedTimeLimitSeconds;
  return settings.inspect.check || text == "0";
}

bool parse_check_report(std::string_view text, Settings& settings) {
  settings.inspect.check_report = text;
  return true;
}

bool parse_time_limit(std::string_view text, Settings& settings) {
  double& seconds = settings.inspect.time_limit_seconds;
  seconds = 0;
  return text == "off" || (parse_number(text, seconds) && seconds > 0 && seconds <= kLongestTimeLimitSeconds);
}

bool parse_profile(std::string_view text, Settings& settings) {
  settings.inspect.profile_folder = text;
  return true;
}

bool parse_profile_counts(std::string_view text, Settings& settings) {
  settings.inspect.profile_counts = text == "1";
  if (text == "1" && settings.inspect.profile_folder.empty()) fail("TACHYLITE_PROFILE_COUNTS needs TACHYLITE_PROFILE");
  return text == "1" || text == "0";
}

bool parse_follow(std::string_view text, Settings& settings) {
  // In the order of InspectSettings::Follow, each with the most numbers that it takes.
  constexpr auto kKinds = std::to_array<std::pair<std::string_view, size_t>>(
      {{"pixel:", 2}, {"invocation:", 3}, {"vertex:", 2}, {"launch:", 3}});
  const auto* kind = std::ranges::find_if(kKinds, [&](const auto& each) { return text.starts_with(each.first); });
  if (kind == kKinds.end()) return false;
  settings.inspect.follow = static_cast<InspectSettings::Follow>(1 + kind - kKinds.begin());
  const std::vector<std::string> numbers = split_at_commas(text.substr(kind->first.size()));
  for (size_t axis = 0; axis < numbers.size(); ++axis) {
    if (axis == kind->second || !parse_number(numbers[axis], settings.inspect.followed[axis])) return false;
  }
  return true;
}

/// The layer reads it itself, since it runs over other drivers too.
bool leave_to_layer(std::string_view /*text*/, Settings& /*settings*/) { return true; }

std::string default_cache_folder(const Environment& environment) {
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "tachylite"}, {"HOME", ".cache/tachylite"}}) {
    const char* folder = environment(variable);
    if (folder != nullptr && *folder == '/') return fmt::format("{}/{}", folder, below);
  }
  return {};
}

struct Setting {
  const char* name;
  std::string_view values;
  std::string_view by_default;
  std::string_view meaning;
  bool (*parse)(std::string_view text, Settings& settings);
};

constexpr auto kSettings = std::to_array<Setting>({
    {"TACHYLITE_TARGET", "target names, separated by commas", "host", "The physical devices, one for each name",
     parse_targets},
    {"TACHYLITE_THREADS", "1 to 1024", "the CPUs that the process may use", "How many threads run a device's work",
     parse_threads},
    {"TACHYLITE_TIER", "auto, jit, direct or interpreter", "auto",
     "How shaders run; auto starts at once, and has LLVM compile large or repeated jobs", parse_tier},
    {"TACHYLITE_INSTRUCTION_SET", "sse2, avx2 or avx512", "avx512",
     "The newest vector instructions that the host device may use, if the CPU has them", parse_instruction_set},
    {"TACHYLITE_CACHE", "off, or a folder", "tachylite in $XDG_CACHE_HOME or ~/.cache",
     "Where machine code is kept between runs, up to 256 MiB", parse_cache},
    {"TACHYLITE_REPORT_CONFORMANCE", "four numbers below 256, such as 1.3.0.0", "0.0.0.0",
     "The conformance version to report, for programs that hide an uncertified driver", parse_conformance},
    {"TACHYLITE_REPORT_DEVICE_TYPE", "cpu, integrated, discrete, virtual or other", "cpu",
     "The device type to report, for programs that refuse a CPU", parse_device_type},
    {"TACHYLITE_INSTRUCTION_BUDGET", "a number above 0", "10000000000",
     "The instructions that a workgroup or a batch may take before a simulated device is lost", parse_budget},
    {"TACHYLITE_TIMING", "off, default, or a JSON file", "off",
     "The machine whose cycles and cache misses a simulated device counts", parse_timing_model},
    {"TACHYLITE_TIMING_REPORT", "a file", "standard error",
     "Where those counts go, as JSON, when the device is destroyed", parse_timing_report},
    {"TACHYLITE_SUBGROUP_SIZE", "4, 8, 16, 32 or 64", "8", "The host's subgroup size, to try what other GPUs will do",
     parse_subgroup_size},
    {"TACHYLITE_SAMPLER_QUIRK", "0 or 1", "0",
     "Makes Gen9's size query report no layers for an array image that has one", parse_sampler_quirk},
    {"TACHYLITE_CHECK", "0, 1 or nan", "0",
     "Reports faults in shaders; nan also reports a NaN or infinity that reaches an output", parse_check},
    {"TACHYLITE_CHECK_REPORT", "a file", "none", "A JSON file that those reports are added to", parse_check_report},
    {"TACHYLITE_TIME_LIMIT", "off, or seconds above 0, such as 2.5", "off, or 10 with checks",
     "Loses the device if a workgroup, or a batch of other invocations, runs longer", parse_time_limit},
    {"TACHYLITE_PROFILE", "a folder", "none", "Where a trace and a profile are written", parse_profile},
    {"TACHYLITE_PROFILE_COUNTS", "0 or 1", "0", "Adds counts by line and heat maps to the profile, which slows shaders",
     parse_profile_counts},
    {"TACHYLITE_FOLLOW", "pixel:X,Y, invocation:X,Y,Z, vertex:INDEX,INSTANCE or launch:X,Y,Z", "none",
     "Prints that invocation's values, line by line", parse_follow},
    {"TACHYLITE_CAPTURE", "a folder", "tachylite-capture", "Where the capture layer, if it is enabled, saves pipelines",
     leave_to_layer},
    {"TACHYLITE_DEBUG", "debug flags, separated by commas", "none", "Aids for developers", parse_debug},
});

uint32_t usable_cpu_count() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return static_cast<uint32_t>(CPU_COUNT(&cpus));
  return std::clamp(std::thread::hardware_concurrency(), 1u, kMaxThreads);
}

}  // namespace

Settings read_settings(const Environment& environment) {
  Settings settings;
  settings.threads = usable_cpu_count();
  settings.cache_folder = default_cache_folder(environment);
  for (const Setting& setting : kSettings) {
    const char* text = environment(setting.name);
    if (text == nullptr || *text == '\0' || setting.parse(text, settings)) continue;
    fail("{} cannot be \"{}\"; it takes {}", setting.name, text, setting.values);
  }
  return settings;
}

Settings read_settings() {
  // The cache holds code, so a set-user-id program must not let its caller say where that is.
  return read_settings([](const char* name) { return secure_getenv(name); });
}

std::string describe_settings() {
  std::string text = "| Variable | Values | Default | Meaning |\n|---|---|---|---|\n";
  for (const Setting& setting : kSettings) {
    text += fmt::format("| `{}` | {} | {} | {} |\n", setting.name, setting.values, setting.by_default, setting.meaning);
  }
  text += "\n| Debug flag | Meaning |\n|---|---|\n";
  for (const DebugFlag& flag : kDebugFlags) text += fmt::format("| `{}` | {} |\n", flag.name, flag.meaning);
  return text;
}

}  // namespace tachylite
