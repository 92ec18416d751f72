#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "model/watch_status.h"
#include "outputs/delivery/counts.h"
#include "outputs/status/http_server.h"

namespace trainrules {

// Serves /healthz, /readyz, /alerts and /metrics from the latest status, on a thread of its own.
class StatusServer {
 public:
  // `address` is as for HttpServer, and a wrong or taken one throws ListenError. `counts` and
  // `page` are called on the server's thread. `page` gives the HTML of "/", or "" while it has
  // none.
  StatusServer(std::string_view address, std::function<DeliveryCounts()> counts,
               std::function<std::string()> page = nullptr);

  void Update(WatchStatus status);
  // "http://127.0.0.1:9464"
  std::string url() const { return server_.url(); }

 private:
  HttpResponse Answer(const HttpRequest& request) const;

  std::function<DeliveryCounts()> counts_;
  std::function<std::string()> page_;
  mutable std::mutex mutex_;
  std::shared_ptr<const WatchStatus> status_ = std::make_shared<WatchStatus>();
  HttpServer server_;  // Last, so that it stops first.
};

}  // namespace trainrules
