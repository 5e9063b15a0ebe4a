#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "cli/evaluation_tables.h"
#include "cli/text.h"

namespace wick::cli {
namespace {

/// Past these, only the worst `excerpt` rows are shown.
constexpr std::size_t most_listed_classes = 50;
constexpr std::size_t most_matrix_classes = 21;
constexpr std::size_t excerpt = 20;

std::string percent(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.2f}%", 100 * *ratio) : "-";
}

std::string class_table(const Evaluation& evaluation) {
  const std::vector<ClassScore>& classes = evaluation.classes;
  std::vector<std::size_t> shown(classes.size());
  std::ranges::iota(shown, 0);
  std::string title;
  if (shown.size() > most_listed_classes) {
    std::ranges::stable_sort(shown, {}, [&](std::size_t i) {
      return (evaluation.of_masks ? classes[i].iou : classes[i].recall).value_or(2);
    });
    shown.resize(excerpt);
    title = fmt::format("the {} of {} classes with the lowest {} (--json lists all):\n", excerpt,
                        classes.size(), evaluation.of_masks ? "IoU" : "recall");
  }
  std::vector<Row> rows{
      {"#", "class", evaluation.of_masks ? "pixels" : "images", "precision", "recall", "IoU"}};
  for (const std::size_t i : shown) {
    const ClassScore& score = classes[i];
    rows.push_back({std::to_string(i), score.name, std::to_string(score.labels),
                    percent(score.precision), percent(score.recall), percent(score.iou)});
  }
  return title + table(rows, 2);
}

std::string confusion_matrix(const Evaluation& evaluation) {
  const std::size_t classes = evaluation.classes.size();
  std::vector rows(classes + 1, Row(classes + 2, "."));
  rows[0][0] = "#";
  rows[0][1] = "true \\ predicted";
  for (std::size_t i = 0; i < classes; ++i) {
    rows[0][i + 2] = rows[i + 1][0] = std::to_string(i);
    rows[i + 1][1] = evaluation.classes[i].name;
  }
  for (const auto& [truth, guess, count] : evaluation.confusion) {
    rows[truth + 1][guess + 2] = std::to_string(count);
  }
  return table(rows, 2);
}

std::string commonest_confusions(const Evaluation& evaluation) {
  std::vector<Confusion> cells = evaluation.confusion;
  std::erase_if(cells, [](const Confusion& cell) { return cell.truth == cell.guess; });
  if (cells.empty()) return {};
  std::ranges::stable_sort(cells, std::greater(), &Confusion::count);
  cells.resize(std::min(cells.size(), excerpt));
  std::vector<Row> rows{{"true", "predicted", evaluation.of_masks ? "pixels" : "images"}};
  for (const auto& [truth, guess, count] : cells) {
    rows.push_back(
        {evaluation.classes[truth].name, evaluation.classes[guess].name, std::to_string(count)});
  }
  return "\nthe commonest confusions:\n" + table(rows, 2);
}

}  // namespace

std::string summary_of(const Evaluation& evaluation) {
  std::string line = "accuracy " + percent(evaluation.accuracy);
  if (evaluation.top5_accuracy && evaluation.classes.size() > 5) {
    line += "  top-5 " + percent(evaluation.top5_accuracy);
  }
  if (evaluation.mean_iou) line += "  mean IoU " + percent(evaluation.mean_iou);
  return line + fmt::format("  loss {:.4f}  on {} samples\n", evaluation.loss, evaluation.samples);
}

std::string tables_of(const Evaluation& evaluation) {
  const bool fits = evaluation.classes.size() <= most_matrix_classes;
  return class_table(evaluation) +
         (fits ? "\n" + confusion_matrix(evaluation) : commonest_confusions(evaluation)) + "\n" +
         summary_of(evaluation);
}

}  // namespace wick::cli
