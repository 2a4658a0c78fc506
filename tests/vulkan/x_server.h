#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace tachylite::test {

/// An Xvfb of the test's own, on the first display that is free.
class XServer {
 public:
  explicit XServer(const std::vector<const char*>& options = {});
  ~XServer();
  XServer(const XServer&) = delete;
  XServer& operator=(const XServer&) = delete;

  const char* display() const { return display_.c_str(); }

 private:
  pid_t process_ = 0;
  std::string display_ = ":";
};

}  // namespace tachylite::test
