#include "tools/sim_states.h"

#include <algorithm>
#include <charconv>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.h"
#include "base/json_depth.h"
#include "base/log.h"
#include "tools/files.h"

namespace tachylite::tools {
namespace {

using namespace libresoc;
using Json = nlohmann::ordered_json;

/// Every address holds zero until it is written.
class SparseMemory {
 public:
  SparseMemory() {
    memory_.find_other = [this](uint64_t address) -> std::optional<Region> {
      const uint64_t start = address - address % kPageBytes;
      if (pages_.size() == kMostPages && !pages_.contains(start)) return std::nullopt;
      return Region{start, kPageBytes, pages_[start].data()};
    };
  }
  SparseMemory(const SparseMemory&) = delete;
  SparseMemory& operator=(const SparseMemory&) = delete;

  const Memory& memory() const { return memory_; }

  void add(const Segment& segment) {
    if (!memory_.write(segment.address, segment.bytes.data(), segment.bytes.size())) fail("mem is too large");
    given_.push_back(segment);
  }

  /// The ranges that were added, as they are now, and then each run of other bytes that are not zero.
  std::vector<Segment> take_contents() {
    std::vector<Segment> segments = given_;
    for (Segment& segment : segments) memory_.read(segment.address, segment.bytes.data(), segment.bytes.size());
    for (Segment& segment : given_) {
      std::ranges::fill(segment.bytes, 0);
      memory_.write(segment.address, segment.bytes.data(), segment.bytes.size());
    }
    for (const auto& [start, page] : pages_) {
      for (uint64_t n = 0; n < kPageBytes; ++n) {
        if (page[n] == std::byte{0}) continue;
        if (segments.size() == given_.size() || segments.back().address + segments.back().bytes.size() != start + n) {
          segments.push_back({start + n});
        }
        segments.back().bytes.push_back(static_cast<uint8_t>(page[n]));
      }
    }
    return segments;
  }

 private:
  static constexpr uint64_t kPageBytes = 1024;
  static constexpr size_t kMostPages = 1 << 16;

