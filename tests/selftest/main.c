/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpupreproc-selftest [--cameras] [WORD...]
 *
 * Checks each memory route of this machine against the CPU, times it, and prints a report. Words
 * choose the routes whose names contain them.
 *
 * Each route runs in a process of its own. A driver that crashes or hangs then costs one row, and
 * what NVIDIA's elements print stays out of the report unless their route goes wrong. */
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config.h"
#include "tests/selftest/comparison.h"

#define PROGRAM "/proc/self/exe"
#define RESULT_MARK "\nselftest-result: "

enum {
    EXIT_USAGE = 2,
    EXIT_SKIPPED = 77,
    PATIENCE_SECONDS = 120,
    MOST_LOG_BYTES = 1500,
};

typedef struct Report {
    GString *notes;
    GPtrArray *backends;
    bool any_proven, any_wrong;
} Report;

/* Takes the plugins of this build, and else leaves the installed ones. */
static gboolean load_plugins(void)
{
    static const char *const files[] = {"../../gst/libgstgpupreproc.so",
                                        "../../gst/deepstream/libgstgpudspreproc.so"};
    g_autofree char *program = g_file_read_link(PROGRAM, NULL);
    g_autofree char *folder = g_path_get_dirname(program);
    if (chdir(folder))
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        GstPlugin *plugin = gst_plugin_load_file(files[i], NULL);
        gst_clear_object(&plugin);
    }
    g_autoptr(GstElementFactory) factory = gst_element_factory_find("gpupreproc");
    return factory != NULL;
}

static int run_route_here(const Route *route, bool cache_surfaces)
{
    alarm(PATIENCE_SECONDS);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    g_autoptr(GstStructure) result = compare_with_cpu(route, cache_surfaces);
    g_autofree char *text = gst_structure_to_string(result);
    g_print(RESULT_MARK "%s\n", text);
    return EXIT_SUCCESS;
}

static const char *describe_death(int status)
{
    if (!WIFSIGNALED(status))
        return "it gave no result";
    return WTERMSIG(status) == SIGALRM ? "it hung" : g_strsignal(WTERMSIG(status));
}

/* Returns what compare_with_cpu() does, and as `log` the end of what the process printed. */
static GstStructure *run_route_apart(const Route *route, bool cache_surfaces)
{
    g_autofree char *choice = g_strdup_printf("--route=%td", route - routes), *output = NULL;
    const char *argv[] = {PROGRAM, choice, cache_surfaces ? "--cache-surfaces" : NULL, NULL};
    int status = 0;
    g_spawn_sync(NULL, (char **)argv, NULL, 0, NULL, NULL, &output, NULL, &status, NULL);
    char *mark = output ? strstr(output, RESULT_MARK) : NULL, *end;
    GstStructure *result =
        mark && !status ? gst_structure_from_string(mark + strlen(RESULT_MARK), &end) : NULL;
    if (!result)
        result = gst_structure_new("result", "verdict", G_TYPE_INT, VERDICT_FAILED, "remark",
                                   G_TYPE_STRING, describe_death(status), NULL);
    if (mark)
        *mark = '\0';
    if (output && *g_strstrip(output)) {
        const size_t size = strlen(output);
        g_autofree char *log = g_utf8_make_valid(output + size - MIN(size, MOST_LOG_BYTES), -1);
        gst_structure_set(result, "log", G_TYPE_STRING, log, NULL);
    }
    return result;
}

static Verdict verdict_of(const GstStructure *result)
{
    return g_value_get_int(gst_structure_get_value(result, "verdict"));
}

/* `registration` is in microseconds, and negative where it was not measured. */
static void print_row(Report *report, const Route *route, const char *name,
                      const GstStructure *result, double registration)
{
    static const char *const verdicts[] = {"same", "skipped", "DIFFERENT", "FAILED"};
    const Verdict verdict = verdict_of(result);
    const char *remark = gst_structure_get_string(result, "remark");
    const char *backend = gst_structure_get_string(result, "backend");
    const char *log = gst_structure_get_string(result, "log");
    double micros;
    g_print("%-28s %-9s", name, verdicts[verdict]);
    if (gst_structure_get_double(result, "micros", &micros)) {
        g_print(registration < 0 ? " %8.1f          " : " %8.1f  %8.1f", micros, registration);
        g_print("  %s", gst_structure_get_string(result, "memory"));
    }
    g_print(remark ? " (%s)\n" : "\n", remark);

    if (backend && !g_ptr_array_find_with_equal_func(report->backends, backend, g_str_equal, NULL))
        g_ptr_array_add(report->backends, g_strdup(backend));
    if (log && verdict >= VERDICT_DIFFERENT)
        g_string_append_printf(report->notes, "\n%s printed:\n%s\n", route->name, log);
    report->any_wrong |= verdict >= VERDICT_DIFFERENT;
    report->any_proven |= verdict == VERDICT_SAME && !(route->flags & ROUTE_BASELINE);
}

