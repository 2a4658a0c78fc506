#include "compiler/backends/intel/call.h"

#include <algorithm>
#include <cstring>

namespace tachylite::intel::backend {

Prepared prepare(const Preamble& preamble, const abi::KernelArguments& arguments, const CallAddresses& addresses,
                 const sim::Memory& memory) {
  const auto [data, exchange] = addresses;
  const auto& [word0, word1, word2, word3] = arguments.words;
  std::vector<uint64_t> values;
  values.reserve(static_cast<size_t>(Root::count) + preamble.fetches.size());
  values = {
      arguments.resources, arguments.parameters, word0, word1, word2, word3, data, exchange, exchange + kLockOffset, 0};
  for (const Preamble::Fetch& fetch : preamble.fetches) {
    const uint64_t address = values[fetch.base] + fetch.displacement;
    uint64_t value = fetch.size_bytes == 0 ? address : 0;
    if (fetch.size_bytes != 0 && values[fetch.limit] >= fetch.end_bytes) memory.read(address, &value, fetch.size_bytes);
    values.push_back(value);
  }

  Prepared prepared{.pushed = std::vector<uint8_t>(preamble.pushed_bytes)};
  for (const Preamble::Push& push : preamble.pushes) {
    std::memcpy(&prepared.pushed[push.offset_bytes], &values[push.value], push.size_bytes);
  }
  prepared.surfaces.reserve(preamble.surfaces.size());
  for (const Preamble::Surface& surface : preamble.surfaces) {
    const uint64_t size_bytes = values[surface.size] / surface.granule_bytes * surface.granule_bytes;
    const sim::Region region = memory.find(values[surface.base]).value_or(sim::Region{values[surface.base]});
    const uint64_t start = values[surface.base] - region.address;
    prepared.surfaces.emplace_back(region.bytes + start, std::min(size_bytes, region.size_bytes - start));
  }
  return prepared;
}

}  // namespace tachylite::intel::backend
