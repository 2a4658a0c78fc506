#include "runtime/ray/commands.h"

#include <cstring>
#include <vector>

#include "runtime/heap.h"
#include "runtime/queue/command_processor.h"

namespace tachylite::runtime::command {
namespace {

ray::AddressSpace space_of(CommandProcessor& processor) {
  const Heap& heap = processor.engine().device().heap();
  return {{heap.address(), heap.size_bytes()}};
}

}  // namespace

void BuildStructures::run(CommandProcessor& processor) const {
  const ray::AddressSpace space = space_of(processor);
  const ray::ParallelFor parallel_for = [&](uint32_t count, const std::function<void(uint32_t)>& task) {
    processor.engine().parallel_for(count, [&](uint32_t index, Worker&) { task(index); });
  };
  if (indirect.empty()) return ray::run_builds(builds, space, parallel_for);

  std::vector<ray::Build> direct(builds.begin(), builds.end());
  std::vector<std::vector<ray::Geometry>> geometries(builds.size());
  for (size_t index = 0; index < builds.size(); ++index) {
    uint64_t address = indirect[index].address;
    for (ray::Geometry geometry : builds[index].geometries) {
      const uint32_t most = geometry.range.primitiveCount;
      space.check(address, sizeof geometry.range, "indirect range");
      std::memcpy(&geometry.range, pointer_to<const void>(address), sizeof geometry.range);
      if (geometry.range.primitiveCount > most) {
        fail("an indirect build has {} primitives, and was recorded for at most {}", geometry.range.primitiveCount,
             most);
      }
      geometries[index].push_back(geometry);
      address += indirect[index].stride_bytes;
    }
    direct[index].geometries = geometries[index];
  }
  ray::run_builds(direct, space, parallel_for);
}

void CopyStructure::perform(const ray::AddressSpace& space) const {
  switch (mode) {
    case Mode::clone: return ray::copy_structure(source, destination, space);
    case Mode::serialise: return ray::serialise(source, destination.address, version, space);
    case Mode::deserialise: return ray::deserialise(source, destination, version, space);
  }
}

void CopyStructure::run(CommandProcessor& processor) const { perform(space_of(processor)); }

void WriteStructureProperty::run(CommandProcessor& processor) const {
  query->values[0] = ray::property_of(structure, property, space_of(processor));
  processor.finish_query(query);
}

}  // namespace tachylite::runtime::command
