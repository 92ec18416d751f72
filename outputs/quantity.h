#pragma once

#include <string>

// Figures for the cells of a table, to about three digits. What is unknown is empty.
namespace trainrules {

std::string TimeCell(double microseconds);         // "12.3 ms"
std::string BytesCell(double bytes);               // "1.50 GiB"
std::string AmountCell(double amount);             // "12288", "545 M"
std::string ShareCell(double part, double whole);  // "43%"

}  // namespace trainrules
