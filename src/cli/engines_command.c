#include "cli/commands.h"

#include "run/engines_work.h"
#include "util/yaml_read.h"

static const mb_own_option own_options[] = {
    {"conf", 'c', "FILE", "The engines, as YAML"},
    {"output", 'o', "FILE", "The tasks file to write (default: pycobench.tasks)"},
    {"timeout", 't', "T", "Wall-clock limit of a run, as 1.5 or 10m (default: 60 s)"},
    {"memout", 0, "SIZE", "Memory limit of a run, as 4 (GiB) or 200M"},
    {"methods", 'm', "'A;B'", "Use only these engines, in this order"},
    {"exclude", 'e', "'A;B'", "Leave out these engines"},
    {"finish", 'f', "FILE", "Run what has not finished in this tasks file"},
    {"bind-to-cpu", 0, NULL, "Give each run a physical core of its own"},
    {"verbose", 'v', NULL, "Print each run's command and output"},
    {0},
};

static void add_limit(mb_value *limits, const mb_options *options, const char *name,
                      const char *option)
{
    const char *text = mb_option_text(options, name);

    if (text)
        mb_value_set_place(mb_set(limits, name, mb_yaml_plain_scalar(text)),
                           (mb_place){.file = option});
}

static int engines_command(const mb_options *options, mb_console *console, GError **error)
{
    g_autoptr(mb_value) limits = mb_map();
    mb_engines_request request = {.config = mb_option_text(options, "conf"),
                                  .input = options->operand,
                                  .output = mb_option_text(options, "output"),
                                  .resume = mb_option_text(options, "finish"),
                                  .methods = mb_option_text(options, "methods"),
                                  .excluded = mb_option_text(options, "exclude"),
                                  .limits = limits,
                                  .bind_to_cpu = mb_get(options->own, "bind-to-cpu") != NULL,
                                  .jobs_are_given = mb_get(options->settings, "jobs") != NULL,
                                  .verbose = mb_get(options->own, "verbose") != NULL};

    add_limit(limits, options, "timeout", "--timeout");
    add_limit(limits, options, "memout", "--memout");

    g_autoptr(mb_work) work = mb_engines_work_new(&request, mb_console_narrator(console), error);
    g_auto(mb_watch) watch = {.work = work};
    return work ? mb_start_work(&watch, options, console, error) : MB_BAD_INPUT;
}

const mb_subcommand mb_engines_commands[] = {
    {engines_command,
     {"engines", "[INPUT]", MB_TAKES_JSON | MB_TAKES_SITE | MB_TAKES_START,
      "Run engines over a list of instances, as pycobench does",
      "madbench engines -c config.yaml -j 8 -t 60 --memout 4 -o out.tasks benchmarks.input",
      own_options}},
    {0},
};
