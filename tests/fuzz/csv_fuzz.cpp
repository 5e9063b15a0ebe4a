// An input is a list, beside a few pictures.

#include <cctype>

#include "fuzz/harness.h"
#include "io/data/formats.h"

namespace wick::fuzz {
namespace {

/// Whether a path in it might lead out of the folder, so that the result depends on the machine.
bool may_leave_the_folder(const std::string& list) {
  unsigned char before = '\n';
  for (const char letter : list) {
    const bool is_slash = letter == '/' || letter == '\\';
    if (is_slash && std::isalnum(before) == 0 && before != '.') return true;
    before = letter;
  }
  std::string unquoted = list;
  std::erase(unquoted, '"');
  return unquoted.contains("..");
}

}  // namespace

std::vector<std::string> seeds(const test::Scratch& folder) {
  for (const char* name : {"a.png", "images/b, c.png", "train/d.jpg", "x/E.png", "x/e.PNG"}) {
    folder.write(name, "");
  }
  return {"path,label\na.png,dog\n\"images/b, c.png\",cat\n",
          "\uFEFF\"Image\",Mask\r\nd.jpg,x\\E.png\r\n.\\A.PNG,d.jpg",
          "sep=;\nPets;;\n\nNo.;Class Name;FILE_NAME;split\n1;dog;a.png;train\n;;\n2;cat;d.jpg;;\n",
          "a.png\tbig\u00A0cat \rtrain/d.jpg\t1.0\r",
          "Datei|Klasse\ndog| a.png \n",
          "path,note,label\na.png,\"says \"\"woof\"\",\nloudly\",dog\n"};
}

void parse(const std::string& input, const test::Scratch& folder) {
  if (may_leave_the_folder(input)) return;
  Findings findings;
  const Source source = read_csv_list(folder.write("train.csv", input), findings);
  expect(source.has_masks || std::ssize(source.labels) == source.size(), "each row has a label");
  for (const std::int32_t label : source.labels) {
    expect(!source.label_names.at(label).empty(), "each label has a name");
  }
  for (const std::int64_t sample : source.samples) {
    expect(std::filesystem::is_regular_file(source.reader->name(sample)), "each image is there");
  }
  findings.require_none();
}

}  // namespace wick::fuzz
