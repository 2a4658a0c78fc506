// The timing model's two JSON formats: the machine, and the report.
#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "base/error.h"
#include "base/json_depth.h"
#include "hw/sim/timing.h"

namespace tachylite::sim {
namespace {

using Json = nlohmann::ordered_json;

constexpr uint32_t kFormatVersion = 1;

/// One number of the model. Its path is a JSON pointer.
struct Setting {
  std::string path;
  uint32_t* value;
  uint32_t least;
  uint32_t most;
};

std::vector<Setting> settings_of(MachineModel& model) {
  constexpr uint32_t kMostCycles = 100000;
  std::vector<Setting> settings = {{"/cores", &model.cores, 1, 1024},
                                   {"/line_bytes", &model.line_bytes, 8, 4096},
                                   {"/cache_ports", &model.cache_ports, 1, 256},
                                   {"/memory_latency", &model.memory_latency, 0, kMostCycles}};
  for (Parameter& parameter : model.parameters) {
    settings.push_back({fmt::format("/{}", parameter.name), &parameter.value, parameter.least, parameter.most});
  }
  for (const auto& [name, cache] : {std::pair{"l1", &model.l1}, {"l2", &model.l2}}) {
    settings.push_back(
        {fmt::format("/{}/size_bytes", name), &cache->size_bytes, 0, cache == &model.l1 ? 1u << 22 : 1u << 28});
    settings.push_back({fmt::format("/{}/ways", name), &cache->ways, 1, 1024});
    settings.push_back({fmt::format("/{}/latency", name), &cache->latency, 0, kMostCycles});
  }
  for (PipeModel& pipe : model.pipes) {
    settings.push_back({fmt::format("/latency/{}", pipe.name), &pipe.latency, 1, kMostCycles});
    settings.push_back({fmt::format("/interval/{}", pipe.name), &pipe.interval, 1, kMostCycles});
  }
  return settings;
}

Json to_json(MachineModel model) {
  Json json = {{"version", kFormatVersion}};
  for (const Setting& setting : settings_of(model)) {
    json[Json::json_pointer(setting.path)] = setting.most == 1 ? Json(*setting.value != 0) : Json(*setting.value);
  }
  return json;
}

Json to_json(const Counters& counters, const MachineModel& model) {
  Json json;
  for (const auto& [name, counter] : kCounters) json[std::string(name)] = counters.*counter;
  for (size_t n = 0; n < model.pipes.size(); ++n)
    json["by_pipe"][std::string(model.pipes[n].name)] = counters.by_pipe[n];
  return json;
}

/// Checks that `given` has only the keys of `known`, with values of the same kind.
void check_shape(const Json& given, const Json& known, const std::string& path) {
  if (known.is_boolean() && !given.is_boolean()) fail("{} must be true or false, not {}", path, given.dump());
  if (!known.is_object()) return;
  if (!given.is_object()) fail("{} must be an object", path.empty() ? "the machine" : path);
  for (const auto& [key, value] : given.items()) {
    const std::string inner = path.empty() ? key : fmt::format("{}/{}", path, key);
    if (!known.contains(key)) {
      std::string keys;
      for (const auto& item : known.items()) keys += fmt::format("{}{}", keys.empty() ? "" : ", ", item.key());
      fail("there is no key \"{}\"; the keys there are {}", inner, keys);
    }
    check_shape(value, known[key], inner);
  }
}

}  // namespace

MachineModel parse_machine_model(std::string_view text, const MachineModel& defaults) {
  Json json;
  try {
    json = Json::parse(text, kRefuseDeepNesting, true, true);
  } catch (const Json::exception& error) {
    fail("it is not JSON: {}", error.what());
  }
  MachineModel model = defaults;
  check_shape(json, to_json(model), "");
  if (json.contains("version") && json["version"] != kFormatVersion) {
    fail("version {} is not known; this build reads {}", json["version"].dump(), kFormatVersion);
  }
  for (const Setting& setting : settings_of(model)) {
    const Json::json_pointer pointer(setting.path);
    if (!json.contains(pointer)) continue;
    const Json& value = json[pointer];
    if (setting.most == 1) {
      *setting.value = value.get<bool>() ? 1 : 0;
      continue;
    }
    const double number = value.is_number() ? value.get<double>() : -1;
    if (number < setting.least || number > setting.most || number != static_cast<uint32_t>(number)) {
      fail("{} must be a whole number from {} to {}, not {}", setting.path.substr(1), setting.least, setting.most,
           value.dump());
    }
    *setting.value = static_cast<uint32_t>(number);
  }
  if (!std::has_single_bit(model.line_bytes)) fail("line_bytes must be a power of two, not {}", model.line_bytes);
  for (const auto& [name, cache] : {std::pair{"l1", model.l1}, {"l2", model.l2}}) {
    if (cache.size_bytes % (cache.ways * model.line_bytes) != 0) {
      fail("{}/size_bytes must be a multiple of its ways times line_bytes, which is {}", name,
           cache.ways * model.line_bytes);
    }
  }
  return model;
}

MachineModel load_machine_model(const std::string& path, const MachineModel& defaults) {
  if (path == "default") return defaults;
  const std::ifstream file(path);
  if (!file) fail("cannot read the timing model {}: {}", path, std::strerror(errno));
  std::ostringstream text;
  text << file.rdbuf();
  try {
    return parse_machine_model(text.str(), defaults);
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

std::string TimingModel::report() const {
  Json json = {{"version", kFormatVersion},
               {"cycles", cycles()},
               {"total", to_json(total(), machine_)},
               {"kernels", Json::object()}};
  for (const auto& [name, counters] : by_name()) json["kernels"][name] = to_json(counters, machine_);
  json["machine"] = to_json(machine());
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tachylite::sim
