/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/kernels/runner.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_SKIP = 77,
    MAX_CONTENDERS = 6,
};

static struct {
    char *backend;
    int seed, n_drawn, only, device, max_failures, part_bytes;
    gboolean large, warps, steps, verbose;
} options = {.seed = 1, .n_drawn = 1500, .only = -1, .device = -1, .max_failures = 12};

static const GOptionEntry option_entries[] = {
    {"backend", 0, 0, G_OPTION_ARG_STRING, &options.backend, "cpu, cuda or vulkan", "NAME"},
    {"device", 0, 0, G_OPTION_ARG_INT, &options.device, "GPU index", "N"},
    {"seed", 0, 0, G_OPTION_ARG_INT, &options.seed, "Seed of the drawn cases", "N"},
    {"cases", 0, 0, G_OPTION_ARG_INT, &options.n_drawn, "Cases to draw after the fixed ones", "N"},
    {"case", 0, 0, G_OPTION_ARG_INT, &options.only, "Run this case alone", "K"},
    {"part-bytes", 0, 0, G_OPTION_ARG_INT, &options.part_bytes,
     "Cut jobs into parts that read so many", "N"},
    {"large", 0, 0, G_OPTION_ARG_NONE, &options.large, "Add 8K and 2 GiB cases", NULL},
    {"warps", 0, 0, G_OPTION_ARG_NONE, &options.warps, "Only drawn cases, with warps", NULL},
    {"steps", 0, 0, G_OPTION_ARG_NONE, &options.steps,
     "Only drawn cases, with blur and composed outputs", NULL},
    {"max-failures", 0, 0, G_OPTION_ARG_INT, &options.max_failures, "Stop after so many", "N"},
    {"verbose", 0, 0, G_OPTION_ARG_NONE, &options.verbose, "Print each case first", NULL},
    {NULL},
};

/* An implementation that must give the scalar back end's bytes. */
typedef struct Contender {
    GppBackend *backend;
    int n_threads;
    GHashTable *kernels; /* how many jobs each ran */
} Contender;

typedef struct Runner {
    GppBackendKind kind;
    TrialRun run;
    GppBackend *scalar;
    Contender contenders[MAX_CONTENDERS];
    int n_contenders, n_cases, n_failures;
    GppTableCache *tables;
    RefDistance worst;
} Runner;

/* Ready before the case runs, so that a signal handler can print it. */
static char current_case[8192];
static struct sigaction previous_actions[NSIG];

static void on_crash(int number)
{
    static const char heading[] = "\nCRASH in ";
    if (current_case[0] && write(STDOUT_FILENO, heading, sizeof heading - 1) > 0 &&
        write(STDOUT_FILENO, current_case, strlen(current_case)) > 0)
        current_case[0] = '\0';
    sigaction(number, &previous_actions[number], NULL);
    /* A fault comes again by itself, and then reaches a sanitizer with its address. */
    if (number == SIGTERM)
        raise(number);
}

static void report_crashes(void)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTERM};
    const struct sigaction action = {.sa_handler = on_crash};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaction(numbers[i], &action, &previous_actions[numbers[i]]);
}

/* Takes `failure`, and returns whether there was none. */
static bool passes(Runner *runner, const char *who, char *failure)
{
    if (!failure)
        return true;
    printf("FAIL %s: %s\n  in %s\n", who, failure, current_case);
    g_free(failure);
    runner->n_failures++;
    return false;
}

static void run_contender(Runner *runner, Contender *contender, Trial *trial)
{
    GppReport report = {.kernel = "none"};
    char *failure = trial_run_again(trial, contender->backend, runner->run, &report);
    g_autofree char *who = g_strdup_printf("%s, n-threads=%d, kernel %s", contender->backend->name,
                                           contender->n_threads, report.kernel);
    passes(runner, who, failure);

    const int jobs = GPOINTER_TO_INT(g_hash_table_lookup(contender->kernels, report.kernel));
    g_hash_table_insert(contender->kernels, (char *)report.kernel, GINT_TO_POINTER(jobs + 1));
}