  std::map<uint64_t, std::array<std::byte, kPageBytes>> pages_;
  std::vector<Segment> given_;
  Memory memory_;
};

uint64_t parse_number(std::string_view text, int base, uint64_t most, std::string_view what) {
  const std::string_view digits = text.substr(base == 16 && (text.starts_with("0x") || text.starts_with("0X")) ? 2 : 0);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc{} || end != digits.end() || value > most) {
    if (base == 16) fail("{} must be hexadecimal, at most {:x}, not \"{}\"", what, most, text);
    fail("{} must be a number from 0 to {}, not \"{}\"", what, most, text);
  }
  return value;
}

const std::string& text_of(const Json& json, std::string_view what) {
  if (!json.is_string()) fail("{} must be a string, not {}", what, json.dump());
  return json.get_ref<const std::string&>();
}

uint64_t hex_of(const Json& json, std::string_view what, uint64_t most = ~uint64_t{0}) {
  return parse_number(text_of(json, what), 16, most, what);
}

void expect_object(const Json& json, std::string_view what) {
  if (!json.is_object()) fail("{} must be an object", what);
}

void expect_array(const Json& json, std::string_view what) {
  if (!json.is_array()) fail("{} must be an array", what);
}

template <typename File>
void read_registers(const Json& json, const std::string& name, File& file, uint64_t most) {
  expect_object(json, name);
  for (const auto& [key, value] : json.items()) {
    const uint64_t number = parse_number(key, 10, kRegisterCount - 1, "a key of " + name);
    file[number] = hex_of(value, fmt::format("{} {}", name, key), most);
  }
}

void read_memory(const Json& json, SparseMemory& memory) {
  expect_object(json, "mem");
  for (const auto& [key, value] : json.items()) {
    Segment segment{parse_number(key, 16, ~uint64_t{0}, "a key of mem")};
    const std::string what = "each byte of mem " + key;
    const std::string_view digits = text_of(value, "mem " + key);
    if (digits.size() % 2 != 0) fail("{} must have two digits", what);
    for (size_t at = 0; at < digits.size(); at += 2)
      segment.bytes.push_back(parse_number(digits.substr(at, 2), 16, 0xff, what));
    memory.add(segment);
  }
}

State read_state(const Json& json, SparseMemory& memory) {
  State state;
  expect_object(json, "initial");
  for (const auto& [key, value] : json.items()) {
    if (key == "gpr" || key == "fpr") {
      read_registers(value, key, key == "gpr" ? state.gpr : state.fpr, ~uint64_t{0});
    } else if (key == "cr") {
      read_registers(value, key, state.cr, 15);
    } else if (key == "ctr" || key == "svstate") {
      (key == "ctr" ? state.ctr : state.svstate) = hex_of(value, key);
    } else if (key == "mem") {
      read_memory(value, memory);
    } else if (key != "vl" && key != "maxvl") {
      fail("a state has no \"{}\"; it has gpr, fpr, cr, ctr, svstate, vl, maxvl and mem", key);
    }
  }
  const auto length = [&](const char* key, uint64_t in_svstate, uint64_t absent) {
    if (!json.contains(key)) return json.contains("svstate") ? in_svstate : absent;
    if (!json[key].is_number()) fail("{} must be a number, not {}", key, json[key].dump());
    const uint64_t value = parse_number(fmt::format("{}", json[key].get<double>()), 10, kMaxVectorLength, key);
    if (json.contains("svstate") && value != in_svstate) fail("{} is {}, but svstate holds {}", key, value, in_svstate);
    return value;
  };
  const uint64_t vl = length("vl", state.vl(), 0);
  state.set_lengths(length("maxvl", state.max_vl(), vl), vl);
  return state;
}

Conventions read_conventions(const Json& json) {
  Conventions conventions;
  const Json list = json.is_array() ? json : Json::array({json});
  for (const Json& entry : list) {
    const std::string_view text = text_of(entry, "an assumption");
    const std::string_view name = text.substr(0, text.find('='));
    if (name != "cr_pred_base" && name != "rc_base") fail("\"{}\" sets neither cr_pred_base nor rc_base", text);
    (name == "rc_base" ? conventions.cr_result_base : conventions.cr_mask_base) =
        parse_number(text.substr(std::min(name.size() + 1, text.size())), 10, kRegisterCount - 1, name);
  }
  return conventions;
}

std::vector<uint32_t> read_code(const Json& json) {
  if (!json.contains("words")) {
    if (!json.contains("asm")) fail("it has neither words nor asm");
    std::string text;
    expect_array(json["asm"], "asm");
    for (const Json& line : json["asm"]) text += text_of(line, "a line of asm") + "\n";
    return assemble(text, "asm").code;
  }
  std::vector<uint32_t> words;
  expect_array(json["words"], "words");
  for (const Json& word : json["words"]) words.push_back(hex_of(word, "a word", ~uint32_t{0}));
  return words;
}

Json to_json(const State& state, std::span<const Segment> memory) {
  Json json = {{"gpr", Json::object()},
               {"fpr", Json::object()},
               {"cr", Json::object()},
               {"ctr", fmt::format("{:016x}", state.ctr)},
               {"svstate", fmt::format("{:016x}", state.svstate)},
               {"vl", state.vl()},
               {"maxvl", state.max_vl()},
               {"mem", Json::object()}};
  for (unsigned n = 0; n < kRegisterCount; ++n) {
    if (state.gpr[n] != 0) json["gpr"][std::to_string(n)] = fmt::format("{:016x}", state.gpr[n]);
    if (state.fpr[n] != 0) json["fpr"][std::to_string(n)] = fmt::format("{:016x}", state.fpr[n]);
    if (state.cr[n] != 0) json["cr"][std::to_string(n)] = fmt::format("{:x}", state.cr[n]);
  }
  for (const Segment& segment : memory) {
    std::string digits;
    for (const uint8_t byte : segment.bytes) digits += fmt::format("{:02x}", byte);
    json["mem"][fmt::format("{:x}", segment.address)] = digits;
  }
  return json;
}

/// Fills in the name as soon as it is known, so that an error can carry it.
void run_line(const std::string& line, const RunProgram& run, Json& result) {
  const Json json = Json::parse(line, kRefuseDeepNesting);
  expect_object(json, "a line");
  if (json.contains("name")) result["name"] = json["name"];
  const auto optional = [&](const char* key, const Json& absent) {
    return json.contains(key) && !json[key].is_null() ? json[key] : absent;
  };
  SparseMemory memory;
  State state = read_state(optional("initial", Json::object()), memory);
  const Program program(read_code(json), 0, read_conventions(optional("assumes", Json::array())));
  run(result["name"].is_string() ? result["name"].get<std::string>() : "", program, state, memory.memory());
  result["final"] = to_json(state, memory.take_contents());
}

}  // namespace

std::string describe_state(const State& state, std::span<const Segment> memory) {
  return to_json(state, memory).dump();
}

bool run_state_lines(const std::string& path, const RunProgram& run) {
  // Standard input is read a line at a time, so that another program can wait for each answer.
  std::istringstream file(path == "-" ? "" : read_file(path));
  std::istream& input = path == "-" ? std::cin : file;
  bool all_ran = true;
  size_t line_number = 0;
  for (std::string line; std::getline(input, line);) {
    ++line_number;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    Json result = {{"name", nullptr}};
    try {
      run_line(line, run, result);
    } catch (const std::exception& error) {
      all_ran = false;
      result["error"] = error.what();
      log_message("{}:{}: {}", path == "-" ? "standard input" : path, line_number, error.what());
    }
    fmt::print("{}\n", result.dump(-1, ' ', false, Json::error_handler_t::replace));
    std::fflush(stdout);
  }
  return all_ran;
}

}  // namespace tachylite::tools
