#include "runtime/inspect/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <functional>
#include <iterator>
#include <nlohmann/json.hpp>
#include <set>

#include "base/bits.h"
#include "base/error.h"
#include "base/json_depth.h"
#include "compiler/ir/names.h"
#include "runtime/inspect/findings.h"
#include "runtime/inspect/profile.h"

namespace tachylite::runtime::inspect {
namespace {

using Json = nlohmann::json;
using Lane = ProfileData::Event::Lane;
using File = std::unique_ptr<FILE, int (*)(FILE*)>;

/// A larger heat map is averaged down.
constexpr uint32_t kMaxHeatSide = 640;

/// Names come from the application, and need not be UTF-8.
std::string spell(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

[[noreturn]] void fail_to_write(const std::string& path) { fail("cannot write {}: {}", path, std::strerror(errno)); }

File open_file(const std::string& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode), [](FILE* opened) { return std::fclose(opened); });
  if (!file) fail_to_write(path);
  return file;
}

/// Null for a file that cannot be one of ours.
Json parse_or_null(FILE* file) {
  try {
    return Json::parse(file, kRefuseDeepNesting, false);
  } catch (const Error&) {
    return nullptr;
  }
}

void put(FILE* file, const std::string& path, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file) != text.size() || std::fflush(file) != 0) fail_to_write(path);
}

/// A program may be killed at any moment, and must leave the last whole file behind.
void replace_file(const std::string& path, std::string_view text) {
  const std::string partial = path + ".partial";
  put(open_file(partial, "we").get(), partial, text);
  if (std::rename(partial.c_str(), path.c_str()) != 0) fail_to_write(path);
}

Json to_json(const Deed& deed) {
  const probes::Site& site = *deed.site;
  const probes::Entry& shader = *site.shader;
  Json json = {{"action", deed.verb},
               {"invocation", global_id(shader, deed.identity)},
               {"instruction", site.opcode},
               {"byte", site.location.word * 4}};
  if (probes::has_workgroups(shader.stage)) {
    json["workgroup"] = {deed.identity[0], deed.identity[1], deed.identity[2]};
    json["local_index"] = deed.identity[3];
  }
  if (site.location.file != 0) {
    json["file"] = shader.files[site.location.file - 1].name;
    json["line"] = site.location.line;
    json["source"] = shader.text_at(site.location);
  }
  return json;
}

Json to_json(const Finding& finding) {
  Json json = {{"kind", finding.kind},
               {"message", finding.message},
               {"shader", finding.shader},
               {"pipeline", finding.pipeline},
               {"resource", finding.resource},
               {"command", finding.command},
               {"command_number", finding.ordinal},
               {"command_buffer", finding.context.command_buffer},
               {"labels", finding.context.labels},
               {"accesses", Json::array()}};
  for (const Deed& deed : finding.deeds) json["accesses"].push_back(to_json(deed));
  if (!finding.deeds.empty()) json["stage"] = ir::name_of(finding.deeds[0].site->shader->stage);
  return json;
}

Json heat_of(const ProfileData::Row& row) {
  uint32_t width = 0;
  uint32_t height = 0;
  const auto for_each_pixel = [&](auto visit) {
    for (const auto& [corner, tile] : row.heat) {
      for (uint32_t index = 0; index < tile.size(); ++index) {
        if (tile[index] == HeatPixel{}) continue;
        visit(corner.second * kHeatTileSize + index % kHeatTileSize,
              corner.first * kHeatTileSize + index / kHeatTileSize, tile[index]);
      }
    }
  };
  for_each_pixel([&](uint32_t x, uint32_t y, const HeatPixel&) {
    width = std::max(width, x + 1);
    height = std::max(height, y + 1);
  });
  // A dispatch of one dimension makes no picture.
  if (height < 2) return nullptr;
  const uint32_t scale = divide_rounding_up(std::max(width, height), kMaxHeatSide);
  const uint32_t columns = divide_rounding_up(width, scale);
  Json json = {{"width", columns}, {"height", divide_rounding_up(height, scale)}, {"scale", scale}};
  constexpr std::array<const char*, kHeatLayers> kNames = {"overdraw", "cost", "bvh_steps"};
  for (uint32_t layer = 0; layer < kHeatLayers; ++layer) {
    std::vector<uint64_t> sums(size_t{columns} * divide_rounding_up(height, scale));
    for_each_pixel(
        [&](uint32_t x, uint32_t y, const HeatPixel& pixel) { sums[y / scale * columns + x / scale] += pixel[layer]; });
    if (std::ranges::max(sums) != 0) json["sums"][kNames[layer]] = sums;
  }
  return json;
}

