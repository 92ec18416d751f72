#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/checkpoints/contents.h"

// Zip files are read here and not with libzip, which does not tell where a member's bytes lie:
// without that, one large tensor could not be shared among threads.
namespace trainrules::checkpoints {

struct ZipMember {
  std::string name;
  uint64_t header_offset = 0;
  uint64_t stored_size = 0;
  uint64_t size = 0;
  uint32_t crc = 0;
  uint16_t method = 0;
  bool encrypted = false;
};

// Empty if `head` does not start a zip file. The name may be cut short.
std::optional<std::string_view> FirstMemberName(std::string_view head);

// These throw ReadError.
std::vector<ZipMember> ListZip(const ByteSource& file);
Blob Locate(const ByteSource& file, const ZipMember& member);

// Gives a deflated blob's bytes to `take`, piece by piece, until it returns false. At the end,
// checks the size and the CRC.
void Inflate(const ByteSource& file, const Blob& blob,
             const std::function<bool(std::string_view)>& take);

// Up to `length` bytes from the start of a blob, deflated or not.
std::string ReadStart(const ByteSource& file, const Blob& blob, uint64_t length);

void CheckCrc(const Blob& blob, uint32_t computed);

}  // namespace trainrules::checkpoints
