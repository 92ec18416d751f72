#pragma once

#include <atomic>
#include <cstdio>
#include <memory>
#include <mutex>
#include <set>
#include <span>

#include "readers/prometheus/naming.h"
#include "readers/prometheus/range_query.h"

namespace trainrules::prometheus {

// The points of one source in the order of time, kept in a nameless temporary file. So memory does
// not grow with the range, and a replay asks the server for nothing. One thread at a time may call
// Advance, and any may call the rest.
class Feed {
 public:
  // The file is an array of these. The keys live as long as the feed.
  struct Point {
    uint64_t zero = 0;  // Keeps the file from looking like gzip.
    NamedPoint named;
  };

  Feed(std::string name, RangeQuery query) : name_(std::move(name)), query_(std::move(query)) {}

  const RangeQuery& query() const { return query_; }
  bool has_range() const;
  // Unix seconds. A range with no end goes on for as long as it is advanced.
  void SetRange(double start, double end);
  void Fail(std::string cause);

  // Fetches what is new, up to `until`. It records a failure rather than throw it.
  void Advance(double until);

  uint64_t size() const { return size_; }
  void ReadAt(uint64_t offset, std::span<char> into) const;

  // Why the last Advance failed.
  std::string failure() const;
  // Unix seconds up to which an Advance has asked and had its answer.
  double complete_until() const { return complete_until_; }
  std::string RangeInWords() const;
  // The server's warnings, and the expressions that have given nothing.
  std::vector<std::string> Notes() const;

 private:
  void Fetch(const Grid& grid);
  void Append(std::vector<NamedPoint> points);

  std::string name_;
  RangeQuery query_;
  Naming naming_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::atomic<uint64_t> size_ = 0;
  std::atomic<double> complete_until_ = 0;
  int64_t points_done_ = 0;  // Of the grid.

  mutable std::mutex mutex_;
  std::optional<std::pair<double, double>> range_;
  std::string failure_;
  std::set<std::string> warnings_;
  std::set<std::string> answered_;  // Expressions.
};

}  // namespace trainrules::prometheus
