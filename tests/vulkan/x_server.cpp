#include "tests/vulkan/x_server.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

namespace tachylite::test {

XServer::XServer(const std::vector<const char*>& options) {
  int ends[2];
  if (pipe(ends) != 0) throw std::runtime_error("cannot make a pipe");
  const std::string writing_end = std::to_string(ends[1]);
  std::vector<const char*> arguments{"Xvfb",    "-displayfd", writing_end.c_str(), "-nolisten",  "tcp",
                                     "-screen", "0",          "640x480x24",        "-extension", "GLX"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.push_back(nullptr);

  process_ = fork();
  if (process_ == 0) {
    // A test that crashes must not leave its server behind.
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    execvp(arguments[0], const_cast<char* const*>(arguments.data()));
    _exit(1);
  }
  close(ends[1]);
  // The server writes its display's number once it is ready.
  for (char digit = 0; read(ends[0], &digit, 1) == 1 && digit != '\n';) display_ += digit;
  close(ends[0]);
  if (display_ == ":") throw std::runtime_error("Xvfb did not start");
}

XServer::~XServer() {
  kill(process_, SIGTERM);
  waitpid(process_, nullptr, 0);
}

}  // namespace tachylite::test
