#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/log.h"
#include "runtime/device.h"
#include "runtime/inspect/files.h"
#include "tools/commands.h"

namespace tachylite::tools {
namespace {

namespace fs = std::filesystem;

constexpr int kFaultsFound = 3;
constexpr int kSignalled = 128;

std::optional<std::string> find_beside_program(std::initializer_list<const char*> places) {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* relative : places) {
    const fs::path file = (folder / relative).lexically_normal();
    if (fs::is_regular_file(file)) return file.string();
  }
  return std::nullopt;
}

void set_if_given(const char* variable, const std::string& value) {
  if (!value.empty()) setenv(variable, value.c_str(), 1);
}

/// The program may change its folder.
std::string absolute_if_given(const std::string& path) { return path.empty() ? path : fs::absolute(path).string(); }

void prepend(const char* variable, const std::string& item) {
  const char* list = getenv(variable);
  set_if_given(variable, list != nullptr && *list != '\0' ? item + ":" + list : item);
}

int become(const std::vector<std::string>& command) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t index = 0; index < command.size(); ++index) arguments[index] = const_cast<char*>(command[index].c_str());
  execvp(arguments[0], arguments.data());
  const int error = errno;
  log_message("cannot run {}: {}", command[0], std::strerror(error));
  return error == ENOENT ? 127 : 126;
}

/// Gives a shell's status. Signals that would end this process are passed on to the program.
int run_and_wait(const std::vector<std::string>& command) {
  sigset_t awaited;
  sigset_t before;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP}) sigaddset(&awaited, number);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &before);
  const pid_t child = fork();
  if (child < 0) fail("cannot start {}: {}", command[0], std::strerror(errno));
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &before, nullptr);
    _exit(become(command));
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t received{};
    // What the terminal sends has reached the program already.
    if (sigwaitinfo(&awaited, &received) > 0 && received.si_signo != SIGCHLD && received.si_code != SI_KERNEL) {
      kill(child, received.si_signo);
    }
  }
  return WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status);
}

/// The user's file of findings, emptied; or else a temporary one.
class FindingsFile {
 public:
  explicit FindingsFile(const std::string& path) : path_(absolute_if_given(path)), is_temporary_(path.empty()) {
    if (is_temporary_) {
      path_ = fs::temp_directory_path() / "tachylite-findings-XXXXXX";
      const int descriptor = mkstemp(path_.data());
      if (descriptor < 0) fail("cannot make {}: {}", path_, std::strerror(errno));
      close(descriptor);
    }
    runtime::inspect::clear_findings(path_);
  }
  ~FindingsFile() {
    if (is_temporary_) unlink(path_.c_str());
  }
  FindingsFile(const FindingsFile&) = delete;
  FindingsFile& operator=(const FindingsFile&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  bool is_temporary_;
};

int run_checked(const std::vector<std::string>& command, const std::string& report) {
  const FindingsFile file(report);
  set_if_given("TACHYLITE_CHECK_REPORT", file.path());
  const int status = run_and_wait(command);
  return status == 0 && runtime::inspect::count_findings(file.path()) != 0 ? kFaultsFound : status;
}

}  // namespace

std::optional<std::string> find_manifest() {
  return find_beside_program({"../tachylite_icd.json", INSTALLED_MANIFEST});
}

int run_program(const RunRequest& request) {
  set_if_given("TACHYLITE_TARGET", request.targets);
  set_if_given("TACHYLITE_CHECK", request.check_nan ? "nan" : request.check ? "1" : "");
  set_if_given("TACHYLITE_CHECK_REPORT", request.report);
  set_if_given("TACHYLITE_TIME_LIMIT", request.time_limit);
  set_if_given("TACHYLITE_SUBGROUP_SIZE", request.subgroup_size);
  set_if_given("TACHYLITE_PROFILE", absolute_if_given(request.profile));
  set_if_given("TACHYLITE_PROFILE_COUNTS", request.counts ? "1" : "");
  set_if_given("TACHYLITE_FOLLOW", request.follow);
  // The program would only learn that there is no device.
  const Settings settings = read_settings();
  for (const std::string& name : settings.targets) runtime::find_target(name);

  const std::optional<std::string> manifest = find_manifest();
  if (!manifest)
    fail("the driver's manifest, tachylite_icd.json, is not where it was built or installed with this program");
  setenv("VK_DRIVER_FILES", manifest->c_str(), 1);
  setenv("VK_ICD_FILENAMES", manifest->c_str(), 1);  // Its name in older loaders.
  for (const char* filter : {"VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"}) unsetenv(filter);

  if (!settings.inspect.profile_folder.empty()) runtime::inspect::clear_profiles(settings.inspect.profile_folder);
  return settings.inspect.check ? run_checked(request.command, settings.inspect.check_report) : become(request.command);
}

int capture_program(const std::vector<std::string>& command, const std::string& folder) {
  const std::optional<std::string> manifest =
      find_beside_program({"../layers/tachylite_capture.json", INSTALLED_LAYER});
  if (!manifest)
    fail("the layer's manifest, tachylite_capture.json, is not where it was built or installed with this program");
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}", folder, error.message());
  // The loader looks at the first of these alone, if it is set.
  prepend(getenv("VK_LAYER_PATH") != nullptr ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH",
          fs::path(*manifest).parent_path());
  prepend("VK_INSTANCE_LAYERS", "VK_LAYER_TACHYLITE_capture");
  set_if_given("TACHYLITE_CAPTURE", fs::absolute(folder));
  return become(command);
}

}  // namespace tachylite::tools
