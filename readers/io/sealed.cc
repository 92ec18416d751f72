#include "readers/io/sealed.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "readers/io/crc32c.h"
#include "readers/io/storage.h"

namespace trainrules {
namespace {

constexpr uint32_t kVersionField = 1;

std::string ChecksumField(std::string_view body) {
  std::string field;
  protozero::pbf_writer(field).add_fixed32(15, Crc32c(body));
  return field;
}

}  // namespace

std::string Seal(uint32_t version, std::string_view fields) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_uint32(kVersionField, version);
  bytes += fields;
  return bytes + ChecksumField(bytes);
}

uint32_t SealedVersion(std::string_view bytes) {
  const size_t length = ChecksumField("").size();
  if (bytes.size() <= length) return 0;
  const std::string_view body = bytes.substr(0, bytes.size() - length);
  if (!bytes.ends_with(ChecksumField(body))) return 0;
  protozero::pbf_reader message(body.data(), body.size());
  return message.next(kVersionField) ? message.get_uint32() : 0;
}

std::string ReadOrNothing(const std::filesystem::path& path) {
  try {
    const auto file = LocalStorage().Open(path);
    return file->ReadString(0, file->size());
  } catch (const ReadError&) {
    return "";
  }
}

}  // namespace trainrules
