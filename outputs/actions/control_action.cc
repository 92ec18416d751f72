#include <fcntl.h>
#include <fmt/core.h>

#include <system_error>

#include "outputs/actions/action.h"
#include "outputs/json_writer.h"

namespace trainrules {
namespace {

constexpr const char* kControlFile = "trainrules.control";
constexpr uint64_t kControlVersion = 1;

// Appends a line that the Python package's hooks act on.
class ControlAction : public Action {
 public:
  explicit ControlAction(const ActionSpec& spec) : spec_(spec) {}

  void Run(Turn& turn) const override {
    if (!turn.Begin("write", "")) return;
    try {
      const auto path = std::filesystem::path(spec_.path.value) / kControlFile;
      // The line break first ends whatever a full disk left of the request before.
      Descriptor::Open(path, O_WRONLY | O_CREAT | O_APPEND).Write("\n" + Request(turn.notice()));
    } catch (const std::system_error& error) {
      throw std::runtime_error(spec_.path.written + ": " + error.what());
    }
    turn.Say("asked " + Wish());
  }

  std::string Describe(const Notice& /*notice*/) const override { return "ask " + Wish(); }

 private:
  std::string_view Ask() const { return AskNames()[static_cast<size_t>(spec_.ask)]; }

  std::string Wish() const {
    return fmt::format("the hook in {} {} {}", spec_.path.written,
                       spec_.ask == ActionSpec::Ask::kStop ? "to" : "for", Ask());
  }

  std::string Request(const Notice& notice) const {
    JsonWriter json(JsonWriter::Layout::kOneLine);
    json.Object([&] {
      json.Key("version").Count(kControlVersion);
      json.Key("ask").String(Ask());
      json.Key("steps").Count(spec_.steps);
      json.Key("alert").String(notice.id);
      json.Key("reason").String(notice.rule + ": " + notice.message);
    });
    return json.Take();
  }

  const ActionSpec& spec_;
};

}  // namespace

std::unique_ptr<Action> MakeControlAction(const ActionSpec& spec) {
  return std::make_unique<ControlAction>(spec);
}

}  // namespace trainrules