/* Registration costs what keeping the registrations saves. */
static void report_route(Report *report, const Route *route)
{
    g_autoptr(GstStructure) result = run_route_apart(route, false), cached = NULL;
    double micros, cached_micros, registration = -1;
    if (route->flags & ROUTE_REGISTERS && gst_structure_get_double(result, "micros", &micros)) {
        cached = run_route_apart(route, true);
        if (gst_structure_get_double(cached, "micros", &cached_micros))
            registration = MAX(micros - cached_micros, 0);
    }
    print_row(report, route, route->name, result, registration);
    if (cached)
        print_row(report, route, "  with cache-surfaces", cached, -1);
}

static void print_first_line(const char *label, const char *path)
{
    g_autofree char *text = NULL;
    if (g_file_get_contents(path, &text, NULL, NULL))
        g_print("%-11s %.*s\n", label, (int)strcspn(text, "\n"), text);
}

static void print_machine(void)
{
    struct utsname kernel;
    g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    g_autofree char *gstreamer = gst_version_string();
    uname(&kernel);
    g_print("%-11s " PACKAGE " " VERSION ", %s\n", "Plugin", gstreamer);
    g_print("%-11s %s, Linux %s, %s\n", "System", system ? system : "unknown", kernel.release,
            kernel.machine);
    print_first_line("Board", "/proc/device-tree/model");
    print_first_line("L4T", "/etc/nv_tegra_release");
    print_first_line("Power mode", "/var/lib/nvpmodel/status");
    print_first_line("Driver", "/proc/driver/nvidia/version");
    print_first_line("DeepStream", "/opt/nvidia/deepstream/deepstream/version");
}

static bool is_chosen(const Route *route, bool cameras, char **words)
{
    bool named = !*words;
    for (; *words; words++)
        named |= strstr(route->name, *words) != NULL;
    return named && (cameras || !(route->flags & ROUTE_CAMERA));
}

static int print_report(bool cameras, char **words)
{
    g_autoptr(GString) notes = g_string_new(NULL);
    g_autoptr(GPtrArray) backends = g_ptr_array_new_with_free_func(g_free);
    Report report = {notes, backends};
    g_print("```\n");
    print_machine();
    g_print("\n1920x1080, or what the camera gives, to 960x540 planar float32 or RGBA, in "
            "microseconds\n\n%-28s %-9s %8s  %8s  %s\n",
            "Route", "Pixels", "Frame", "Register", "Memory");
    for (const Route *route = routes; route->name; route++)
        if (is_chosen(route, cameras, words))
            report_route(&report, route);
    for (guint i = 0; i < backends->len; i++)
        g_print("%s%-11s %s\n", i ? "" : "\n", "Back end", (char *)backends->pdata[i]);
    g_print("%s```\n", notes->str);
    if (report.any_wrong)
        return EXIT_FAILURE;
    return report.any_proven ? EXIT_SUCCESS : EXIT_SKIPPED;
}

int main(int argc, char **argv)
{
    gboolean cameras = FALSE, cache_surfaces = FALSE;
    int route = -1;
    const GOptionEntry entries[] = {
        {"cameras", 0, 0, G_OPTION_ARG_NONE, &cameras, "Open the cameras too"},
        {"route", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_INT, &route},
        {"cache-surfaces", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &cache_surfaces},
        {NULL},
    };
    g_autoptr(GOptionContext) options = g_option_context_new("[PART OF A ROUTE'S NAME...]");
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(options, entries, NULL);
    if (!g_option_context_parse(options, &argc, &argv, &error)) {
        g_printerr("%s\n", error->message);
        return EXIT_USAGE;
    }

    /* A forwarded display breaks EGL for NVIDIA's elements. */
    g_unsetenv("DISPLAY");
    gst_init(NULL, NULL);
    if (!load_plugins()) {
        g_printerr("The gpupreproc plugin is not built, nor in GST_PLUGIN_PATH\n");
        return EXIT_FAILURE;
    }
    for (int i = 0; routes[i].name; i++)
        if (i == route)
            return run_route_here(&routes[i], cache_surfaces);
    return print_report(cameras, argv + 1);
}
