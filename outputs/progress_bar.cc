#include "outputs/progress_bar.h"

#include <fmt/core.h>

#include <algorithm>

namespace trainrules {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar(std::ostream& stream, const Terminal& terminal, uint64_t total_bytes,
                         Clock::duration delay)
    : stream_(stream),
      terminal_(terminal),
      total_(std::max<uint64_t>(total_bytes, 1)),
      next_draw_(Clock::now() + delay) {}

ProgressBar::~ProgressBar() {
  if (drawn_) stream_ << kEraseLine << std::flush;
}

void ProgressBar::Advance(uint64_t bytes) {
  if (!terminal_.is_interactive) return;
  const std::lock_guard lock(mutex_);
  done_ = std::min(done_ + bytes, total_);
  if (Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + std::chrono::milliseconds(100);
  drawn_ = true;

  const uint64_t cells = std::min<uint64_t>(terminal_.width - 32, 40);
  std::string bar;
  for (uint64_t cell = 0; cell < cells; ++cell) bar += cell < cells * done_ / total_ ? "█" : "░";
  stream_ << fmt::format("{}Reading {} {:3}% of {} MB", kEraseLine, bar, 100 * done_ / total_,
                         total_ / 1'000'000)
          << std::flush;
}

}  // namespace trainrules
