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
#include "hw/libresoc/timing.h"

namespace tachylite::libresoc {
namespace {

using Json = nlohmann::ordered_json;

constexpr uint32_t kFormatVersion = 1;
constexpr const char* kSkipKey = "skips_masked_elements";

/// One number of the model. Its path is a JSON pointer.
struct Parameter {
  std::string path;
  uint32_t* value;
  uint32_t least;
  uint32_t most;
};

std::vector<Parameter> parameters_of(MachineModel& model) {
  constexpr uint32_t kMostCycles = 100000;
  std::vector<Parameter> parameters = {{"/cores", &model.cores, 1, 1024},
                                       {"/lanes", &model.lanes, 1, 256},
                                       {"/issue_width", &model.issue_width, 1, 64},
                                       {"/line_bytes", &model.line_bytes, 8, 4096},
                                       {"/cache_ports", &model.cache_ports, 1, 256},
                                       {"/memory_latency", &model.memory_latency, 0, kMostCycles}};
  for (const auto& [name, cache] : {std::pair{"l1", &model.l1}, {"l2", &model.l2}}) {
    parameters.push_back(
        {fmt::format("/{}/size_bytes", name), &cache->size_bytes, 0, cache == &model.l1 ? 1u << 22 : 1u << 28});
    parameters.push_back({fmt::format("/{}/ways", name), &cache->ways, 1, 1024});
    parameters.push_back({fmt::format("/{}/latency", name), &cache->latency, 0, kMostCycles});
  }
  for (const auto& [name, cycles] : {std::pair{"latency", &model.latency}, {"interval", &model.interval}}) {
    for (unsigned n = 0; n < kPipeCount; ++n) {
      parameters.push_back({fmt::format("/{}/{}", name, name_of(static_cast<Pipe>(n))), &(*cycles)[n], 1, kMostCycles});
    }
  }
  return parameters;
}

Json to_json(MachineModel model) {
  Json json = {{"version", kFormatVersion}, {kSkipKey, model.skips_masked_elements}};
  for (const Parameter& parameter : parameters_of(model)) json[Json::json_pointer(parameter.path)] = *parameter.value;
  return json;
}

Json to_json(const Counters& counters) {
  Json json;
  for (const auto& [name, counter] : kCounters) json[std::string(name)] = counters.*counter;
  for (unsigned n = 0; n < kPipeCount; ++n)
    json["by_pipe"][std::string(name_of(static_cast<Pipe>(n)))] = counters.by_pipe[n];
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

MachineModel parse_machine_model(std::string_view text) {
  Json json;
  try {
    json = Json::parse(text, nullptr, true, true);
  } catch (const Json::exception& error) {
    fail("it is not JSON: {}", error.what());
  }
  MachineModel model;
  check_shape(json, to_json(model), "");
  if (json.contains("version") && json["version"] != kFormatVersion) {
    fail("version {} is not known; this build reads {}", json["version"].dump(), kFormatVersion);
  }
  model.skips_masked_elements = json.value(kSkipKey, false);
  for (const Parameter& parameter : parameters_of(model)) {
    const Json::json_pointer pointer(parameter.path);
    if (!json.contains(pointer)) continue;
    const Json& value = json[pointer];
    const double number = value.is_number() ? value.get<double>() : -1;
    if (number < parameter.least || number > parameter.most || number != static_cast<uint32_t>(number)) {
      fail("{} must be a whole number from {} to {}, not {}", parameter.path.substr(1), parameter.least, parameter.most,
           value.dump());
    }
    *parameter.value = static_cast<uint32_t>(number);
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

MachineModel load_machine_model(const std::string& path) {
  if (path == "default") return {};
  const std::ifstream file(path);
  if (!file) fail("cannot read the timing model {}: {}", path, std::strerror(errno));
  std::ostringstream text;
  text << file.rdbuf();
  try {
    return parse_machine_model(text.str());
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

std::string TimingModel::report() const {
  Json json = {
      {"version", kFormatVersion}, {"cycles", cycles()}, {"total", to_json(total())}, {"kernels", Json::object()}};
  for (const auto& [name, counters] : by_name()) json["kernels"][name] = to_json(counters);
  json["machine"] = to_json(machine());
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tachylite::libresoc
