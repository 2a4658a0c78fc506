// Makes one page of a folder's profiles. The page draws itself from their JSON, to which this adds the listings.
#include <algorithm>
#include <bit>
#include <charconv>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include <utility>
#include "base/json_depth.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "runtime/device.h"
#include "runtime/inspect/files.h"
#include "tools/commands.h"
#include "tools/files.h"
#include "tools/report/page.h"

namespace tachylite::tools {
namespace {

using Json = nlohmann::json;

/// Only the busiest kernels are compiled again, as each takes LLVM's time.
constexpr size_t kMaxListedKernels = 48;

/// Adds the lines of the disassembly, and the word of each, for a shader that has no source text.
void disassemble(Json& shader) {
  const auto words = shader.at("spirv").get<std::vector<uint32_t>>();
  shader.erase("spirv");
  const Json& files = shader.at("files");
  if (std::ranges::any_of(files, [](const Json& file) { return !file.at("lines").empty(); })) return;
  std::string text;
  constexpr uint32_t kOptions = SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_NO_HEADER |
                                SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET;
  if (!spvtools::SpirvTools(SPV_ENV_VULKAN_1_3).Disassemble(words, &text, kOptions)) return;
  constexpr std::string_view kOffset = " ; 0x";
  std::istringstream lines(text);
  bool is_in_code = false;
  for (std::string line; std::getline(lines, line);) {
    is_in_code |= line.find(" = OpFunction ") != std::string::npos;
    const size_t mark = line.rfind(kOffset);
    if (!is_in_code || mark == std::string::npos) continue;
    uint32_t byte = 0;
    std::from_chars(line.data() + mark + kOffset.size(), line.data() + line.size(), byte, 16);
    shader["disassembly"].push_back({byte / 4, line.substr(0, mark)});
  }
}

void add_machine_code(Json& profile) {
  Settings settings;
  settings.subgroup_size = profile.at("subgroup_size");
  if (!std::has_single_bit(settings.subgroup_size) || settings.subgroup_size > abi::kMaxSubgroupSize) {
    fail("a subgroup cannot have {} lanes", settings.subgroup_size);
  }
  const runtime::Device device(runtime::find_target(profile.at("target").get<std::string>()), settings);
  std::vector<Json*> kernels;
  for (Json& kernel : profile.at("kernels")) {
    if (kernel.at("shader") != 0 && kernel.at("calls") != 0) kernels.push_back(&kernel);
  }
  std::ranges::sort(kernels, std::greater(), [](const Json* kernel) { return kernel->at("busy_ns").get<uint64_t>(); });
  kernels.resize(std::min(kernels.size(), kMaxListedKernels));
  for (Json* kernel : kernels) {
    try {
      const std::unique_ptr<ir::Shader> shader = ir::parse(kernel->at("ir").get<std::string>());
      if (const std::optional<ir::Violation> violation = ir::find_violation(*shader)) fail("{}", violation->message);
      const compiler::Report report = device.executor().report(*shader);
      (*kernel)["assembly"] = report.listings.back().text;
      for (const auto& [name, description, value] : report.statistics)
        (*kernel)["statistics"].push_back({name, value, description});
    } catch (const Error& error) {
      (*kernel)["assembly"] = fmt::format("This build cannot compile the kernel that was saved: {}", error.what());
    }
  }
}

Json read_profile(const std::string& path) {
  const std::string text = read_file(path);
  try {
    Json profile = Json::parse(text, kRefuseDeepNesting);
    if (profile.at("format") != "tachylite-profile") fail("it is not a profile");
    if (profile.at("version") != runtime::inspect::kProfileVersion) {
      fail("it is of version {}, and this build reads version {}", profile["version"].dump(),
           runtime::inspect::kProfileVersion);
    }
    for (Json& shader : profile.at("shaders")) disassemble(shader);
    add_machine_code(profile);
    return profile;
  } catch (const std::exception& error) {
    fail("{}: {}", path, error.what());
  }
}

/// In a script element, only `<` could end the data early.
std::string as_script_data(const Json& json) {
  std::string text;
  for (const char character : json.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (character == '<') {
      text += "\\u003c";
    } else {
      text += character;
    }
  }
  return text;
}

}  // namespace

std::string write_report(const std::string& folder, const std::string& output) {
  std::string path = output.empty() ? (std::filesystem::path(folder) / "report.html").string() : output;
  Json profiles = Json::array();
  for (uint32_t number = 1;; ++number) {
    const std::string input = runtime::inspect::profile_path(folder, "profile", number);
    std::error_code ignored;
    if (!std::filesystem::exists(input, ignored)) break;
    if (std::filesystem::equivalent(input, path, ignored)) fail("{} is the input, and would be lost", path);
    profiles.push_back(read_profile(input));
  }
  if (profiles.empty()) {
    fail("{} holds no profile.json; `tachylite run --profile` writes one once the program submits work", folder);
  }
  std::string page(kPageHtml);
  // The data goes in last, so that nothing in it is taken for a mark.
  for (const auto& [mark, text] : {std::pair<std::string_view, std::string>{"/*STYLE*/", kPageCss},
                                   {"/*SCRIPT*/", kPageJs},
                                   {"/*DATA*/", as_script_data(profiles)}}) {
    page.replace(page.find(mark), mark.size(), text);
  }
  write_file(path, page);
  return path;
}

}  // namespace tachylite::tools