/// For each shader, [word, subgroups, lanes, cost] of each SPIR-V instruction that ran.
std::map<uint32_t, Json> counts_by_shader(const ProfileData& data, const probes::Catalog& catalog) {
  std::map<std::pair<uint32_t, uint32_t>, std::array<uint64_t, 4>> totals;
  for (uint32_t number = 1; number < data.visits.size(); ++number) {
    const auto [subgroups, lanes] = data.visits[number];
    if (subgroups == 0) continue;
    const probes::Site& site = catalog.site(number);
    for (const auto& [word, cost] : site.counted) {
      auto& total = totals[{site.shader->number, word}];
      total = {word, total[1] + subgroups, total[2] + lanes, total[3] + lanes * cost};
    }
  }
  std::map<uint32_t, Json> counts;
  for (const auto& [key, total] : totals) counts[key.first].push_back(total);
  return counts;
}

std::string name_of(const ProfileData::Kernel& kernel, const Names& names) {
  return kernel.name.entry != 0 ? names.describe_shader(kernel.name.entry) : kernel.name.text;
}

Json profile_of(const ProfileData& data, const probes::Catalog& catalog, const Names& names) {
  Json json = {{"format", "tachylite-profile"},
               {"version", kProfileVersion},
               {"program", program_invocation_short_name},
               {"target", data.target},
               {"device", data.device},
               {"subgroup_size", data.subgroup_size},
               {"threads", data.thread_count},
               {"has_counts", data.has_counts},
               {"is_instrumented", data.is_instrumented},
               {"duration_ns", data.end_ns - data.start_ns},
               {"compilation_ns", data.compilation_ns},
               {"events_dropped", data.events_dropped},
               {"kernels", Json::array()},
               {"shaders", Json::array()}};
  std::map<uint32_t, Json> counts = counts_by_shader(data, catalog);
  std::set<uint32_t> entries;
  for (const ProfileData::Kernel& kernel : data.kernels) {
    if (kernel.name.entry != 0) entries.insert(kernel.name.entry);
    json["kernels"].push_back({{"name", name_of(kernel, names)},
                               {"shader", kernel.name.entry},
                               {"calls", kernel.calls},
                               {"invocations", kernel.invocations},
                               {"busy_ns", kernel.busy_ns},
                               {"counters", kernel.counters},
                               {"ir", kernel.ir},
                               {"ir_words", kernel.ir_words}});
  }
  for (const uint32_t number : entries) {
    const probes::Entry& entry = catalog.entry(number);
    Json files = Json::array();
    for (const probes::SourceFile& file : entry.files) files.push_back({{"name", file.name}, {"lines", file.lines}});
    Json lines = Json::array();
    for (const auto& [file, line, word] : entry.locations) lines.push_back({word, file, line});
    json["shaders"].push_back({{"number", number},
                               {"name", names.describe_shader(number)},
                               {"pipeline", names.pipeline_name(number)},
                               {"stage", ir::name_of(entry.stage)},
                               {"files", std::move(files)},
                               {"lines", std::move(lines)},
                               {"spirv", entry.words},
                               {"counts", counts.contains(number) ? std::move(counts[number]) : Json::array()}});
  }
  for (const ProfileData::Row& row : data.rows) {
    json["commands"].push_back({{"command", row.command},
                                {"number", row.ordinal},
                                {"command_buffer", data.texts[row.command_buffer]},
                                {"labels", data.texts[row.labels]},
                                {"pass", static_cast<int64_t>(row.pass) - 1},
                                {"is_pass", row.is_pass},
                                {"runs", row.runs},
                                {"wall_ns", row.wall_ns},
                                {"busy_ns", row.busy_ns},
                                {"heat", heat_of(row)}});
  }
  return json;
}

