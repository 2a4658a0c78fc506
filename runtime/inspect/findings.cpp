#include "runtime/inspect/findings.h"

#include <unistd.h>

#include <algorithm>

#include <utility>
#include "base/log.h"
#include "compiler/ir/names.h"
#include "runtime/inspect/files.h"

namespace tachylite::runtime::inspect {
namespace {

/// A program that never waits would otherwise let them pile up.
constexpr size_t kMaxWaitingMessages = 1U << 16;
constexpr uint64_t kMaxLinesFollowed = 100'000;

std::string describe(const Finding& finding) {
  std::string text = fmt::format("{}: {}\n", finding.kind, printable(finding.message));
  for (const auto& [verb, site, identity] : finding.deeds) {
    text += fmt::format("  {} by {} at {}\n", verb, describe_invocation(*site->shader, identity),
                        printable(describe_location(*site)));
    const std::string_view source = site->shader->text_at(site->location);
    if (!source.empty()) text += fmt::format("    {:>5} | {}\n", site->location.line, printable(source));
  }
  text += fmt::format("  in {}\n", printable(finding.shader));
  if (finding.command.empty()) return text;
  const auto& [command_buffer, labels] = finding.context;
  return text +
         printable(fmt::format("  during {}, command {} of {}{}", finding.command, finding.ordinal,
                               command_buffer.empty() ? "its command buffer" : '"' + command_buffer + '"',
                               labels.empty() ? "" : ", in \"" + labels + '"')) +
         '\n';
}

}  // namespace

void Finding::place(const Names& names, uint32_t catalog_entry, const Work* work) {
  entry = catalog_entry;
  if (entry != 0) shader = names.describe_shader(entry);
  pipeline = names.pipeline_name(entry);
  if (work == nullptr) return;
  command = work->command;
  ordinal = work->ordinal;
  context = *work->context;
}

std::array<uint32_t, 3> global_id(const probes::Entry& shader, const probes::Identity& identity) {
  const auto [x, y, z, index] = identity;
  if (!probes::has_workgroups(shader.stage)) return {x, y, z};
  const auto [width, height, depth] = shader.workgroup_size;
  return {x * width + index % width, y * height + index / width % height, z * depth + index / width / height};
}

std::string describe_invocation(const probes::Entry& shader, const probes::Identity& identity) {
  const auto [x, y, z] = global_id(shader, identity);
  if (probes::has_workgroups(shader.stage)) {
    return fmt::format("invocation ({}, {}, {}), index {} of workgroup ({}, {}, {}),", x, y, z, identity[3],
                       identity[0], identity[1], identity[2]);
  }
  if (ir::is_ray_stage(shader.stage)) return fmt::format("launch ({}, {}, {})", x, y, z);
  switch (shader.stage) {
    case ir::Stage::fragment: return fmt::format("pixel ({}, {})", x, y);
    case ir::Stage::vertex: return fmt::format("vertex {} of instance {}", x, y);
    case ir::Stage::tess_control: return fmt::format("invocation {} of patch {}", y, x);
    case ir::Stage::tess_evaluation: return fmt::format("a vertex of patch {}", x);
    default: return fmt::format("invocation {} of primitive {}", y, x);
  }
}

std::string describe_location(const probes::Site& site) {
  const auto [file, line, word] = site.location;
  if (file != 0) return fmt::format("{}:{}", site.shader->files[file - 1].name, line);
  // The offset is as `spirv-dis --offsets` gives it.
  return fmt::format("the {} at byte {:#010x} of its module", site.opcode, word * 4);
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char character : text) {
    const auto code = static_cast<unsigned char>(character);
    result += (code < ' ' && code != '\t') || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, character);
  }
  return result;
}

Findings::Findings(std::string path) : path_(std::move(path)), device_id_(fmt::format("{}-{:x}", getpid(), now_ns())) {
  // A clean run leaves a file that says so.
  pacer_.note_change();
}

Findings::Count& Findings::add(Finding finding) {
  std::array<Place, 2> places{};
  for (size_t index = 0; index < std::min(finding.deeds.size(), places.size()); ++index) {
    const auto [file, line, word] = finding.deeds[index].site->location;
    places[index] = {file, line, file != 0 ? 0 : word};
  }
  // A race is the same one whichever side came first.
  std::ranges::sort(places);
  const std::lock_guard lock(mutex_);
  Count*& count = counts_[{finding.kind, finding.entry, places[0], places[1]}];
  if (count != nullptr) return *count;
  std::string text = describe(finding);
  write_to_log("tachylite: " + text);
  text.pop_back();
  post({true, std::string(finding.kind), std::move(text)});
  Kept& kept = kept_.emplace_back();
  kept.finding = std::move(finding);
  count = &kept.count;
  // The program may not outlive its fault.
  pacer_.note_change();
  try {
    if (!path_.empty()) pacer_.write_if_due(true, [&] { write_file(); });
  } catch (const std::exception& error) {
    log_message("{}", error.what());
  }
  return *count;
}

void Findings::post(Message message) {
  if (messages_.size() < kMaxWaitingMessages) messages_.push_back(std::move(message));
  has_messages_ = true;
}

void Findings::print(std::string text) {
  write_to_log(text.ends_with('\n') ? text : text + '\n');
  const std::lock_guard lock(mutex_);
  post({false, "debug-printf", std::move(text)});
}

void Findings::follow(std::string_view line) {
  const uint64_t number = lines_followed_++;
  if (number < kMaxLinesFollowed) write_to_log(printable(line) + '\n');
  if (number == kMaxLinesFollowed) log_message("following stops after {} lines", kMaxLinesFollowed);
}

std::vector<Message> Findings::take_messages() {
  if (!has_messages_) return {};
  const std::lock_guard lock(mutex_);
  has_messages_ = false;
  return std::exchange(messages_, {});
}

void Findings::save(bool whatever_it_takes) {
  if (path_.empty()) return;
  const std::lock_guard lock(mutex_);
  uint64_t total = 0;
  for (const Kept& kept : kept_) total += kept.count;
  if (std::exchange(total_saved_, total) != total) pacer_.note_change();
  pacer_.write_if_due(whatever_it_takes, [&] { write_file(); });
}

void Findings::write_file() {
  std::vector<std::pair<const Finding*, uint64_t>> counted;
  counted.reserve(kept_.size());
  for (const Kept& kept : kept_) counted.emplace_back(&kept.finding, std::max<uint64_t>(kept.count, 1));
  merge_findings_into(path_, device_id_, counted);
}

void Findings::summarize() const noexcept {
  if (kept_.empty()) return;
  log_message("{} {} found in shaders:", kept_.size(), kept_.size() == 1 ? "fault was" : "faults were");
  try {
    for (const auto& [finding, count] : kept_) {
      const std::string where = finding.deeds.empty() ? finding.shader : describe_location(*finding.deeds[0].site);
      write_to_log(fmt::format("  {:>10} x {} at {}\n", count.load(), finding.kind, printable(where)));
    }
  } catch (const std::exception& error) {
    log_message("{}", error.what());
  }
}

}  // namespace tachylite::runtime::inspect
