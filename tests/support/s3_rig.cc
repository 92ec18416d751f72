#include "tests/support/s3_rig.h"

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "net/url.h"
#include "tests/support/watch_rig.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;

constexpr std::array<const char*, 4> kParts = {"master", "volume", "filer", "s3"};

class Seaweed {
 public:
  static const std::string& Url() {
    static const Seaweed server;
    return server.url_;
  }
  Seaweed(const Seaweed&) = delete;
  Seaweed& operator=(const Seaweed&) = delete;

 private:
  Seaweed() {
    const std::string keys = fmt::format(
        R"({{"identities": [{{"name": "tests", "actions": ["Admin", "Read", "Write", "List"],
             "credentials": [{{"accessKey": "{}", "secretKey": "{}"}}]}}]}})",
        S3Rig::kKeyId, S3Rig::kSecret);
    std::vector<std::string> words = {"weed",
                                      "-logtostderr",
                                      "server",
                                      "-dir=" + dir_.path(),
                                      "-ip=127.0.0.1",
                                      "-ip.bind=127.0.0.1",
                                      "-master.telemetry=false",
                                      "-master.peers=none",
                                      "-volume.max=1000",
                                      "-volume.minFreeSpace=0",
                                      "-filer.localSocket=" + dir_.path() + "/filer.sock",
                                      "-s3",
                                      "-s3.port.iceberg=0",
                                      "-s3.localSocket=" + dir_.path() + "/s3.sock",
                                      "-s3.config=" + dir_.Write("keys.json", keys)};
    {
      const std::array<SilentPort, 2 * kParts.size()> free;
      const auto port = [&](size_t i) { return free[i].address().substr(sizeof "127.0.0.1"); };
      for (size_t i = 0; i < kParts.size(); ++i) {
        words.push_back(fmt::format("-{}.port={}", kParts[i], port(2 * i)));
        words.push_back(fmt::format("-{}.port.grpc={}", kParts[i], port(2 * i + 1)));
        sockets_.push_back(
            fmt::format("/tmp/seaweedfs-{}-grpc-{}.sock", kParts[i], port(2 * i + 1)));
        url_ = "http://" + free[2 * i].address();
      }
    }
    ::setenv("WEED_MASTER_VOLUME_GROWTH_COPY_1", "1", 1);  // It would make seven for each bucket.
    program_.emplace(words);
    program_->AwaitOutput("Start Seaweed S3 API Server");
    HttpClient client;
    if (!Eventually([&] { return client.Send({url_}).status != 0; })) {
      throw std::runtime_error("SeaweedFS does not answer: " + program_->output());
    }
  }

  ~Seaweed() {
    std::error_code ignored;
    for (const std::string& socket : sockets_) fs::remove(socket, ignored);
  }

  TempDir dir_;
  std::string url_;
  std::vector<std::string> sockets_;  // It has no option for their place.
  std::optional<OutsideProgram> program_;
};

void Upload(HttpClient& client, const std::string& path, const std::string& bytes) {
  const HttpReply reply = client.Send({.url = Seaweed::Url() + "/" + PercentEncode(path, "/"),
                                       .method = "PUT",
                                       .headers = {{"content-type", "application/octet-stream"},
                                                   {"x-amz-content-sha256", "UNSIGNED-PAYLOAD"}},
                                       .body = bytes,
                                       .aws = {S3Rig::kKeyId, S3Rig::kSecret, "us-east-1", "s3"}});
  if (!reply.ok()) throw std::runtime_error(path + ": " + reply.Describe() + " " + reply.body);
}

std::string NewBucketName() {
  static int count = 0;
  return fmt::format("bucket-{}", ++count);
}

}  // namespace

bool S3Rig::IsMissing() {
  const fs::path build = fs::path(RulesProgram()).parent_path().parent_path();
  return std::getenv("CI") == nullptr && !fs::exists(build / "test-programs" / "weed");
}

S3Rig::S3Rig()
    : bucket_(NewBucketName()),
      gateway_([this](const HttpRequest& request) { return Relay(request); }) {
  Upload(uploader_, bucket_, "");
  environment = {{"HOME", home.path()},
                 {"PATH", "/usr/bin:/bin"},
                 {"AWS_ENDPOINT_URL", gateway_.url()},
                 {"AWS_EC2_METADATA_DISABLED", "true"},
                 {"AWS_EC2_METADATA_SERVICE_ENDPOINT", gateway_.url()},
                 {"AWS_ACCESS_KEY_ID", kKeyId},
                 {"AWS_SECRET_ACCESS_KEY", kSecret}};
}

void S3Rig::Put(const std::string& key, const std::string& bytes) {
  Upload(uploader_, bucket_ + "/" + key, bytes);
}

size_t S3Rig::PutFolder(const std::string& prefix, const std::string& folder) {
  size_t count = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    Put(prefix + "/" + entry.path().lexically_relative(folder).string(), ReadFile(entry.path()));
    ++count;
  }
  return count;
}

void S3Rig::SetFault(Fault fault) {
  const std::lock_guard lock(mutex_);
  fault_ = std::move(fault);
}

// The Host header goes on as it is, since it is signed.
HttpResponse S3Rig::Relay(const HttpRequest& request) {
  const std::lock_guard lock(mutex_);
  if (auto response = fault_ ? fault_(request) : std::nullopt) return *response;
  const HttpReply reply =
      relay_.Send({.url = Seaweed::Url() + request.target,
                   .method = request.method,
                   .headers = {request.headers.begin(), request.headers.end()}});
  if (request.headers.contains("range")) bytes_served_ += reply.body.size();
  HttpResponse response{reply.status == 0 ? 502 : reply.status, reply.body};
  for (const char* name : {"content-range", "etag", "last-modified"}) {
    if (!reply.Header(name).empty()) response.headers[name] = reply.Header(name);
  }
  return response;
}

std::vector<std::string> S3Rig::Command(const std::vector<std::string>& words) const {
  std::vector<std::string> command = {"env", "-i"};
  for (const auto& [name, value] : environment)
    command.push_back(fmt::format("{}={}", name, value));
  command.push_back(RulesProgram());
  command.insert(command.end(), words.begin(), words.end());
  return command;
}

std::unique_ptr<OutsideProgram> S3Rig::Start(const std::vector<std::string>& words,
                                             const std::string& input) const {
  return std::make_unique<OutsideProgram>(Command(words), input);
}

CliResult S3Rig::Run(const std::vector<std::string>& words) const {
  const std::string errors = home.path() + "/stderr";
  std::vector<std::string> command = Command(words);
  command.insert(command.begin(), {"sh", "-c", R"(exec timeout 120 "$@" 2>"$0")", errors});
  OutsideProgram program(command);
  while (program.IsRunning()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return {program.Wait(), program.output(), ReadFile(errors)};
}

HttpResponse S3Error(int status, const std::string& code) {
  return {status, "<?xml version=\"1.0\"?>\n<Error><Code>" + code + "</Code></Error>"};
}

}  // namespace trainrules::testing
