#include "readers/s3/xml.h"

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

namespace trainrules::s3 {
namespace {

namespace tree = boost::property_tree;

// The parser recurses, so this comes first. It errs towards counting too much.
bool IsTooDeep(std::string_view text) {
  constexpr int kDeepest = 200;
  int depth = 0;
  for (size_t i = 0; i + 1 < text.size() && depth <= kDeepest; ++i) {
    if (text[i] == '<') depth += text[i + 1] == '/' ? -1 : 1;
    if (text[i] == '/' && text[i + 1] == '>') --depth;
    depth = std::max(depth, 0);
  }
  return depth > kDeepest;
}

Xml Convert(const std::string& name, const tree::ptree& element) {
  Xml xml{name, element.data()};
  for (const auto& [child_name, child] : element)
    xml.children.push_back(Convert(child_name, child));
  return xml;
}

}  // namespace

std::optional<Xml> Xml::Parse(const std::string& text) {
  if (IsTooDeep(text)) return std::nullopt;
  tree::ptree document;
  try {
    std::istringstream stream(text);
    tree::read_xml(stream, document, tree::xml_parser::no_comments);
  } catch (const tree::xml_parser_error&) {
    return std::nullopt;
  }
  if (document.empty()) return std::nullopt;
  return Convert(document.front().first, document.front().second);
}

std::string Xml::TextOf(std::string_view element) const {
  for (const Xml& child : children) {
    if (child.name == element) return child.text;
    if (std::string found = child.TextOf(element); !found.empty()) return found;
  }
  return "";
}

}  // namespace trainrules::s3
