// The queue's commands for acceleration structures. The host's commands run the same ones with `perform`.
#pragma once

#include <span>

#include "runtime/ray/build.h"

namespace tachylite::runtime {

class CommandProcessor;
struct Query;

namespace command {

struct BuildStructures {
  /// Where a build's ranges are read from when it runs.
  struct Indirect {
    uint64_t address;
    uint32_t stride_bytes;
  };

  std::span<const ray::Build> builds;
  /// Empty, or one for each build, whose own ranges then hold the most primitives that each geometry may have.
  std::span<const Indirect> indirect;
  void run(CommandProcessor& processor) const;
};

struct CopyStructure {
  enum class Mode : uint8_t { clone, serialise, deserialise };

  Mode mode;
  uint64_t source;
  /// Serialised data has no known size.
  ray::MemoryRange destination;
  ray::SerialVersion version;
  void perform(const ray::AddressSpace& space) const;
  void run(CommandProcessor& processor) const;
};

struct WriteStructureProperty {
  uint64_t structure;
  ray::Property property;
  Query* query;
  void run(CommandProcessor& processor) const;
};

}  // namespace command
}  // namespace tachylite::runtime
