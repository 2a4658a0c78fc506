// What the driver gives an application to keep. A checksum would stop nearly every change, so each is made right again.
#include <cstring>

#include "base/blob_store.h"
#include "base/error.h"
#include "tests/bvh/world.h"
#include "tests/parsers/harness/parsers.h"

namespace tachylite::parsers {
namespace {

using namespace runtime::ray;

class Structures final : World {
 public:
  static Structures& instance() {
    static Structures structures;
    return structures;
  }

  Seeds seeds() {
    const uint64_t boxed = build(abi::BvhKind::boxes, {boxes({{0, 0, 0, 1, 1, 1}, {-1, -1, -1, 0, 0, 0}}, false)});
    const uint64_t loose = build(abi::BvhKind::triangles, {triangles(soup(12, 1), false)}, true);
    Seeds seeds;
    for (const uint64_t structure : {bottom_, boxed, loose, build_top({instance_of(bottom_), instance_of(boxed)})}) {
      const uint64_t size_bytes = property_of(structure, Property::serialised_size, space_);
      const uint64_t data = allocate(size_bytes);
      serialise(structure, data, {}, space_);
      seeds.emplace_back(pointer_to<char>(data), size_bytes);
    }
    return seeds;
  }

  void feed(std::string_view input) {
    used_bytes_ = kept_bytes_;
    // At the end of device memory, so that reading past it is an error.
    const uint64_t data = space_.device_memory.address + kMemoryBytes - input.size();
    input.copy(pointer_to<char>(data), input.size());
    const bool is_top = mend(data, input.size());
    const uint64_t structure = allocate(input.size());
    deserialise(data, {structure, input.size()}, {}, space_);
    const uint64_t top = is_top ? structure : build_top({instance_of(structure)});
    trace(top, rays_, 8, input.back() % 2 == 0 ? traverse_with_sse2 : best_traversal());
  }

 private:
  void TestBody() override {}

  /// Gives the data a good bottom level, and its checksum. Returns whether it names any bottom level.
  bool mend(uint64_t data, uint64_t size_bytes) const {
    constexpr uint64_t kHeaderBytes = 56;
    uint64_t count = 0;
    if (size_bytes < kHeaderBytes + 8) return false;
    std::memcpy(&count, pointer_to<void>(data + kHeaderBytes - 8), 8);
    if (count >= (size_bytes - kHeaderBytes) / 8) return false;
    uint64_t next = data + kHeaderBytes;
    for (uint64_t index = 0; index < count; ++index, next += 8) std::memcpy(pointer_to<void>(next), &bottom_, 8);
    const uint64_t checksum = hash_bytes(pointer_to<void>(next + 8), data + size_bytes - next - 8, count);
    std::memcpy(pointer_to<void>(next), &checksum, 8);
    return count != 0;
  }

  const uint64_t bottom_ = build(abi::BvhKind::triangles, {triangles(soup(70, 0.5F))});
  const std::vector<Ray> rays_ = rays(16);
  const uint64_t kept_bytes_ = used_bytes_;
};

}  // namespace

/// An entry's object is machine code, which is trusted once its checksum holds, so this stops at the entries.
void feed_cache_entries(std::string_view input) {
  BlobStore store;
  store.add_sealed(input);
  store.add_sealed(seal({{input.size(), 0}, input}).append(input));
  const std::string all = store.seal_all(SIZE_MAX).bytes;
  BlobStore copy;
  copy.add_sealed(all);
  if (copy.seal_all(SIZE_MAX).bytes != all) throw std::logic_error("entries changed as they were copied");
  if (!unseal(input)) fail("it starts with no entry");
}

Seeds cache_entry_seeds() { return {seal({{1, 2}, "code"}), seal({{3, 4}, ""}) + seal({{5, 6}, "more code"})}; }

void feed_structure(std::string_view input) { Structures::instance().feed(input); }
Seeds structure_seeds() { return Structures::instance().seeds(); }

}  // namespace tachylite::parsers
