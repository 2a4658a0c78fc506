#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/blob_store.h"
#include "base/control_group.h"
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

// The writers do nothing else, so most die in the middle of an entry.
TEST_F(OnDisk, WritersThatAreKilledLeaveWholeEntriesAndStayInTheBudget) {
  constexpr uint64_t kEntryBytes = 100'000;
  constexpr uint64_t kShelfBytes = 6 * kEntryBytes;
  const DiskCache cache(folder_, DiskCache::kShelves * kShelfBytes);
  const auto code = [&](uint64_t key) { return std::string(kEntryBytes, static_cast<char>('a' + key)); };
  for (int round = 0; round < 20; ++round) {
    std::vector<pid_t> writers(3);
    for (pid_t& writer : writers) {
      writer = fork();
      ASSERT_GE(writer, 0);
      if (writer != 0) continue;
      for (uint64_t key = 0;; key = (key + 1) % 4) cache.insert({0, key}, code(key));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    for (uint64_t key = 0; key < 4; ++key) EXPECT_TRUE(cache.find({0, key}).value_or(code(key)) == code(key));
    for (const pid_t writer : writers) kill(writer, SIGKILL);
    for (const pid_t writer : writers) waitpid(writer, nullptr, 0);
  }
  cache.insert({0, 9}, code(9));
  EXPECT_TRUE(cache.find({0, 9}) == code(9));
  uint64_t total_bytes = 0;
  for (const fs::path& file : files()) total_bytes += fs::file_size(file);
  EXPECT_LE(total_bytes, kShelfBytes);
}

TEST_F(OnDisk, AControlGroupHasTheLowestLimitOfThoseAboveIt) {
  const auto write = [&](const std::string& path, const char* text) {
    fs::create_directories(fs::path(folder_ + path).parent_path());
    std::ofstream(folder_ + path) << text;
  };
  EXPECT_EQ(control_group_memory_bytes(folder_), UINT64_MAX);
  write("/proc/self/cgroup", "0::/jobs/mine\n");
  write("/sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  EXPECT_EQ(control_group_memory_bytes(folder_), UINT64_MAX);
  write("/sys/fs/cgroup/jobs/memory.max", "5000\n");
  write("/sys/fs/cgroup/jobs/other/memory.max", "10\n");
  EXPECT_EQ(control_group_memory_bytes(folder_), 5000u);
  write("/proc/self/cgroup", "5:pids:/\n4:memory:/docker/unseen\n");
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(control_group_memory_bytes(folder_), 7000u);
}

}  // namespace
}  // namespace tachylite
