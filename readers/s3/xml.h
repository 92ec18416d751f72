#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trainrules::s3 {

// An element of the XML in which S3 and STS answer.
struct Xml {
  std::string name;
  std::string text;
  std::vector<Xml> children;

  // The outermost element. Nothing if the text is not whole XML.
  static std::optional<Xml> Parse(const std::string& text);
  // Of the first element of this name at any depth below; empty if there is none.
  std::string TextOf(std::string_view element) const;
};

}  // namespace trainrules::s3