static void run_case(Runner *runner, const Case *c, int number)
{
    g_autofree char *description = case_describe(c);
    g_snprintf(current_case, sizeof current_case,
               "case %d (%s)\n%s  rerun: %s --backend %s --part-bytes %d --seed %d --case %d%s%s\n",
               number, c->name, description, g_get_prgname(), options.backend, options.part_bytes,
               options.seed, number, options.warps ? " --warps" : "",
               options.steps ? " --steps" : "");
    if (options.verbose)
        fputs(current_case, stdout);
    runner->n_cases++;

    g_autoptr(Trial) trial = trial_new(c);
    g_autoptr(GError) error = NULL;
    const bool planned = trial_plan(trial, runner->tables, &error);
    if (!passes(runner, "plan", planned ? trial_check_geometry(trial) : g_strdup(error->message)) ||
        !passes(runner, runner->scalar->name, trial_run_first(trial, runner->scalar)))
        return;
    if (runner->kind == GPP_BACKEND_CPU && !options.part_bytes) {
        passes(runner, runner->scalar->name, trial_check_reference(trial, &runner->worst));
        passes(runner, runner->scalar->name, trial_check_slots_alone(trial, runner->scalar));
    }
    for (int i = 0; i < runner->n_contenders; i++)
        run_contender(runner, &runner->contenders[i], trial);
}

/* Cases are numbered fixed, large, drawn, whichever of them run. */
/* For emulators and sanitizers, GPP_TEST_EVERY=N runs only every Nth case. Software Vulkan takes
 * half a second to compile a shader, so unless told otherwise it gets a third of the long lists. */
static int case_step(const Runner *runner)
{
    const char *every = g_getenv("GPP_TEST_EVERY");
    if (every)
        return (int)CLAMP(g_ascii_strtoll(every, NULL, 10), 1, 1000);
    const bool is_software = strstr(runner->contenders[0].backend->name, "llvmpipe");
    return is_software && !options.warps && !options.steps ? 3 : 1;
}

static void run_cases(Runner *runner)
{
    g_autoptr(GPtrArray) listed = case_list_fixed();
    const int first_large = (int)listed->len;
    g_ptr_array_extend_and_steal(listed, case_list_large());
    const int first_drawn = (int)listed->len;
    const bool alone = options.only >= 0;
    const int end = alone ? options.only + 1 : first_drawn + options.n_drawn;

    const int step = case_step(runner);

    for (int i = MAX(options.only, 0); i < end && runner->n_failures < options.max_failures;
         i += step) {
        if (i >= first_drawn) {
            g_autofree Case *c =
                (options.warps ? case_draw_warps : case_draw)(options.seed, i - first_drawn);
            if (options.steps)
                case_draw_steps(options.seed, i - first_drawn, c);
            run_case(runner, c, i);
        } else if (!options.warps && !options.steps &&
                   (i < first_large || options.large || alone)) {
            run_case(runner, listed->pdata[i], i);
        }
    }
    current_case[0] = '\0';
}

static void add_contender(Runner *runner, GppBackend *backend, int n_threads)
{
    runner->contenders[runner->n_contenders++] =
        (Contender){backend, n_threads, g_hash_table_new(g_str_hash, g_str_equal)};
}

/* With no `instructions`, the best that there are. */
static GppBackend *open_cpu(Runner *runner, const char *instructions, int n_threads)
{
    g_autoptr(GError) error = NULL;
    if (instructions)
        g_setenv("GPUPREPROC_CPU", instructions, TRUE);
    else
        g_unsetenv("GPUPREPROC_CPU");
    GppBackend *backend =
        gpp_backend_open(GPP_BACKEND_CPU, &(GppBackendOptions){.n_threads = n_threads}, &error);
    g_assert_no_error(error);

    if (instructions && !g_str_has_suffix(backend->name, instructions)) {
        printf("FAIL: asked for %s and got %s\n", instructions, backend->name);
        runner->n_failures++;
    }
    return backend;
}

