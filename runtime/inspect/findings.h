#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "compiler/probes/catalog.h"
#include "runtime/inspect/inspector.h"
#include "runtime/inspect/names.h"
#include "runtime/inspect/pacer.h"
#include "runtime/inspect/work.h"

namespace tachylite::runtime::inspect {

/// Something that one invocation did.
struct Deed {
  /// As "read".
  std::string_view verb;
  const probes::Site* site = nullptr;
  probes::Identity identity{};
};

/// A fault, the first time that it was seen. docs/inspecting.md lists the kinds.
struct Finding {
  std::string_view kind;
  std::string message;
  /// In the order that they are told. A race has two.
  std::vector<Deed> deeds;
  /// The debug name of the buffer or image, if there is one.
  std::string resource;

  // Set by `place`.
  uint32_t entry = 0;
  std::string shader;
  std::string pipeline;
  std::string command;
  uint32_t ordinal = 0;
  Context context;

  /// `work` may be null.
  void place(const Names& names, uint32_t catalog_entry, const Work* work);
};

/// The global invocation id where there are workgroups, and otherwise the identity itself.
std::array<uint32_t, 3> global_id(const probes::Entry& shader, const probes::Identity& identity);
/// As "invocation (3, 0, 0)" or "pixel (8, 9)".
std::string describe_invocation(const probes::Entry& shader, const probes::Identity& identity);
/// As "blur.comp:12", or else the SPIR-V instruction.
std::string describe_location(const probes::Site& site);
/// With control characters spelt out, so that a name cannot steer a terminal.
std::string printable(std::string_view text);

/// Tells the user what was found: on standard error, through debug messengers, and in a file. Thread-safe.
class Findings {
 public:
  using Count = std::atomic<uint64_t>;

  /// `path` may be empty.
  explicit Findings(std::string path);

  /// Reports it unless one of its kind was found at the same lines. Either way the caller counts it, in the result.
  Count& add(Finding finding);
  /// A shader's printf.
  void print(std::string text);
  /// A line about the invocation that is followed.
  void follow(std::string_view line);

  std::vector<Message> take_messages();
  void save(bool whatever_it_takes);
  /// Says how often each was repeated.
  void summarize() const noexcept;

 private:
  struct Kept {
    Finding finding;
    Count count = 0;
  };
  using Place = std::tuple<uint32_t, uint32_t, uint32_t>;
  using Key = std::tuple<std::string_view, uint32_t, Place, Place>;

  void post(Message message);
  void write_file();

  const std::string path_;
  /// Tells this device's findings from others in the file.
  const std::string device_id_;
  mutable std::mutex mutex_;
  std::deque<Kept> kept_;
  std::map<Key, Count*> counts_;
  std::vector<Message> messages_;
  std::atomic<bool> has_messages_ = false;
  std::atomic<uint64_t> lines_followed_ = 0;
  uint64_t total_saved_ = 0;
  Pacer pacer_;
};

}  // namespace tachylite::runtime::inspect
