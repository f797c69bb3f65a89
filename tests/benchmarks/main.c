/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include <gst/gst.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/check.h"
#include "tests/benchmarks/input.h"

enum {
    EXIT_USAGE = 2
};

typedef struct Section {
    const char *name, *title;
    void (*run)(void);
} Section;

static const Section sections[] = {
    {"cpu", "One CPU thread", bench_section_cpu},
    {"formats", "Formats, ratios, filters and outputs on one CPU thread", bench_section_formats},
    {"threads", "CPU threads", bench_section_threads},
#ifdef HAVE_VULKAN
    {"vulkan", "Vulkan kernels and jobs", bench_section_vulkan},
    {"vulkan-host", "Vulkan from host memory to host memory", bench_section_vulkan_host},
    {"vulkan-formats", "Formats, ratios, filters and outputs on Vulkan",
     bench_section_vulkan_formats},
#endif
#ifdef HAVE_CUDA
    {"cuda-host", "CUDA from host memory to host memory", bench_section_cuda_host},
    {"cuda", "CUDA kernels", bench_section_cuda},
    {"cuda-clocks", "The time of the GPU and of the CPU on CUDA", bench_section_cuda_clocks},
    {"cuda-formats", "Formats, ratios, filters and outputs on CUDA", bench_section_cuda_formats},
    {"deepstream", "Batches from DeepStream's decoder and muxer", bench_section_deepstream},
#endif
    {"tones", "Tone mapping", bench_section_tones},
    {"sizes", "Frame sizes, host to host", bench_section_sizes},
    {"fusion", "One pass against two", bench_section_fusion},
    {"pipelines", "Memory routes", bench_section_pipelines},
    {"regions", "Regions from metas", bench_section_regions},
    {"batches", "Batches of streams", bench_section_batches},
    {"decode", "Decoded streams to one tensor", bench_section_decode},
#ifdef BENCH_CAMERA_SERVER
    {"cameras", "Live cameras", bench_section_cameras},
#endif
    {"inference", "A detector on one CPU thread, but for its model", bench_section_inference},
    {"overhead", "Fixed costs", bench_section_overhead},
};

static char *first_tensor_backend;

#ifdef HAVE_VULKAN
static gboolean time_vulkan_start(const char *option, const char *value, gpointer data,
                                  GError **error)
{
    bench_check_init();
    bench_time_vulkan_start();
    bench_check_deinit();
    exit(bench_exit_status());
}
#endif

static const Section *find_section(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (!strcmp(sections[i].name, name))
            return &sections[i];
    return NULL;
}

static char *describe_choices(void)
{
    GString *text = g_string_new("Sections (all by default):\n");
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        g_string_append_printf(text, "  %-16s%s\n", sections[i].name, sections[i].title);
    g_string_append(text, "\nWorkloads:\n");
    for (int i = 0; i < BENCH_N_WORKLOADS; i++) {
        g_autofree char *work = bench_workload_describe(&bench_workloads[i]);
        g_string_append_printf(text, "  %-5s%s\n", bench_workloads[i].name, work);
    }
    g_string_append(
        text, "\nSweeps also take these groups as workloads:\n"
              "  formats, recipes, ratios, filters, outputs, turns, alignments, regions, warps\n");
    return g_string_free(text, FALSE);
}

static gboolean parse_options(int *argc, char ***argv, GError **error)
{
    g_autofree char *workloads = NULL, *contenders = NULL, *choices = describe_choices();
    const GOptionEntry entries[] = {
        {"workloads", 'w', 0, G_OPTION_ARG_STRING, &workloads, "Only these rows", "W1,NV12*,..."},
        {"contenders", 'c', 0, G_OPTION_ARG_STRING, &contenders, "Only these contenders",
         "ours,floor,..."},
        {"rounds", 'r', 0, G_OPTION_ARG_INT, &bench_options.rounds,
         "Turns for each contender (default: 3 to 50, by their length)", "N"},
        {"h264", 0, 0, G_OPTION_ARG_FILENAME, &bench_options.h264,
         "A raw H.264 stream for the decode section", "FILE"},
        {"model", 0, 0, G_OPTION_ARG_FILENAME, &bench_options.model,
         "An ONNX model with a dynamic batch, for the decode section", "FILE"},
        {"first-tensor", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_STRING, &first_tensor_backend},
#ifdef HAVE_VULKAN
        {"vulkan-start", 0, G_OPTION_FLAG_HIDDEN | G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK,
         time_vulkan_start},
#endif
        {NULL},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("[SECTION...]");
    g_option_context_set_summary(context, "Times gpupreproc and its peers, as Markdown tables.");
    g_option_context_set_description(context, choices);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, argc, argv, error))
        return FALSE;

    if (bench_options.rounds < 0)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "--rounds must not be negative");
    const char *const backends[] = {"auto", "cpu", "cuda", "vulkan", NULL};
    if (first_tensor_backend && !g_strv_contains(backends, first_tensor_backend))
        return gpp_fail(error, GPP_ERROR_SETTINGS, "There is no back end \"%s\"",
                        first_tensor_backend);
    for (int i = 1; i < *argc; i++)
        if (!find_section((*argv)[i]))
            return gpp_fail(error, GPP_ERROR_SETTINGS, "There is no section \"%s\"", (*argv)[i]);
    bench_options.workloads = workloads ? g_strsplit(workloads, ",", -1) : NULL;
    bench_options.contenders = contenders ? g_strsplit(contenders, ",", -1) : NULL;
    return TRUE;
}

static char *cpu_model(void)
{
    g_autofree char *info = NULL;
    g_autoptr(GRegex) line = g_regex_new("^model name\\s*: (.*)$", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_file_get_contents("/proc/cpuinfo", &info, NULL, NULL) &&
        g_regex_match(line, info, 0, &match))
        return g_match_info_fetch(match, 1);

    struct utsname system;
    return g_strdup(uname(&system) ? "Unknown CPU" : system.machine);
}

static void print_heading(void)
{
    g_autofree char *cpu = cpu_model(), *gstreamer = gst_version_string();
    bench_note("%s, %u logical cores. " PACKAGE " " VERSION ", %s, " BENCH_COMPILER ".\n"
               "Times are medians in µs a frame, on random pixels that rotate through %zu MiB.",
               cpu, g_get_num_processors(), gstreamer, bench_noise_bytes() >> 20);
}

static void run_section(const Section *section)
{
    bench_note("## %s", section->title);
    section->run();
}

static void run_sections(char **names)
{
    print_heading();
    for (char **name = names; *name; name++)
        run_section(find_section(*name));
    for (size_t i = 0; !*names && i < G_N_ELEMENTS(sections); i++)
        run_section(&sections[i]);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (!parse_options(&argc, &argv, &error)) {
        g_printerr("%s; see --help\n", error->message);
        return EXIT_USAGE;
    }
    bench_check_init();
    gst_init(NULL, NULL);

    if (first_tensor_backend)
        bench_time_first_tensor(first_tensor_backend);
    else
        run_sections(argv + 1);

    bench_check_deinit();
    return bench_exit_status();
}
