#include "readers/follow/summary_format.h"

#include <map>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "model/text.h"
#include "readers/io/sealed.h"

namespace trainrules::summary {
namespace {

constexpr uint32_t kFormatVersion = 1;

enum FileField : uint8_t {
  kRun = 2,
  kPath,
  kRelativePath,
  kFormat,
  kSource,
  kOrder,
  kWorker,
  kLabel,
  kMode,
  kSize,
  kModified,
  kNote,
  kTensor
};
enum TensorField : uint8_t { kName = 1, kStep, kValue, kDType, kShape, kStatistics, kSample };

void EncodeTensor(const Sample& sample, protozero::pbf_writer&& message) {
  const Tensor& tensor = *sample.tensor;
  message.add_string(kName, sample.series->name);
  message.add_sint64(kStep, sample.step);
  message.add_double(kValue, sample.value);
  message.add_string(kDType, std::string(Describe(tensor.dtype).name));
  if (tensor.shape) message.add_packed_int64(kShape, tensor.shape->begin(), tensor.shape->end());
  std::array<double, kStatisticCount> statistics{};
  for (size_t i = 0; i < statistics.size(); ++i)
    statistics.at(i) = tensor[static_cast<Statistic>(i)];
  message.add_packed_double(kStatistics, statistics.begin(), statistics.end());
  if (const auto& elements = tensor.elements) {
    message.add_packed_double(kSample, elements->sample.begin(), elements->sample.end());
  }
}

// Returns whether it has all that its series needs.
bool DecodeTensor(protozero::pbf_reader message, const Origin& origin, SeriesTable& table,
                  Batch& batch) {
  Sample sample;
  std::string name;
  auto tensor = std::make_shared<Tensor>();
  tensor->shape.emplace();
  while (message.next()) {
    if (message.tag() == kName) {
      name = message.get_string();
    } else if (message.tag() == kStep) {
      sample.step = message.get_sint64();
    } else if (message.tag() == kValue) {
      sample.value = message.get_double();
    } else if (message.tag() == kDType) {
      const auto info = std::ranges::find(AllDTypes(), message.get_string(), &DTypeInfo::name);
      if (info != AllDTypes().end()) tensor->dtype = info->dtype;
    } else if (message.tag() == kShape) {
      const auto sizes = message.get_packed_int64();
      tensor->shape->assign(sizes.begin(), sizes.end());
    } else if (message.tag() == kStatistics) {
      size_t i = 0;
      for (const double value : message.get_packed_double()) {
        if (i < kStatisticCount) (*tensor)[static_cast<Statistic>(i++)] = value;
      }
    } else if (message.tag() == kSample) {
      const auto values = message.get_packed_double();
      tensor->elements = std::make_shared<Elements>(Elements{{values.begin(), values.end()}});
    } else {
      message.skip();
    }
  }
  sample.series =
      &table.Intern({name, origin.worker, "", origin.label, origin.mode, Kind::kTensor});
  const ElementNeeds& needs = sample.series->needs_elements;
  const bool serves =
      (!sample.series->needs_statistics || IsKnown((*tensor)[Statistic::kFinite])) &&
      (!needs.sample || tensor->elements) && !needs.classes && needs.units.empty();
  batch.Add(sample, std::move(tensor));
  return serves;
}

}  // namespace

std::string Encode(const Head& head, const Batch& batch) {
  std::string bytes;
  protozero::pbf_writer message(bytes);
  const FilePlan& file = head.file;
  message.add_string(kRun, head.run);
  message.add_string(kPath, file.path.native());
  message.add_string(kRelativePath, file.relative_path);
  message.add_string(kFormat, file.format);
  message.add_string(kSource, file.source);
  message.add_sint64(kOrder, file.order);
  message.add_string(kWorker, file.origin.worker);
  message.add_string(kLabel, file.origin.label);
  message.add_string(kMode, std::string(NameOf(file.origin.mode)));
  message.add_uint64(kSize, head.stamp.size);
  message.add_sint64(kModified, head.stamp.modified_ns);
  for (const Problem& note : batch.problems) message.add_string(kNote, note.message);
  for (const Sample& sample : batch.samples) EncodeTensor(sample, {message, kTensor});
  return Seal(kFormatVersion, bytes);
}

std::optional<Head> DecodeHead(std::string_view bytes) {
  if (SealedVersion(bytes) != kFormatVersion) return std::nullopt;
  Head head{.file = {.is_checkpoint = true}};
  FilePlan& file = head.file;
  std::string path;
  std::string mode;
  const std::map<uint32_t, std::string*> texts = {{kRun, &head.run},
                                                  {kPath, &path},
                                                  {kRelativePath, &file.relative_path},
                                                  {kFormat, &file.format},
                                                  {kSource, &file.source},
                                                  {kWorker, &file.origin.worker},
                                                  {kLabel, &file.origin.label},
                                                  {kMode, &mode}};
  for (protozero::pbf_reader message(bytes.data(), bytes.size()); message.next();) {
    if (const auto text = texts.find(message.tag()); text != texts.end()) {
      *text->second = message.get_string();
    } else if (message.tag() == kOrder) {
      file.order = message.get_sint64();
    } else if (message.tag() == kSize) {
      head.stamp.size = message.get_uint64();
    } else if (message.tag() == kModified) {
      head.stamp.modified_ns = message.get_sint64();
    } else {
      message.skip();
    }
  }
  file.path = path;
  file.origin.mode = EnumNamed<Mode>(ModeNames(), mode).value_or(Mode::kNone);
  return head;
}

bool DecodeBatch(std::string_view bytes, const FilePlan& file, bool must_serve, SeriesTable& series,
                 Batch& batch) {
  if (SealedVersion(bytes) != kFormatVersion) return false;
  for (protozero::pbf_reader message(bytes.data(), bytes.size()); message.next();) {
    if (message.tag() == kNote) {
      batch.problems.push_back(
          {Problem::Kind::kNote, file.path, std::nullopt, message.get_string()});
    } else if (message.tag() != kTensor) {
      message.skip();
    } else if (!DecodeTensor(message.get_message(), file.origin, series, batch) && must_serve) {
      batch.Clear();
      return false;
    }
  }
  return true;
}

}  // namespace trainrules::summary
