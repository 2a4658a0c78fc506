// Compiles every shader that the capture layer saved, and tabulates what comes of each.
#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/hash.h"
#include "base/json_depth.h"
#include "base/log.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/kernel.h"
#include "compiler/library/typical_state.h"
#include "compiler/option_names.h"
#include "compiler/spirv/read.h"
#include "runtime/device.h"
#include "tools/commands.h"
#include "tools/files.h"
#include "vk_layer_json/capture_format.h"

namespace tachylite::tools {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using Cells = std::vector<std::string>;

constexpr const char* kStatisticsFormat = "tachylite-statistics";
constexpr int kStatisticsVersion = 1;

Json read_json(const std::string& path, const char* format, int version) {
  Json json = Json::parse(read_file(path), kRefuseDeepNesting, false);
  if (!json.is_object() || json["format"] != format) fail("{} is not a file of the format {}", path, format);
  if (json["version"] != version)
    fail("{} is of version {}, and this build reads version {}", path, json["version"].dump(), version);
  return json;
}

/// The distinct stages of a folder's pipelines, by names that are the same in every capture of them.
std::map<std::string, Json> read_stages(const std::string& folder) {
  std::map<std::string, Json> stages;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (!file.path().filename().string().starts_with("pipeline-") || file.path().extension() != ".json") continue;
    const Json pipeline = read_json(file.path(), capture::kFormat, capture::kVersion);
    try {
      for (const Json& stage : pipeline.at("stages")) {
        const std::string text = stage.dump();
        stages[fmt::format("{:08x} {}", hash_bytes(text.data(), text.size()) >> 32,
                           stage.at("stage").get<std::string>())] = stage;
      }
    } catch (const Json::exception& error) {
      fail("{}: {}", file.path().string(), error.what());
    }
  }
  if (stages.empty()) fail("{} holds no pipelines; `tachylite capture` saves a program's", folder);
  return stages;
}

std::unique_ptr<ir::Shader> read_shader(const std::string& folder, const Json& stage) {
  const std::optional<ir::Stage> kind = ir::find_named<ir::Stage>(stage.at("stage").get<std::string>());
  if (!kind) fail("its stage is not supported");
  const std::string bytes = read_file(folder / fs::path(stage.at("module").get<std::string>()).filename());
  std::vector<uint32_t> words(bytes.size() / 4);
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * 4);
  compiler::ShaderSource source{words, *kind, stage.at("entry_point")};
  for (const Json& constant : stage.at("specialization"))
    source.specialization.push_back({constant.at("id"), constant.at("value")});
  return spirv::read(source);
}

/// A stage that becomes no kernel without a whole pipeline gets only the figures of its IR.
Json measure(ir::Shader& shader, const runtime::Executor& executor, const compiler::CompilerOptions& options) {
  compiler::prepare_ir(shader, nullptr, options);
  uint64_t instructions = 0;
  ir::for_each_instruction(shader,
                           [&](const ir::Instruction& each) { instructions += each.op() != ir::Op::const_ ? 1 : 0; });
  Json figures = {{"IR", instructions}, {"Shared", shader.info.shared_bytes}, {"Scratch", shader.info.scratch_bytes}};
  try {
    library::lower_with_typical_state(shader);
  } catch (const Error&) {
    return figures;
  }
  compiler::finish_kernel(shader, options);
  for (const auto& statistic : executor.report(shader).statistics)
    figures[std::string(statistic.name)] = statistic.value;
  return figures;
}

/// The first `text_columns` are aligned left.
std::string lay_out(const std::vector<Cells>& rows, size_t text_columns) {
  std::vector<size_t> widths(rows.front().size());
  for (const Cells& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const Cells& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - row[column].size(), ' ');
      text += (column == 0 ? "" : "  ") + (column < text_columns ? row[column] + padding : padding + row[column]);
    }
    text += '\n';
  }
  return text;
}

Cells columns_of(const Json& shaders) {
  Cells columns;
  for (const Json& shader : shaders) {
    for (const auto& figure : shader.at("figures").items()) {
      if (std::ranges::count(columns, figure.key()) == 0) columns.push_back(figure.key());
    }
  }
  return columns;
}

