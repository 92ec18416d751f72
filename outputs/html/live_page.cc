#include "outputs/html/live_page.h"

#include <algorithm>

namespace trainrules {
namespace {

// Liveness probes share the server's thread, and Kubernetes gives them a second.
constexpr auto kLongestWait = std::chrono::milliseconds(500);
constexpr SteadyTime::duration kShortestLife = std::chrono::seconds(1);
constexpr int kLifeOverMaking = 20;

}  // namespace

std::string LivePage::Get() {
  std::unique_lock lock(mutex_);
  if (!is_asked_ && Now() >= fresh_until_) {
    is_asked_ = true;
    wake_();
    made_.wait_for(lock, kLongestWait, [this] { return !is_asked_; });
  }
  return page_;
}

void LivePage::MakeIfAsked(const std::function<std::string()>& make) {
  std::unique_lock lock(mutex_);
  if (!is_asked_) return;
  lock.unlock();
  const SteadyTime start = Now();
  std::string page = make();
  lock.lock();
  page_ = std::move(page);
  fresh_until_ = Now() + std::max(kShortestLife, kLifeOverMaking * (Now() - start));
  is_asked_ = false;
  made_.notify_all();
}

}  // namespace trainrules
