#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "base/blob_store.h"
#include "base/disk_cache.h"

namespace tachylite {
namespace {

namespace fs = std::filesystem;

TEST(Blobs, AnyChangedOrMissingByteIsNoticed) {
  const std::string sealed = seal({{1, 2}, "some code"});
  std::string_view whole = sealed;
  EXPECT_EQ(unseal(whole)->bytes, "some code");
  for (size_t index = 0; index < sealed.size(); ++index) {
    std::string damaged = sealed;
    damaged[index] ^= 0x40;
    std::string_view changed = damaged;
    std::string_view cut = std::string_view(sealed).substr(0, index);
    EXPECT_FALSE(unseal(changed)) << index;
    EXPECT_FALSE(unseal(cut)) << index;
  }
}

TEST(Blobs, AStoreGivesAsManyAsFit) {
  BlobStore store;
  store.insert({1, 0}, "first");
  store.insert({2, 0}, "second");
  const BlobStore::Sealed all = store.seal_all(SIZE_MAX);
  const BlobStore::Sealed part = store.seal_all(all.bytes.size() - 1);
  EXPECT_TRUE(all.is_whole);
  EXPECT_FALSE(part.is_whole);
  BlobStore copy;
  copy.add_sealed(part.bytes);
  EXPECT_EQ(copy.find({1, 0}), "first");
  EXPECT_FALSE(copy.find({2, 0}));
}

class OnDisk : public testing::Test {
 protected:
  OnDisk() { EXPECT_NE(mkdtemp(folder_.data()), nullptr); }
  ~OnDisk() override { fs::remove_all(folder_); }

  std::vector<fs::path> files() const {
    std::vector<fs::path> found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
      if (entry.is_regular_file()) found.push_back(entry.path());
    }
    return found;
  }

  std::string folder_ = testing::TempDir() + "cacheXXXXXX";
};

TEST_F(OnDisk, ADamagedEntryIsAMissAndIsReplaced) {
  const DiskCache cache(folder_ + "/new", 1 << 20);
  cache.insert({7, 7}, "code");
  EXPECT_EQ(cache.find({7, 7}), "code");
  EXPECT_FALSE(cache.find({7, 8}));
  ASSERT_EQ(files().size(), 1u);
  fs::resize_file(files()[0], fs::file_size(files()[0]) - 1);
  EXPECT_FALSE(cache.find({7, 7}));
  cache.insert({7, 7}, "code");
  EXPECT_EQ(cache.find({7, 7}), "code");
}

TEST_F(OnDisk, TheEntryUsedLongestAgoMakesRoomAndOtherFilesStay) {
  const DiskCache cache(folder_, DiskCache::kShelves * 2500);
  const std::string code(1000, 'x');
  cache.insert({0, 1}, code);
  cache.insert({0, 2}, code);
  const fs::path notes = files()[0].parent_path() / "notes.txt";
  std::ofstream(notes) << std::string(5000, 'n');
  for (const fs::path& file : files())
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(1));
  EXPECT_TRUE(cache.find({0, 1}));
  cache.insert({0, 3}, code);
  EXPECT_TRUE(cache.find({0, 1}));
  EXPECT_FALSE(cache.find({0, 2}));
  EXPECT_TRUE(cache.find({0, 3}));
  EXPECT_TRUE(fs::exists(notes));
}

TEST_F(OnDisk, AFolderThatCannotBeMadeKeepsNothing) {
  std::ofstream(folder_ + "/file") << "in the way";
  const DiskCache cache(folder_ + "/file/cache", 1 << 20);
  cache.insert({1, 1}, "code");
  EXPECT_FALSE(cache.find({1, 1}));
}

}  // namespace
}  // namespace tachylite
