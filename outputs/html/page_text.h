#pragma once

#include <string_view>

namespace trainrules {

// The files of page/ and dygraphs, which cmake/embed_page.cmake joins. The data goes between them.
std::string_view PageBeforeData();
std::string_view PageAfterData();

}  // namespace trainrules
