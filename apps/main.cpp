#include <CLI/CLI.hpp>
#include <clocale>
#include <iostream>

#include "console.h"
#include "tables.h"
#include "text.h"
#include "wick/reference.h"

namespace wick::cli {
namespace {

constexpr int failed = 1;
constexpr int bad_input = 2;

struct Arguments {
  std::string command;
  /// The config, the model or the type.
  std::string subject;
  std::vector<std::string> overrides;
  std::vector<std::string> images;
  std::string device = "auto";
  std::string precision = "auto";
  std::string out;
  std::string data;
  int top = 1;
  double terabytes = Ceilings{}.bytes_per_second / 1e12;
  double teraflops = Ceilings{}.flops_per_second / 1e12;
  double seconds = BenchOptions{}.seconds_per_run;
  bool json = false;
  bool quiet = false;
  bool verbose = false;
  bool no_data = false;
  bool markdown = false;
  bool profile = false;
};

void declare_commands(CLI::App& app, Arguments& given) {
  app.set_version_flag("--version", "wick " WICK_VERSION);
  app.add_option("--device", given.device, "auto (the default), cpu, cuda or cuda:N");
  CLI::Option* json = app.add_flag("--json", given.json, "Print the result as JSON");
  CLI::Option* quiet = app.add_flag("-q,--quiet", given.quiet, "Print only results and warnings");
  app.add_flag("-v,--verbose", given.verbose, "Also print how long each stage takes")
      ->excludes(quiet);
  app.fallthrough();
  app.require_subcommand(0, 1);

  const auto command = [&](const char* name, const char* summary) {
    return app.add_subcommand(name, summary)
        ->footer("--device, --json, --quiet and --verbose work with every command.")
        ->callback([&given, name] { given.command = name; });
  };
  const auto with_config = [&](const char* name, const char* summary) {
    CLI::App* added = command(name, summary);
    added->add_option("CONFIG", given.subject, "A JSON file")->required();
    added->add_option("--set", given.overrides, "Change a setting, as in train.epochs=3")
        ->allow_extra_args(false)
        ->type_name("PATH=VALUE");
    return added;
  };

  const auto with_model = [&](const char* name, const char* summary) {
    CLI::App* added = command(name, summary);
    added->add_option("MODEL", given.subject, "A model file or a run folder")->required();
    added->add_option("--precision", given.precision, "By default, that of training")
        ->check(CLI::IsMember({"auto", "bf16", "fp32"}));
    return added;
  };

  with_config("train", "Train a network and save it in a run folder")
      ->add_option("--out", given.out, "A new or empty folder; by default one under runs/");

  with_model("eval", "Measure a model, overall and for each class")
      ->add_option("--data", given.data, "A data set or one split; by default its own test split");

  CLI::App* predict = with_model("predict", "Label images, or write their masks");
  predict->add_option("IMAGE_OR_DIR", given.images, "JPEG or PNG files, or folders of them")
      ->required();
  predict->add_option("--top", given.top, "How many classes to list for each image")
      ->capture_default_str()
      ->check(CLI::Range(1, std::numeric_limits<int>::max()));
  predict->add_option("--out", given.out, "The folder for masks; by default a new one, masks/");

  with_config("check", "Validate a config and its data; print shapes and costs")
      ->add_flag("--no-data", given.no_data, "Trust data.size and data.channels instead");

  CLI::App* layers = command("layers", "List layers, losses, optimizers and schedules");
  layers->add_option("TYPE", given.subject, "Only this one");
  layers->add_flag("--markdown", given.markdown, "Print the reference page")->excludes(json);

  CLI::App* bench = with_config("bench", "Time a training step on random data");
  bench->add_flag("--profile", given.profile, "List each kernel beside its floor");
  bench->add_option("--seconds", given.seconds, "The length of each timed run")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 3600.0));
  bench->add_option("--bandwidth", given.terabytes, "The floors' memory speed, in TB/s")
      ->capture_default_str()
      ->check(CLI::PositiveNumber);
  bench->add_option("--tflops", given.teraflops, "The floors' arithmetic speed, in TFLOP/s")
      ->capture_default_str()
      ->check(CLI::PositiveNumber);
}

void print(const std::string& text) {
  if (!(std::cout << text << std::flush)) throw Error("cannot write the result to stdout");
}

template <class Result>
void show(const Arguments& given, const Result& result) {
  print(given.json ? to_json(result) + "\n" : to_text(result));
}

void predict(const Arguments& given) {
  std::size_t unread = 0;
  std::size_t total = 0;
  const auto report = [&](const FilePrediction& prediction) {
    ++total;
    if (prediction.error.empty()) return show(given, prediction);
    ++unread;
    std::cerr << "error: " << printable(prediction.error) << '\n';
  };
  Predictor::load(given.subject, {given.device, given.precision})
      .predict_files({given.images.begin(), given.images.end()}, {given.top, given.out}, report);
  if (unread == 0) return;
  throw InputError(std::to_string(unread) + " of " + std::to_string(total) +
                   " inputs gave no result");
}

void run(const Arguments& given) {
  Console console(given.quiet     ? LogLevel::warning
                  : given.verbose ? LogLevel::debug
                                  : LogLevel::info);
  if (given.command == "layers") {
    const auto entries = reference(builtin_registry(), given.subject);
    return given.markdown ? print(to_markdown(entries)) : show(given, entries);
  }
  if (given.command == "predict") return predict(given);
  if (given.command == "eval") {
    Model model = Model::load(given.subject, {given.device, given.precision});
    return show(given, evaluate(model, given.data));
  }
  const Config config = load_config(given.subject, given.overrides);
  if (given.command == "check") return show(given, check(config, !given.no_data));
  if (given.command == "bench") {
    const Ceilings ceilings{1e12 * given.terabytes, 1e12 * given.teraflops};
    return show(given, bench(config, {given.device, given.profile, ceilings, given.seconds}));
  }
  using Path = std::filesystem::path;
  show(given,
       train(config,
             {.device = given.device,
              .out = given.out.empty() ? "runs" / Path(given.subject).stem() : Path(given.out),
              .number_out = given.out.empty(),
              .on_progress = [&](const Progress& progress) { console.show_progress(progress); },
              .on_epoch = [&](const Progress& progress) { console.show_epoch(progress); }}));
}

int parse_and_run(int count, char** words) {
  CLI::App app("Trains convolutional networks described in JSON.", "wick");
  Arguments given;
  declare_commands(app, given);
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see wick --help");
  }
  if (given.command.empty()) {
    std::cerr << app.help();
    return bad_input;
  }
  run(given);
  return 0;
}

}  // namespace
}  // namespace wick::cli

int main(int count, char** words) {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  try {
    return wick::cli::parse_and_run(count, words);
  } catch (const std::exception& error) {
    std::cerr << "error: " << wick::cli::printable_lines(error.what()) << '\n';
    const bool is_input = dynamic_cast<const wick::InputError*>(&error) != nullptr;
    return is_input ? wick::cli::bad_input : wick::cli::failed;
  }
}
