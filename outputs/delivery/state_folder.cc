#include "outputs/delivery/state_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <system_error>

#include "outputs/delivery/setting.h"

namespace trainrules {
namespace {

constexpr std::string_view kDatabaseName = "alerts.sqlite";

}  // namespace

StateFolder::StateFolder(std::optional<std::filesystem::path> folder, Log log)
    : folder_(std::move(folder)), log_(std::move(log)) {
  if (!folder_) return;
  try {
    Open();
    earlier_ = database_->Read();
    has_read_ = true;
  } catch (const DeliveryError& error) {
    throw DeliveryError("cannot use the state folder " + folder_->string() + ": " + error.what());
  } catch (const std::runtime_error&) {
    database_.reset();  // The write below meets the same fault and reports it.
  }
  Save({});
  WriteWaiting();
  thread_ = StartThread([this] { Work(); });
}

StateFolder::~StateFolder() {
  alarm_.Stop();
  if (thread_.joinable()) thread_.join();
}

void StateFolder::Lock() {
  const std::filesystem::path path = *folder_ / "lock";
  Descriptor file;
  try {
    file = Descriptor::Open(path, O_RDWR | O_CREAT);
  } catch (const std::system_error&) {
    // A folder that has become read-only still tells what was sent.
    file = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) throw;
  }
  // A watcher that has just been killed takes a moment to let go.
  for (const SteadyTime deadline = After(0.5); ::flock(file.get(), LOCK_EX | LOCK_NB) != 0;) {
    if (errno != EWOULDBLOCK) {
      can_lock_ = false;
      log_("warning: the file system of " + folder_->string() +
           " has no locks, so nothing keeps a second watcher out of it");
      break;
    }
    if (Now() > deadline) throw DeliveryError("another watcher is using it");
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  lock_ = std::move(file);
}

void StateFolder::Open() {
  if (!lock_) Lock();
  if (!database_) database_.emplace(*folder_ / kDatabaseName, can_lock_);
}

uint64_t StateFolder::Save(StateRows rows) {
  if (!folder_) return 0;
  const std::lock_guard lock(mutex_);
  waiting_.Append(std::move(rows));
  alarm_.Wake();
  return ++last_ticket_;
}

bool StateFolder::IsSaved(uint64_t ticket) const {
  const std::lock_guard lock(mutex_);
  return saved_ticket_ >= ticket;
}

bool StateFolder::IsAllSaved() const {
  const std::lock_guard lock(mutex_);
  return saved_ticket_ == last_ticket_;
}

std::string StateFolder::error() const {
  const std::lock_guard lock(mutex_);
  return error_;
}

void StateFolder::Work() {
  constexpr double kLongestPause = 30;
  for (double pause = 0.25; !alarm_.stopped();) {
    const bool saved = WriteWaiting();
    alarm_.Wait(saved ? SteadyTime::max() : After(pause));
    pause = saved ? 0.25 : std::min(2 * pause, kLongestPause);
  }
  WriteWaiting();
}

bool StateFolder::WriteWaiting() {
  std::unique_lock lock(mutex_);
  const uint64_t ticket = last_ticket_;
  if (ticket == saved_ticket_) return true;
  StateRows rows = std::exchange(waiting_, {});
  lock.unlock();
  try {
    Open();
    // Carrying on without what it holds could run an action a second time.
    if (!has_read_ && !database_->Read().empty()) {
      throw std::runtime_error("it could not be read at the start; restart the watcher");
    }
    has_read_ = true;
    database_->Write(rows);
  } catch (const std::runtime_error& error) {
    database_.reset();  // Rolls back, and lets the next try find a disk that was mounted again.
    SetError(error.what());
    lock.lock();
    rows.Append(std::move(waiting_));
    waiting_ = std::move(rows);
    return false;
  }
  SetError("");
  lock.lock();
  saved_ticket_ = ticket;
  return true;
}

void StateFolder::SetError(const std::string& error) {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(error_, error) == error) return;
  }
  const std::string path = *folder_ / kDatabaseName;
  log_(error.empty() ? path + " can be written again"
                     : "error: cannot save the state in " + path + ": " + error +
                           ". Alerts still go out, but a restart may repeat them, and actions "
                           "wait until they can be recorded");
}

}  // namespace trainrules
