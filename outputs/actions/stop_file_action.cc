#include <fcntl.h>

#include <cstdio>
#include <system_error>

#include "outputs/actions/action.h"

namespace trainrules {
namespace {

class StopFileAction : public Action {
 public:
  explicit StopFileAction(const ActionSpec& spec) : path_(spec.path) {}

  void Run(Turn& turn) const override {
    if (!turn.Begin("write", "")) return;
    try {
      // The job must never find it half written.
      const std::string partial = path_.value + ".partial";
      const Descriptor file = Descriptor::Open(partial, O_WRONLY | O_CREAT | O_TRUNC);
      try {
        file.Write(NoticeAsJsonLine(turn.notice()));
      } catch (const std::system_error& error) {
        // On a full disk, an empty file still stops the job.
        turn.Say(path_.written + " lacks the alert: " + error.what());
      }
      if (std::rename(partial.c_str(), path_.value.c_str()) != 0) FailWithErrno("cannot write");
    } catch (const std::system_error& error) {
      throw std::runtime_error(path_.written + ": " + error.what());
    }
    turn.Say("wrote " + path_.written);
  }

  std::string Describe(const Notice& /*notice*/) const override { return "write " + path_.written; }

 private:
  const Setting& path_;
};

}  // namespace

std::unique_ptr<Action> MakeStopFileAction(const ActionSpec& spec) {
  return std::make_unique<StopFileAction>(spec);
}

}  // namespace trainrules