std::string tabulate(const Json& shaders) {
  const Cells columns = columns_of(shaders);
  std::vector<Cells> rows = {{"Shader", "Module"}};
  rows[0].insert(rows[0].end(), columns.begin(), columns.end());
  std::map<std::string, uint64_t> totals;
  for (const auto& shader : shaders.items()) {
    Cells& row = rows.emplace_back(Cells{shader.key(), shader.value().at("module")});
    const Json& figures = shader.value().at("figures");
    for (const std::string& column : columns) {
      row.push_back(figures.contains(column) ? figures[column].dump() : "-");
      totals[column] += figures.value(column, uint64_t{0});
    }
  }
  Cells& last = rows.emplace_back(Cells{"Total", ""});
  for (const std::string& column : columns) last.push_back(std::to_string(totals[column]));
  return lay_out(rows, 2);
}

std::string compare(const Json& before, const Json& after) {
  std::vector<Cells> changes = {{"Shader", "Figure", "Before", "After", "Change"}};
  std::vector<Cells> totals;
  const auto row = [](const std::string& shader, const std::string& figure, int64_t old, int64_t now) {
    const std::string share =
        old != 0 && now != old ? fmt::format(" ({:+.1f}%)", 100.0 * static_cast<double>(now - old) / old) : "";
    return Cells{shader, figure, std::to_string(old), std::to_string(now), fmt::format("{:+}{}", now - old, share)};
  };
  std::set<std::string> common;
  for (const std::string& column : columns_of(after)) {
    std::array<int64_t, 2> total{};
    for (const auto& shader : after.items()) {
      if (!before.contains(shader.key())) continue;
      common.insert(shader.key());
      const Json& old = before[shader.key()].at("figures");
      const Json& now = shader.value().at("figures");
      if (!old.contains(column) || !now.contains(column)) continue;
      total = {total[0] + old[column].get<int64_t>(), total[1] + now[column].get<int64_t>()};
      if (old[column] != now[column]) changes.push_back(row(shader.key(), column, old[column], now[column]));
    }
    totals.push_back(row("Total", column, total[0], total[1]));
  }
  changes.insert(changes.end(), totals.begin(), totals.end());
  return lay_out(changes, 2) + fmt::format("Shaders: {} in both runs, {} only before, {} only after\n", common.size(),
                                           before.size() - common.size(), after.size() - common.size());
}

}  // namespace

void compile_capture(const CompileRequest& request) {
  const std::map<std::string, Json> stages = read_stages(request.file);
  Json before = request.against.empty() ? Json() : read_json(request.against, kStatisticsFormat, kStatisticsVersion);
  std::vector<const runtime::Target*> targets;
  for (const runtime::Target& target : runtime::all_targets()) targets.push_back(&target);
  if (request.target == kDxilTarget) fail("DXIL is made from one shader at a time, not from a capture");
  if (!request.target.empty()) targets = {&runtime::find_target(request.target)};

  Settings settings = read_settings();
  settings.threads = 1;
  settings.inspect = {};
  Json run = {{"format", kStatisticsFormat}, {"version", kStatisticsVersion}};
  std::string text;
  size_t failures = 0;
  for (const runtime::Target* target : targets) {
    const runtime::Device device(*target, settings);
    compiler::CompilerOptions options = device.executor().options();
    for (const std::string& option : request.options) compiler::set_option(options, option);
    const std::string title(target->name);
    Json& shaders = run["targets"][title] = Json::object();
    for (const auto& [name, stage] : stages) {
      try {
        Json figures = measure(*read_shader(request.file, stage), device.executor(), options);
        shaders[name] = {{"module", stage.at("module")}, {"figures", std::move(figures)}};
      } catch (const std::exception& error) {
        log_message("{}, for {}: {}", name, title, error.what());
        ++failures;
      }
    }
    try {
      text += fmt::format("{}Target {}\n{}", text.empty() ? "" : "\n", title,
                          before.is_null() ? tabulate(shaders) : compare(before["targets"][title], shaders));
    } catch (const Json::exception& error) {
      fail("{}: {}", request.against, error.what());
    }
  }
  if (!request.save.empty()) write_file(request.save, run.dump(2) + '\n');
  write_file(request.output, text);
  if (failures != 0) fail("{} of {} compilations failed", failures, stages.size() * targets.size());
}

}  // namespace tachylite::tools
