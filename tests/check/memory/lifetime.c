/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GPP_TEST_BACKEND=cpu|cuda|vulkan lifetime: tensors that an application keeps and drops as it
 * likes. The back end is in the environment because GLib passes no arguments to a subprocess. */
#include <gst/app/gstappsink.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config.h"
#include "kernels/backend.h"
#include "lib/gpupreproc.h"

enum {
    EXIT_SKIP = 77,
    N_KEPT = 6,
};

static const char *backend;

/* Large and pageable, so that every back end starts threads for it. */
static GstGpuPreprocTensor *tensor_of_stopped_pipeline(const char *caps)
{
    g_autofree char *description = g_strdup_printf(
        "videotestsrc num-buffers=1 pattern=white ! video/x-raw,format=RGBA,width=640,height=480 ! "
        "identity drop-allocation=true ! gpupreproc backend=%s n-threads=4 width=320 height=240 "
        "dtype=uint8 ! %s ! appsink name=sink sync=false",
        backend, caps);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(description, &error));
    g_assert_no_error(error);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstSample) sample =
        gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 200 * GST_SECOND);
    g_assert_nonnull(sample);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return gst_gpu_preproc_tensor_new_from_sample(sample, NULL);
}

static void check_white(GstGpuPreprocTensor *tensor)
{
    const guint8 *data = gst_gpu_preproc_tensor_get_host_pointer(tensor, NULL);
    g_assert_nonnull(data);
    for (gsize i = 0; i < gst_gpu_preproc_tensor_get_size(tensor); i++)
        g_assert_cmpint(data[i], ==, 255);
}

/* The threads whose line in /proc matches. It starts "id (name) state ". */
static int count_threads(const char *pattern)
{
    g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
    int count = 0;
    for (const char *task; (task = g_dir_read_name(tasks));) {
        g_autofree char *path = g_build_filename("/proc/self/task", task, "stat", NULL),
                        *line = NULL;
        if (g_file_get_contents(path, &line, NULL, NULL))
            count += g_regex_match_simple(pattern, line, 0, 0);
    }
    return count;
}

static void wait_for_threads(const char *pattern, int count)
{
    const gint64 deadline = g_get_monotonic_time() + 30 * G_USEC_PER_SEC;
    while (count_threads(pattern) != count) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
        g_usleep(1000);
    }
}

static void test_kept_tensors_keep_no_threads(gconstpointer caps)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_object_unref);
    for (int i = 0; i < N_KEPT; i++)
        g_ptr_array_add(kept, tensor_of_stopped_pipeline(caps));
    /* A thread that has been joined may be listed for a moment longer. */
    wait_for_threads("\\((gpupreproc|gpp-release)\\)", 0);
    for (guint i = 0; i < kept->len; i++)
        check_white(kept->pdata[i]);
}

static gpointer drop(gpointer tensor)
{
    g_object_unref(tensor);
    return NULL;
}

static void test_drop_in_another_thread(gconstpointer caps)
{
    g_thread_join(g_thread_new("drop", drop, tensor_of_stopped_pipeline(caps)));
}

static void test_drop_in_forked_child(gconstpointer caps)
{
    g_autoptr(GstGpuPreprocTensor) tensor = tensor_of_stopped_pipeline(caps);
    /* A streaming thread frees its task after the pipeline has stopped. A child that is forked
     * meanwhile inherits GObject's locks, held for ever. So only this thread may be awake. */
    wait_for_threads("\\) [RD] ", 1);
    const pid_t child = fork();
    if (!child) {
        alarm(60);
        g_object_unref(tensor);
        _exit(EXIT_SUCCESS);
    }
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(status, ==, 0);
    check_white(tensor);
}

static GstGpuPreprocTensor *last_tensor;

static void drop_last_tensor(void)
{
    g_object_unref(last_tensor);
    g_print("dropped\n");
    (void)fflush(stdout);
    /* What a GPU still holds by now is left to the system, which LeakSanitizer would report. */
    _exit(EXIT_SUCCESS);
}

static bool is_parent(void)
{
    if (g_test_subprocess())
        return false;
    g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
    g_test_trap_assert_passed();
    g_test_trap_assert_stdout("*dropped*");
    return true;
}

/* The handler is older than the driver's own, and so runs after those. */
static void test_drop_at_exit(gconstpointer caps)
{
    if (is_parent())
        return;
    g_assert_cmpint(atexit(drop_last_tensor), ==, 0);
    last_tensor = tensor_of_stopped_pipeline(caps);
    check_white(last_tensor);
    exit(EXIT_FAILURE);
}

static void test_drop_after_deinit(gconstpointer caps)
{
    if (is_parent())
        return;
    last_tensor = tensor_of_stopped_pipeline(caps);
    check_white(last_tensor);
    gst_deinit();
    drop_last_tensor();
}

static void add_tests(const char *memory, const char *caps)
{
    static const struct {
        const char *name;
        GTestDataFunc run;
    } tests[] = {
        {"kept-tensors-keep-no-threads", test_kept_tensors_keep_no_threads},
        {"drop-in-another-thread", test_drop_in_another_thread},
        {"drop-in-forked-child", test_drop_in_forked_child},
        {"drop-at-exit", test_drop_at_exit},
        {"drop-after-deinit", test_drop_after_deinit},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
        g_autofree char *path = g_strjoin("/", "", backend, memory, tests[i].name, NULL);
        g_test_add_data_func(path, caps, tests[i].run);
    }
}

static bool is_available(GppBackendKind kind)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GppBackend) opened =
        gpp_backend_open(kind, &(GppBackendOptions){.device = -1}, &error);
    if (error && !gpp_error_is_unsupported(error))
        g_error("%s", error->message);
    if (error)
        g_print("Skipped: %s\n", error->message);
    return opened;
}

int main(int argc, char **argv)
{
    /* The leak tracer would report the tensor that outlives gst_deinit(). */
    g_unsetenv("GST_TRACERS");
    g_test_init(&argc, &argv, NULL);
    gst_init(NULL, NULL);
    g_autoptr(GstPlugin) plugin = gst_plugin_load_file(g_getenv("GPP_TEST_PLUGIN"), NULL);
    g_assert_nonnull(plugin);

    backend = g_getenv("GPP_TEST_BACKEND");
    const GppBackendKind kind = !g_strcmp0(backend, "cuda")     ? GPP_BACKEND_CUDA
                                : !g_strcmp0(backend, "vulkan") ? GPP_BACKEND_VULKAN
                                                                : GPP_BACKEND_CPU;
    backend = gpp_backend_kind_name(kind);
    /* A subprocess has to meet its driver for the first time. */
    if (!g_test_subprocess() && !is_available(kind))
        return EXIT_SKIP;

    add_tests("system", "other/tensors");
    if (kind == GPP_BACKEND_CUDA)
        add_tests("device", "other/tensors(memory:CUDATensor)");
#ifdef HAVE_GST_VULKAN
    if (kind == GPP_BACKEND_VULKAN)
        add_tests("device", "other/tensors(memory:VulkanBuffer)");
#endif
    return g_test_run();
}
