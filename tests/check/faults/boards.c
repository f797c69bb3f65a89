/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vulkan on Arm boards, with the habits of their drivers played by the machine's own. */
#include "tests/check/faults/boards.h"

#include <glob.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tests/check/faults/driver.h"
#include "tests/check/faults/player.h"
#include "tests/check/faults/scenarios.h"

/* A frame that ends inside a page, as one of 1080 rows does. */
#define SUBJECT "gpupreproc name=subject width=32 height=24"
#define CAMERA SOURCE(1, YUY2, 96, 54) "identity name=dmabuf drop-allocation=true ! "

__typeof__(glob) __real_glob64, __wrap_glob64;
__typeof__(uname) __real_uname, __wrap_uname;
__typeof__(g_file_get_contents) __real_g_file_get_contents, __wrap_g_file_get_contents;

int __wrap_uname(struct utsname *system)
{
    const int result = __real_uname(system);
    if (machine.architecture)
        g_strlcpy(system->machine, machine.architecture, sizeof system->machine);
    return result;
}

gboolean __wrap_g_file_get_contents(const char *path, char **text, gsize *size, GError **error)
{
    if (!machine.dma_buf_exporter || !strstr(path, "/fdinfo/"))
        return __real_g_file_get_contents(path, text, size, error);
    *text = g_strdup_printf("size:\t12288\ncount:\t1\nexp_name:\t%s\n", machine.dma_buf_exporter);
    return TRUE;
}

/* That is glob() with large files, which Meson turns on. */
int __wrap_glob64(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    const bool pretends = machine.has_render_node && strstr(pattern, "renderD");
    return __real_glob64(pretends ? "/dev/null" : pattern, flags, on_error, found);
}

typedef struct Case {
    const char *name, *pipeline, *backend;
    Machine machine;
    const char *route, *warning;
} Case;

#define BOARD(architecture_, exporter)                                                            \
    {                                                                                             \
        .imports_dma_bufs = true, .architecture = (architecture_), .dma_buf_exporter = (exporter) \
    }

static const Case cases[] = {
    {"decoder", CAMERA SUBJECT, "vulkan", BOARD("aarch64", "videobuf2_dma_contig"), "dmabuf"},
    {"usb-camera-on-x86", CAMERA SUBJECT, "vulkan", BOARD("x86_64", "videobuf2_vmalloc"), "dmabuf"},
    {"usb-camera", CAMERA SUBJECT, "vulkan", BOARD("aarch64", "videobuf2_vmalloc"), "system+copy",
     "CPU's cache"},
    {"usb-camera-auto", CAMERA SUBJECT, "auto", BOARD("aarch64", "videobuf2_vmalloc"), "dmabuf"},
    {"uncached-memory",
     SOURCE(2, NV12, 96, 64) SUBJECT,
     "vulkan",
     {.lacks_cached_memory = true},
     "system+copy"},
};

/* A subprocess, since devices are kept open. */
static void test_board(gconstpointer data)
{
    const Case *test = data;
    if (access("/etc/nv_tegra_release", F_OK) == 0) {
        g_test_skip("A Jetson cannot pass for another board");
        return;
    }
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
    const Driver *driver = machine.driver;
    machine = test->machine;
    machine.driver = driver;
    machine.poses_as_hardware = machine.has_render_node = true;

    Player *cpu = player_new(test->pipeline, "cpu");
    Player *player = player_new(test->pipeline, test->backend);
    g_auto(Outcome) expected = player_play(cpu, FILM_FIRST);
    g_auto(Outcome) outcome = player_play(player, FILM_FIRST);
    g_assert_cmpstr(outcome.error, ==, NULL);
    g_assert_true(g_bytes_equal(outcome.outputs->pdata[0], expected.outputs->pdata[0]));
    g_assert_cmpstr(outcome.input_route, ==, test->route);
    g_assert_true(g_str_has_prefix(outcome.backend,
                                   g_str_equal(test->backend, "auto") ? "cpu" : test->backend));
    if (test->warning)
        g_assert_true(outcome.warning && strstr(outcome.warning, test->warning));
    else
        g_assert_cmpstr(outcome.warning, ==, NULL);
    player_free(player);
    player_free(cpu);
}

void add_board_tests(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/vulkan/boards/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_board);
    }
}
