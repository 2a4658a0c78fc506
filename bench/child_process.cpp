#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iomanip>
#include <sstream>
#include <system_error>

#include "bench/measure.h"

namespace tachylite::bench {
namespace {

using File = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

std::string serialise(const Measurement& measurement) {
  std::ostringstream text;
  text << int(measurement.status) << std::quoted(measurement.detail) << std::quoted(measurement.device)
       << measurement.peak_mib;
  for (size_t i = 0; i < measurement.wall_ms.size(); ++i) {
    text << ' ' << measurement.wall_ms[i] << ' ' << measurement.cpu_ms[i];
  }
  return text.str();
}

Measurement deserialise(const std::string& serialised) {
  std::istringstream text(serialised);
  Measurement measurement;
  int status = 0;
  if (!(text >> status >> std::quoted(measurement.detail) >> std::quoted(measurement.device) >> measurement.peak_mib)) {
    return {Status::failed, "the process ended with no result"};
  }
  measurement.status = Status(status);
  for (double wall_ms = 0, cpu_ms = 0; text >> wall_ms >> cpu_ms;) {
    measurement.wall_ms.push_back(wall_ms);
    measurement.cpu_ms.push_back(cpu_ms);
  }
  return measurement;
}

std::string read_all(std::FILE* file) {
  if (std::fseek(file, 0, SEEK_SET) != 0) return {};
  std::string text;
  for (int c = std::fgetc(file); c != EOF; c = std::fgetc(file)) text.push_back(char(c));
  return text;
}

}  // namespace

Measurement measure_in_child(const Row& row, const Driver& driver, const Method& method, unsigned timeout_seconds) {
  const File result(std::tmpfile());
  if (!result) throw std::system_error(errno, std::generic_category(), "cannot make a temporary file");
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    dup2(STDERR_FILENO, STDOUT_FILENO);  // Whatever a driver prints stays out of the report.
    alarm(timeout_seconds);
    std::fputs(serialise(measure(row, driver, method)).c_str(), result.get());
    std::exit(EXIT_SUCCESS);
  }

  int status = 0;
  if (waitpid(child, &status, 0) < 0) throw std::system_error(errno, std::generic_category(), "cannot await a process");
  if (WIFSIGNALED(status)) {
    if (WTERMSIG(status) == SIGALRM) return {Status::failed, "no result in " + std::to_string(timeout_seconds) + " s"};
    return {Status::failed, std::string("the process was ended by a signal: ") + strsignal(WTERMSIG(status))};
  }
  if (WEXITSTATUS(status) != 0) {
    return {Status::failed, "the process exited with status " + std::to_string(WEXITSTATUS(status))};
  }
  return deserialise(read_all(result.get()));
}

}  // namespace tachylite::bench
