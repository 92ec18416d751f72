#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/problem.h"
#include "model/sample.h"
#include "readers/io/storage.h"
#include "readers/io/thread_pool.h"
#include "readers/series_table.h"

namespace trainrules {

struct Profile;

// What one turn of a reader gives.
struct Batch {
  std::vector<Sample> samples;
  std::vector<std::shared_ptr<const Tensor>> tensors;  // Owns what the samples point to.
  std::vector<std::shared_ptr<const Profile>> profiles;
  std::vector<Problem> problems;
  uint64_t bytes = 0;  // Input consumed.
  // The file has no end mark, so the reader must see that it stays as it is.
  bool wants_another_look = false;
  bool ends_job = false;  // The writer recorded that it has finished.

  // Filled in place: copying a sample that was just built field by field stalls the CPU.
  void AddScalar(const Series* series, double value, int64_t step = kNoStep,
                 double time = kUnknown) {
    Sample& sample = samples.emplace_back();
    sample.series = series;
    sample.step = step;
    sample.time = time;
    sample.value = value;
  }

  void Add(Sample sample, std::shared_ptr<const Tensor> tensor) {
    sample.tensor = tensor.get();
    samples.push_back(sample);
    tensors.push_back(std::move(tensor));
  }

  void Clear() {
    samples.clear();
    tensors.clear();
    profiles.clear();
    problems.clear();
    bytes = 0;
    wants_another_look = ends_job = false;
  }
};

// What a file's place tells of its samples.
struct Origin {
  std::string worker;
  std::string label;
  Mode mode = Mode::kNone;
};

struct ReadContext {
  const Storage& storage;
  ThreadPool& pool;
  SeriesTable& series;
  // Give each record as it is in the file, with no merging of records into one sample.
  bool as_written = false;
};

enum class Progress {
  kMore,     // The budget is spent.
  kWaiting,  // All that is there has been read, and more may come.
  kDone,
};

// Turns one file into samples. It gives the same samples and problems however the file's bytes
// arrive: half a record means "not yet". One thread uses it at a time.
class Reader {
 public:
  virtual ~Reader() = default;

  // Goes on from where the last call stopped, for about `budget` bytes of small records.
  // Damage is added to the batch and passed over; ReadError means that the rest is lost.
  virtual Progress Read(uint64_t budget, Batch& batch) = 0;
};

}  // namespace trainrules