/* What this processor has, found without asking the back end. */
static const char *vector_instructions(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") ? "avx2" : "scalar";
#elif defined(__aarch64__)
    return "neon";
#else
    return "scalar";
#endif
}

/* The CPU never cuts a job itself, but can show that the parts add up. */
static gboolean run_in_parts(GppBackend *backend, const GppJob *job, GppReport *report,
                             GError **error)
{
    const GppPartLimit limit = {options.part_bytes,
                                .skipped_row_percent = job->target.width % 2 * 100};
    for (GppParts parts = gpp_parts_begin(job, limit); gpp_parts_remain(&parts);) {
        const GppJob part = gpp_parts_next(&parts);
        if (!gpp_backend_run(backend, &part, report, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean open_contenders(Runner *runner, GError **error)
{
    if (runner->kind == GPP_BACKEND_CPU && options.part_bytes) {
        runner->run = run_in_parts;
        add_contender(runner, open_cpu(runner, NULL, 1), 1);
        return TRUE;
    }
    if (runner->kind == GPP_BACKEND_CPU) {
        add_contender(runner, open_cpu(runner, vector_instructions(), 1), 1);
        add_contender(runner, open_cpu(runner, NULL, 0), 0);
        add_contender(runner, open_cpu(runner, NULL, 2), 2);
        add_contender(runner, open_cpu(runner, NULL, 7), 7);
        return TRUE;
    }
    GppBackend *backend =
        gpp_backend_open(runner->kind, &(GppBackendOptions){.device = options.device}, error);
    if (!backend)
        return FALSE;
    g_assert_cmpint(backend->kind, ==, runner->kind);
    if (options.part_bytes)
        backend->part_limit.bytes = options.part_bytes;
    add_contender(runner, backend, 0);
    return TRUE;
}

static void print_kernel(gpointer name, gpointer jobs, gpointer unused)
{
    printf(" %s (%d)", (const char *)name, GPOINTER_TO_INT(jobs));
}

static void close_contender(Contender *contender)
{
    printf("%s, n-threads=%d ran:", contender->backend->name, contender->n_threads);
    g_hash_table_foreach(contender->kernels, print_kernel, NULL);
    printf("\n");
    g_hash_table_unref(contender->kernels);
    gpp_backend_unref(contender->backend);
}

static gboolean parse_options(int argc, char **argv, GppBackendKind *kind, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new("- compare a back end with scalar C");
    g_option_context_add_main_entries(context, option_entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return FALSE;
    for (*kind = GPP_BACKEND_CPU; *kind <= GPP_BACKEND_VULKAN; (*kind)++)
        if (!g_strcmp0(options.backend, gpp_backend_kind_name(*kind)))
            return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS, "Give --backend cpu, cuda or vulkan");
}

int runner_main(int argc, char **argv, TrialRun run)
{
    Runner runner = {.run = run};
    g_autoptr(GError) error = NULL;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!parse_options(argc, argv, &runner.kind, &error) || !open_contenders(&runner, &error)) {
        printf("%s\n", error->message);
        return gpp_error_is_unsupported(error) ? EXIT_SKIP : EXIT_FAILURE;
    }
    runner.scalar = open_cpu(&runner, "scalar", 1);
    runner.tables = gpp_table_cache_new();
    report_crashes();
    run_cases(&runner);

    for (int i = 0; i < runner.n_contenders; i++)
        close_contender(&runner.contenders[i]);
    if (runner.kind == GPP_BACKEND_CPU && !options.part_bytes)
        printf("Levels from the reference: at most %.3f, and %.3f on average in the worst slot\n",
               runner.worst.worst, runner.worst.mean);
    printf("%d cases, %d failures\n", runner.n_cases, runner.n_failures);
    gpp_table_cache_free(runner.tables);
    gpp_backend_unref(runner.scalar);
    return runner.n_failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
