#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "base/settings.h"

namespace tachylite {
namespace {

TEST(Docs, SettingsPageHoldsTheTableOfSettings) {
  std::ostringstream page;
  page << std::ifstream(TACHYLITE_SOURCE_DIR "/docs/settings.md").rdbuf();
  EXPECT_NE(page.str().find("\n\n" + describe_settings() + "\n"), std::string::npos)
      << "docs/settings.md should hold:\n\n"
      << describe_settings();
}

}  // namespace
}  // namespace tachylite
