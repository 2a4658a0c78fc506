// A temporary folder in which a test runs other people's assemblers and emulators.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>
#include <string>

namespace tachylite {

class OutsideTools {
 public:
  OutsideTools() : folder_(testing::TempDir() + "tachylite-XXXXXX") { EXPECT_NE(mkdtemp(folder_.data()), nullptr); }
  ~OutsideTools() { std::filesystem::remove_all(folder_); }
  OutsideTools(const OutsideTools&) = delete;
  OutsideTools& operator=(const OutsideTools&) = delete;

  void save(const std::string& name, std::span<const std::byte> bytes) const {
    std::ofstream(folder_ + "/" + name).write(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    std::filesystem::permissions(folder_ + "/" + name, std::filesystem::perms::owner_all);
  }

  std::string contents(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(folder_ + "/" + name).rdbuf();
    return text.str();
  }

  /// Gives the command's output. Anything on its standard error is a failure.
  std::string shell(const std::string& command) const {
    EXPECT_EQ(std::system(fmt::format("cd '{}' && {} >out 2>errors", folder_, command).c_str()), 0) << command;
    EXPECT_EQ(contents("errors").substr(0, 4000), "") << command;
    return contents("out");
  }

 private:
  std::string folder_;
};

}  // namespace tachylite
