#include "outputs/status/status_server.h"

#include "outputs/json.h"
#include "outputs/status/metrics.h"
#include "outputs/thread.h"

namespace trainrules {
namespace {

constexpr auto kLongestSilence = std::chrono::minutes(1);

HttpResponse Reply(int status, std::string body, std::string type = "text/plain; charset=utf-8") {
  return {status,
          std::move(body),
          {{"Content-Type", std::move(type)}, {"X-Content-Type-Options", "nosniff"}}};
}

HttpResponse PageReply(std::string page) {
  const bool is_ready = !page.empty();
  HttpResponse response = is_ready ? Reply(200, std::move(page), "text/html; charset=utf-8")
                                   : Reply(503, "the report is being made\n");
  response.headers["Cache-Control"] = "no-store";
  if (!is_ready) response.headers["Refresh"] = "1";
  return response;
}

std::string AlertsAsJson(const WatchStatus& status) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  const auto write = [&](const Alert& alert) { WriteAlert(alert, json); };
  json.Object([&] {
    json.Key("firing").Array(status.firing, write);
    json.Key("recent").Array(status.recent, write);
  });
  return json.Take();
}

}  // namespace

StatusServer::StatusServer(std::string_view address, std::function<DeliveryCounts()> counts,
                           std::function<std::string()> page)
    : counts_(std::move(counts)),
      page_(std::move(page)),
      server_(address, [this](const HttpRequest& request) { return Answer(request); }) {}

void StatusServer::Update(WatchStatus status) {
  auto next = std::make_shared<const WatchStatus>(std::move(status));
  const std::lock_guard lock(mutex_);
  status_.swap(next);
}

HttpResponse StatusServer::Answer(const HttpRequest& request) const {
  if (request.method != "GET" && request.method != "HEAD") {
    HttpResponse response = Reply(405, "only GET and HEAD are served\n");
    response.headers["Allow"] = "GET, HEAD";
    return response;
  }
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const WatchStatus> status = status_;
  lock.unlock();

  const std::string path = request.target.substr(0, request.target.find('?'));
  if (path == "/healthz") {
    return Now() - status->heartbeat < kLongestSilence
               ? Reply(200, "ok\n")
               : Reply(503, "the watcher has been stuck for over a minute\n");
  }
  if (path == "/readyz") {
    return status->ready ? Reply(200, "ok\n") : Reply(503, "still reading what was on disk\n");
  }
  if (path == "/" && page_) return PageReply(page_());
  if (path == "/alerts") return Reply(200, AlertsAsJson(*status), "application/json");
  if (path == "/metrics") {
    return Reply(200, MetricsText(*status, counts_ ? counts_() : DeliveryCounts()),
                 "text/plain; version=0.0.4; charset=utf-8");
  }
  return Reply(path == "/" ? 200 : 404, "trainrules serves /healthz, /readyz, /alerts, /metrics\n");
}

}  // namespace trainrules
