#include "train/report/page.h"

#include <fmt/format.h>

namespace wick {
namespace {

constexpr std::string_view html =
#include "embedded/page.html.inc"
    ;
constexpr std::string_view style =
#include "embedded/style.css.inc"
    ;
constexpr std::string_view script =
#include "embedded/elements.js.inc"
#include "embedded/evaluation.js.inc"
#include "embedded/line_chart.js.inc"
#include "embedded/pictures.js.inc"
#include "embedded/run.js.inc"
    ;

}  // namespace

std::string report_page(std::string_view data) {
  // Without a "<", no name can end the element that holds the data.
  std::string inert;
  for (const char byte : data) byte == '<' ? inert += "\\u003c" : inert += byte;
  return fmt::format(fmt::runtime(html), fmt::arg("style", style), fmt::arg("data", inert),
                     fmt::arg("script", script));
}

}  // namespace wick
