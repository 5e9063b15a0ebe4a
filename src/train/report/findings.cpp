#include "train/report/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "train/json_output.h"
#include "train/report/pictures.h"

namespace wick {
namespace {

constexpr std::size_t most_cells = 50000;

std::string or_null(std::optional<double> ratio) { return json_number(ratio.value_or(NAN)); }

std::vector<std::string> classes_of(const Evaluation& figures) {
  std::vector<std::string> rows;
  for (const ClassScore& score : figures.classes) {
    rows.push_back(fmt::format("[{},{},{},{},{}]", json_string(score.name), score.labels,
                               or_null(score.precision), or_null(score.recall),
                               or_null(score.iou)));
  }
  return rows;
}

/// The largest first.
std::vector<std::string> cells_of(std::vector<Confusion> cells) {
  std::ranges::stable_sort(cells, std::greater(), &Confusion::count);
  cells.resize(std::min(cells.size(), most_cells));
  std::vector<std::string> rows;
  for (const auto& [truth, guess, count] : cells) {
    rows.push_back(fmt::format("[{},{},{}]", truth, guess, count));
  }
  return rows;
}

}  // namespace

std::string findings_of(const Evaluated& evaluated, Model& model) {
  const Evaluation& figures = *evaluated.figures;
  return fmt::format(
      R"({{"split":"{}","epoch":{},"samples":{},"accuracy":{},"loss":{},"top5":{},"meanIou":{},)"
      R"("classes":[{}],"cells":[{}],"allCells":{},{}}})",
      evaluated.split_name, evaluated.epoch, figures.samples, json_number(figures.accuracy),
      json_number(figures.loss), or_null(figures.top5_accuracy), or_null(figures.mean_iou),
      fmt::join(classes_of(figures), ","), fmt::join(cells_of(figures.confusion), ","),
      figures.confusion.size(),
      figures.of_masks ? mask_pictures(figures, *evaluated.split, model)
                       : mistake_pictures(figures, *evaluated.split));
}

}  // namespace wick