/// Chrome's trace event format. There may be very many events, so they are spelt directly.
std::string trace_of(const ProfileData& data, const Names& names) {
  std::vector<std::string> texts;
  texts.reserve(data.texts.size());
  for (const std::string& text : data.texts) texts.push_back(spell(text));
  std::vector<std::string> kernels;
  kernels.reserve(data.kernels.size());
  for (const ProfileData::Kernel& kernel : data.kernels) kernels.push_back(spell(name_of(kernel, names)));

  std::string events;
  std::map<std::pair<uint32_t, uint32_t>, std::string> threads;
  for (const auto& [lane, queue, thread, subject, start_ns, end_ns] : data.events) {
    constexpr std::array<const char*, 4> kCategories = {"command", "label", "shader", "compilation"};
    constexpr std::array<const char*, 4> kThreads = {"Commands", "Labels", "Thread", "Compiling thread"};
    const auto index = static_cast<size_t>(lane);
    // Viewers take a thread's id to be unique among all processes, and zero to be the idle task.
    const uint32_t process = queue + 1;
    const uint32_t id = process * 10'000 + (lane >= Lane::worker ? 3 + thread : 1 + index);
    if (std::string& name = threads[{process, id}]; name.empty()) {
      name = lane >= Lane::worker ? fmt::format("{} {}", kThreads[index], thread) : kThreads[index];
    }
    const uint64_t start = start_ns - data.start_ns;
    const uint64_t duration = end_ns - start_ns;
    fmt::format_to(std::back_inserter(events),
                   R"(,{}{{"ph":"X","cat":"{}","pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03},"name":)", '\n',
                   kCategories[index], process, id, start / 1000, start % 1000, duration / 1000, duration % 1000);
    if (lane == Lane::commands) {
      const ProfileData::Row& row = data.rows[subject];
      fmt::format_to(std::back_inserter(events), R"("{}","args":{{"number":{},"command_buffer":{},"labels":{}}})",
                     row.command, row.ordinal, texts[row.command_buffer], texts[row.labels]);
    } else {
      events += lane == Lane::worker ? kernels[subject] : texts[subject];
    }
    events += '}';
  }
  Json titles = Json::array();
  for (const auto& [key, name] : threads) {
    const auto [process, id] = key;
    const std::string title = process == 1 ? "Compilation" : fmt::format("{}, queue {}", data.device, process - 1);
    titles.push_back({{"ph", "M"}, {"name", "process_name"}, {"pid", process}, {"args", {{"name", title}}}});
    titles.push_back({{"ph", "M"}, {"name", "thread_name"}, {"pid", process}, {"tid", id}, {"args", {{"name", name}}}});
  }
  std::string head = spell(titles);
  head.pop_back();
  return R"({"displayTimeUnit":"ns","traceEvents":)" + head + events + "\n]}\n";
}

void update_findings(const std::string& path, const std::function<void(Json::array_t&)>& change) {
  Json report = {{"format", "tachylite-findings"}, {"version", kFindingsVersion}, {"findings", Json::array()}};
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path))
    fail("cannot write {}: it is not a file", path);
  const File file = open_file(path, "a+e");
  flock(fileno(file.get()), LOCK_EX);
  if (std::filesystem::file_size(path) != 0) {
    Json earlier = parse_or_null(file.get());
    if (!earlier.is_object() || earlier["format"] != report["format"] || earlier["version"] != report["version"] ||
        !earlier["findings"].is_array()) {
      fail("{} is not a file of findings of version {}, and is left as it is", path, kFindingsVersion);
    }
    report = std::move(earlier);
  }
  change(report["findings"].get_ref<Json::array_t&>());
  const std::string text = spell(report, 2) + '\n';
  if (ftruncate(fileno(file.get()), 0) != 0 || std::fseek(file.get(), 0, SEEK_SET) != 0) fail_to_write(path);
  put(file.get(), path, text);
}

}  // namespace

void merge_findings_into(const std::string& path, const std::string& device,
                         std::span<const std::pair<const Finding*, uint64_t>> findings) {
  update_findings(path, [&](Json::array_t& all) {
    std::erase_if(all, [&](Json& finding) { return finding.is_object() && finding["device"] == device; });
    for (const auto& [finding, count] : findings) {
      Json& added = all.emplace_back(to_json(*finding));
      added["device"] = device;
      added["count"] = count;
    }
  });
}

void clear_findings(const std::string& path) {
  update_findings(path, [](Json::array_t& all) { all.clear(); });
}

size_t count_findings(const std::string& path) {
  size_t count = 0;
  update_findings(path, [&](const Json::array_t& all) { count = all.size(); });
  return count;
}

void clear_profiles(const std::string& folder) {
  for (uint32_t number = 1;; ++number) {
    const std::string path = profile_path(folder, "profile", number);
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return;
    Json profile = parse_or_null(open_file(path, "re").get());
    if (!profile.is_object() || profile["format"] != "tachylite-profile") continue;
    std::filesystem::remove(path);
    std::filesystem::remove(profile_path(folder, "trace", number));
  }
}

std::string profile_path(const std::string& folder, const char* stem, uint32_t number) {
  return number == 1 ? fmt::format("{}/{}.json", folder, stem) : fmt::format("{}/{}-{}.json", folder, stem, number);
}

uint32_t claim_profile_number(const std::string& folder) {
  for (uint32_t number = 1;; ++number) {
    if (std::filesystem::exists(profile_path(folder, "trace", number))) continue;
    const std::string path = profile_path(folder, "profile", number);
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) fail_to_write(path);
    close(descriptor);
    return number;
  }
}

void write_profile(const std::string& folder, uint32_t number, const ProfileData& data, const probes::Catalog& catalog,
                   const Names& names) {
  replace_file(profile_path(folder, "profile", number), spell(profile_of(data, catalog, names)));
  replace_file(profile_path(folder, "trace", number), trace_of(data, names));
}

}  // namespace tachylite::runtime::inspect
