// The probes in a device's shaders, and what each one means. README.md follows one from the compiler to the runtime.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/inspect_settings.h"
#include "compiler/ir/shader_info.h"
#include "compiler/ir/type.h"
#include "compiler/prepare.h"
#include "hw/abi/kernel.h"

namespace tachylite::probes {

// A probe's exchange words. Its answer, if it has one, takes the place of the site.
inline constexpr uint32_t kSiteWord = 0;
inline constexpr uint32_t kIdentityWord = 1;
inline constexpr uint32_t kIdentityWords = 4;
inline constexpr uint32_t kValueWord = kIdentityWord + kIdentityWords;
inline constexpr uint32_t kMaxValueWords = abi::kExchangeWords - kValueWord;

/// Which invocation it is. With workgroups: the workgroup's id, and the index in it. A vertex: its index and instance.
/// A fragment: x and y. A ray: its launch id. Otherwise the primitive, and the invocation where the stage has one.
using Identity = std::array<uint32_t, kIdentityWords>;

using compiler::has_workgroups;

/// After each, the words of its values. An address is two, the low one first.
enum class Kind : uint8_t {
  // Reached only by lanes that are at fault.
  array_index,           // index
  descriptor_index,      // index
  unwritten_descriptor,  // index
  buffer_bounds,         // the buffer's address, offset, size
  image_bounds,          // the descriptor's address, three coordinates, level, sample
  not_finite,            // the site of the operation that last made such a number, or 0
  ray_query,             // none
  invalid_ray,           // origin, direction, least and greatest t

  // The inspector decides.
  uniform_index,  // index
  workgroup_start,
  /// These two surround a barrier that some invocations might miss.
  barrier_arrival,
  barrier_departure,

  // Events in a workgroup's history. Each has an address, a stamp, and how many workgroup barriers lie behind it.
  physical_access,
  buffer_access,
  shared_access,
  /// It answers with a bit for each of Entry::shared_variables that has been wholly written.
  written_variables,
  subgroup_barrier,
  /// An atomic in a shader that also has fences, and so may be handing data over.
  synchronization,

  count,
  traversal_steps,  // steps
  /// Values that did not fit in the `print` or `follow` that comes next.
  more_values,
  print,
  follow,
  /// It is never run; a `not_finite` names it.
  origin,
};

/// Where an event has its last two values.
inline constexpr uint32_t kStampValue = 2;
inline constexpr uint32_t kBarriersValue = 3;
/// A stamp is two fields of this width: the invocation's index in its workgroup and, above it, a digest of the value
/// that is written, or for a read the index again.
inline constexpr uint32_t kStampFieldBits = 10;

enum class Access : uint8_t { load, store, atomic_load, atomic_store, atomic_update };

constexpr bool is_atomic(Access access) { return access >= Access::atomic_load; }
constexpr bool writes(Access access) { return access != Access::load && access != Access::atomic_load; }

/// How to show a value. Each component is one word, or two if it is wide.
struct Shape {
  enum class Number : uint8_t { unsigned_integer, signed_integer, real, boolean };

  Number number = Number::unsigned_integer;
  uint8_t components = 1;
  /// In the shader. Narrow values are widened as their Number says.
  uint8_t bits = 32;
};

struct Location {
  /// One more than an index into Entry::files; 0 without debug information.
  uint32_t file = 0;
  uint32_t line = 0;
  /// Of the SPIR-V instruction.
  uint32_t word = 0;
};

/// A SPIR-V instruction among those that one `count` stands for.
struct Counted {
  uint32_t word = 0;
  /// Roughly the scalar operations that it takes.
  uint32_t cost = 0;
};

struct Entry;

/// Tags fit in this many bits. The last tag is shared by all accesses that found no other, and never races.
inline constexpr uint32_t kTagBits = 12;
inline constexpr uint32_t kLastTag = (1U << kTagBits) - 1;

struct Site {
  Kind kind = Kind::count;
  Access access = Access::load;
  ir::Storage storage = ir::Storage::none;
  /// Of an access that might race: an index into Entry::tagged_sites. Otherwise 0.
  uint16_t tag = 0;
  /// The bytes accessed, the length of the array indexed, the image's coordinates, or the cost of all that is counted.
  uint32_t extent = 0;
  /// It is the first `count` or `follow` of its shader.
  bool is_first = false;
  const Entry* shader = nullptr;
  Location location;
  /// The SPIR-V instruction's name.
  std::string_view opcode;
  /// What is accessed, as the shader names it; a printf's format; or what to say, with `{}` for each value.
  std::string subject;
  /// As "set 0, binding 1", or empty.
  std::string binding;
  std::vector<Shape> shapes;
  std::vector<Counted> counted;
};

struct SourceFile {
  std::string name;
  /// Line 1 is the first. Empty if the module does not hold the text.
  std::vector<std::string> lines;
};

/// One prepared shader. It does not change once that has been made.
struct Entry {
  struct Range {
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  uint32_t number = 0;
  ir::Stage stage = ir::Stage::compute;
  std::array<uint32_t, 3> workgroup_size{};
  std::vector<SourceFile> files;
  /// Kept for profiles only: the module, and the place of each of its instructions that has one.
  std::vector<uint32_t> words;
  std::vector<Location> locations;

  uint32_t shared_bytes = 0;
  std::vector<Range> shared_variables;
  /// The smallest scalar in any access that is watched: races are found to this precision.
  uint32_t shared_granule_log2 = 2;
  uint32_t buffer_granule_log2 = 2;
  std::vector<const Site*> tagged_sites = {nullptr};

  /// Empty where it is not known.
  std::string_view text_at(const Location& location) const;
};

/// The accesses that the application has asked to be defined.
struct Robustness {
  bool buffers = false;
  bool images = false;
  bool null_descriptors = false;
};

/// Thread-safe. Entries and sites keep their addresses and numbers for as long as it lasts.
class Catalog {
 public:
  explicit Catalog(InspectSettings settings) : settings_(std::move(settings)) {}

  const InspectSettings& settings() const { return settings_; }
  /// Set before any shader is made.
  Robustness robustness;

  Entry& add_entry();
  const Entry& entry(uint32_t number) const;

  /// Numbers start at 1. Throws an Error when there are too many.
  uint32_t add_site(Site site);
  /// It takes no lock, so the number must come from a shader that has been made.
  const Site& site(uint32_t number) const { return chunks_[number / kChunkSites][number % kChunkSites]; }

 private:
  static constexpr uint32_t kChunkSites = 512;
  static constexpr uint32_t kMaxChunks = 1U << 15;

  const InspectSettings settings_;
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  /// Sized once, so that it never moves.
  std::vector<std::unique_ptr<Site[]>> chunks_;
  uint32_t site_count_ = 0;
};

}  // namespace tachylite::probes
