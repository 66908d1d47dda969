// The commands and their options. CLI11 is slow to compile, so no other file includes it.
#include "core/cli/arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "core/io/file.hpp"
#include "core/pipeline/problem.hpp"

namespace graft::host {
namespace {

using CLI::App;

constexpr const char* k_footer =
    "Exit status: 0 success; 1 a program, input, pipeline or plugin was refused; 2 wrong usage; 3 the program failed.";

/// An option that may be given many times, with one NAME=VALUE each.
void add_pairs(App& app, const char* name, std::vector<std::string>& pairs, const char* form, const char* help) {
  const auto has_name = [form](const std::string& pair) {
    const size_t equals = pair.find('=');
    return equals != 0 && equals != std::string::npos ? std::string() : "write " + std::string(form) + ", not " + pair;
  };
  app.add_option(name, pairs, help)->type_name(form)->allow_extra_args(false)->check(has_name);
}

/// CLI11's own conversion would take -1 for a large number.
template <class Number>
void add_whole(App& app, const char* name, Number& number, uint64_t least, uint64_t most, const char* help) {
  const auto read = [&number, name, least, most](const std::string& digits) {
    const bool is_number =
        !digits.empty() && digits.size() < 20 && digits.find_first_not_of("0123456789") == std::string::npos;
    if (!is_number || std::stoull(digits) < least || std::stoull(digits) > most) {
      throw CLI::ValidationError(
          name, "expected a whole number from " + std::to_string(least) + " to " + std::to_string(most));
    }
    number = std::stoull(digits);
  };
  app.add_option_function<std::string>(name, read, help)->type_name("N");
}

void add_positive(App& app, const char* name, double& number, const char* help) {
  app.add_option(name, number, help)->type_name("X")->check([](const std::string& digits) {
    return std::strtod(digits.c_str(), nullptr) > 0 ? std::string() : "expected a number above 0";
  });
}

void add_plugin_path(App& app, Arguments& arguments) {
  app.add_option("--plugin-path", arguments.plugin_path, "Folders to search for plugins first, separated by ':'")
      ->type_name("DIRS");
}

void add_settings(App& app, Arguments& arguments) {
  add_pairs(app, "--set", arguments.settings, "PASS.OPTION=VALUE", "Sets an option of a pass or a backend");
  add_plugin_path(app, arguments);
}

void add_pipeline(App& app, Arguments& arguments, const char* help) {
  app.add_option_function<std::string>(
         "--pipeline", [&](const std::string& name) { arguments.pipeline = name; }, help)
      ->type_name("P");
}

void add_source(App& app, Arguments& arguments) {
  app.add_option("FILE", arguments.file, "A .py, .onnx, .gir or .graft file")->required()->type_name("");
  add_pipeline(app, arguments, "A YAML file, or cpu (the default), reference, stream, opencl or cuda");
  add_settings(app, arguments);
  app.add_option("--entry", arguments.entries, "The function to call; main by default")
      ->type_name("NAME")
      ->allow_extra_args(false);
  add_pairs(app, "--input", arguments.inputs, "NAME=VALUE",
            "An argument: a literal such as 2.5 or [1, 2], a .npy file or an ONNX .pb file");
  add_pairs(app, "--type", arguments.types, "NAME=TYPE",
            "A parameter's type, such as int, f32[?,8] or (i64[batch], float)");
  app.add_option("--module-path", arguments.module_path, "More folders with the program's modules, separated by ':'")
      ->type_name("DIRS");
  add_whole(app, "--threads", arguments.threads, 1, 1'000'000, "An upper bound on the threads that compute");
  add_positive(app, "--time-limit", arguments.time_limit, "Seconds for compiling, and for each call");
  add_whole(app, "--memory-limit", arguments.memory_limit, 1, 1'000'000'000,
            "MiB for compiling, and for the program's values");
}

void add_watching(App& app, Arguments& arguments) {
  const std::array options = {
      app.add_option("--log-level", arguments.log_level, "warning by default")
          ->check(CLI::IsMember({"debug", "info", "warning", "off"}))
          ->type_name("L"),
      app.add_flag("--verify-each", arguments.verify_each, "Verifies the IR after every pass"),
      app.add_flag("--timing", arguments.timing, "Prints the time and the node count of each pass"),
      app.add_option("--timing-json", arguments.timing_json, "Writes the same as JSON")->type_name("FILE"),
      app.add_option("--dump-dir", arguments.dump_dir, "Writes the IR after each pass that changed it")
          ->type_name("DIR"),
      app.add_option("--reproducer", arguments.reproducer_dir, "If a pass fails, writes its input and a pipeline")
          ->type_name("DIR"),
  };
  for (CLI::Option* option : options) option->group("Watching the compiler");
}

void add_partial(App& app, Arguments& arguments) {
  app.add_option("--stop-after", arguments.stop_after, "Stops after this pass, id or PASS#N")->type_name("PASS");
  const auto read = [&](const std::string& list) { arguments.passes = CLI::detail::split(list, ','); };
  app.add_option_function<std::string>("--passes", read, "Runs these in place of the pipeline's passes")
      ->type_name("A,B,C");
}

void add_seed(App& app, Arguments& arguments) {
  add_whole(app, "--seed", arguments.seed, 0, INT64_MAX, "Seeds the program's random operations");
}

void add_running(App& app, Arguments& arguments) {
  add_source(app, arguments);
  add_seed(app, arguments);
  app.add_flag("--profile", arguments.profile, "Prints the time per kernel and per source line");
  add_watching(app, arguments);
}

void add_output(App& app, Arguments& arguments, const char* form, const char* help, bool required) {
  app.add_option("-o,--output", arguments.output, help)->type_name(form)->required(required);
}

App& add_command(App& graft, Arguments& arguments, const char* name, Command function, const char* help) {
  return *graft.add_subcommand(name, help)->callback([&arguments, function] { arguments.command = function; });
}

void define_program_commands(App& graft, Arguments& arguments) {
  App& run = add_command(graft, arguments, "run", run_command, "Compiles or loads a program, and calls its entry once");
  add_running(run, arguments);
  run.add_option("ARGUMENTS", arguments.program_arguments, "The program's own command line; put -- before it")
      ->type_name("");
  add_partial(run, arguments);
  run.add_option("--output-dir", arguments.output_dir, "Writes the results there as 0.npy, 1.npy and so on")
      ->type_name("DIR");
  add_whole(run, "--random-order", arguments.random_order, 0, INT64_MAX,
            "Runs a monadic graph in random orders from this seed");

  App& compile = add_command(graft, arguments, "compile", compile_command, "Saves a compiled program with its weights");
  add_source(compile, arguments);
  add_output(compile, arguments, "OUT.graft", "The file to write", true);
  add_pairs(compile, "--state", arguments.state, "NAME=TYPE", "A module variable that the application reads or writes");
  add_pairs(compile, "--import", arguments.imports, "MODULE.NAME=TYPE",
            "A function that the application supplies, with its result");
  add_watching(compile, arguments);

  App& bench = add_command(graft, arguments, "bench", bench_command, "Compiles once, warms up, and times calls");
  add_running(bench, arguments);
  add_whole(bench, "--runs", arguments.runs, 1, 100'000'000, "The number of calls; 10 by default");
  bench.add_flag("--json", arguments.json, "Prints one JSON object");

  App& opt =
      add_command(graft, arguments, "opt", opt_command, "Prints the IR after the pipeline, or after some passes");
  add_source(opt, arguments);
  add_partial(opt, arguments);
  add_output(opt, arguments, "FILE", "Writes there instead", false);
  opt.add_flag("--all-passes", arguments.all_passes, "Skips no pass, even if a .gir file is already past it");
  opt.add_flag("--no-locations", arguments.no_locations, "Leaves out source locations");
  opt.add_flag("--abbreviate", arguments.abbreviate, "Leaves out the elements of large tensors");
  opt.add_flag("--placement", arguments.placement, "Prints where each node runs, and why, instead of the IR");
  opt.add_flag("--remarks", arguments.remarks,
               "Prints what the passes say about loops and dynamic lines, instead of the IR");
  add_watching(opt, arguments);

  App& report = add_command(graft, arguments, "report", report_command, "Writes a page about a compilation");
  add_source(report, arguments);
  add_output(report, arguments, "OUT.html", "The file to write", true);

  App& bisect =
      add_command(graft, arguments, "bisect", bisect_command, "Finds the first pass that changes a program's outcome");
  add_source(bisect, arguments);
  add_seed(bisect, arguments);
  add_positive(bisect, "--tolerance", arguments.tolerance,
               "For floats, relative to an array's largest; 1e-4 by default");
}

void define_other_commands(App& graft, Arguments& arguments) {
  App& check = add_command(graft, arguments, "check", check_command, "Validates a pipeline without compiling anything");
  check.add_option("PIPELINE", arguments.file, "A YAML file, or the name of a shipped pipeline")
      ->required()
      ->type_name("");
  add_settings(check, arguments);
  check.add_flag("--resolved", arguments.resolved, "Prints the effective pipeline");

  App& plugins = add_command(graft, arguments, "plugins", plugins_command,
                             "Lists plugins with their passes, options, operations and backends");
  plugins.add_option("NAME", arguments.files, "Only these, with the help of each operation")->type_name("");
  add_pipeline(plugins, arguments, "Lists this pipeline's plugins, instead of all on the plugin path");
  add_plugin_path(plugins, arguments);
  plugins.add_flag("--schema", arguments.schema, "Prints a JSON Schema for pipeline files instead");

  App& test = add_command(graft, arguments, "test", test_command, "Runs IR file tests");
  test.add_option("PATH", arguments.files, "Test files, or folders of them")->required()->type_name("");
  add_pipeline(test, arguments, "Gives the plugins and backends, where a test names no pipeline");
  add_plugin_path(test, arguments);
  test.add_flag("--update", arguments.update, "Rewrites the expected IR");

  App& create = add_command(graft, arguments, "new-plugin", new_plugin_command, "Writes a plugin project with a test");
  create.add_option("NAME", arguments.file, "The plugin's name")->required()->type_name("");
  create.add_option("--kind", arguments.kind, "pass by default")
      ->check(CLI::IsMember({"pass", "op", "backend"}))
      ->type_name("K");
  add_output(create, arguments, "DIR", "The folder to make; NAME by default", false);
}

/// CLI11 only says that a word was not expected.
std::string advice(App& graft) {
  App& scope = graft.get_subcommands().empty() ? graft : *graft.get_subcommands().front();
  const std::vector<std::string> unexpected = graft.remaining(true);
  if (unexpected.empty()) return {};
  std::vector<std::string> names;
  for (const App* command : scope.get_subcommands({})) names.push_back(command->get_name());
  for (const CLI::Option* option : scope.get_options()) {
    if (&scope != &graft && option->nonpositional()) names.push_back(option->get_name());
  }
  const std::string word = unexpected.front().substr(0, unexpected.front().find('='));
  return "unexpected '" + word + "'" + suggestion(word, names);
}

/// A shell leaves the `~` in `--output-dir=~/out` as it is.
void expand_paths(Arguments& arguments) {
  for (std::string* path : {&arguments.file, &arguments.output, &arguments.output_dir, &arguments.timing_json,
                            &arguments.dump_dir, &arguments.reproducer_dir}) {
    *path = expand_home(*path);
  }
  for (std::string& path : arguments.files) path = expand_home(path);
  if (arguments.pipeline) arguments.pipeline = expand_home(*arguments.pipeline);
  arguments.plugin_path = expand_homes(arguments.plugin_path);
}

}  // namespace

std::optional<ExitStatus> parse_arguments(int count, char** words, Arguments& arguments) {
  App graft("graft compiles and runs tensor programs with control flow and state.", "graft");
  graft.set_version_flag("--version", "graft " GRAFT_RELEASE);
  graft.footer(k_footer);
  graft.require_subcommand(1);
  graft.get_formatter()->column_width(32);
  define_program_commands(graft, arguments);
  define_other_commands(graft, arguments);
  try {
    graft.parse(count, words);
    expand_paths(arguments);
    return std::nullopt;
  } catch (const CLI::Success& done) {
    graft.exit(done);
    return k_success;
  } catch (const CLI::ParseError& error) {
    const std::string better = advice(graft);
    const std::string command =
        graft.get_subcommands().empty() ? "" : " " + graft.get_subcommands().front()->get_name();
    std::cerr << (count == 1 ? graft.help()
                             : "graft: " + (better.empty() ? error.what() : better) + "\nSee 'graft" + command +
                                   " --help'.\n");
    return k_wrong_usage;
  }
}

}  // namespace graft::host
