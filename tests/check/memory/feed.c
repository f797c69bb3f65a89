/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/memory/feed.h"

#include <gst/app/gstappsrc.h>

#define PATIENCE (60 * GST_SECOND)

void start_tests(int *argc, char ***argv)
{
    /* A GPU's driver does not survive a fork. */
    g_setenv("CK_FORK", "no", TRUE);
    gst_check_init(argc, argv);
    load_plugin();
}

static GSList *playing;

static void forget_pipeline(gpointer unused, GObject *pipeline)
{
    playing = g_slist_remove(playing, pipeline);
}

void play(Pipeline *pipeline)
{
    if (!g_slist_find(playing, pipeline)) {
        playing = g_slist_prepend(playing, pipeline);
        g_object_weak_ref(G_OBJECT(pipeline), forget_pipeline, NULL);
    }
    pipeline_play(pipeline);
}

/* A failed test leaves its pipelines running, and gst-check would wait for them after the next. */
static void stop_leftovers(void)
{
    for (const GSList *item = playing; item; item = item->next)
        gst_element_set_state(item->data, GST_STATE_NULL);
}

int run_tests(const char *backend, TCase *tests)
{
    Suite *suite = suite_create(backend);
    suite_add_tcase(suite, tests);
    tcase_add_checked_fixture(tests, stop_leftovers, NULL);
    test_backend = backend;
    const int n_failed = gst_check_run_suite(suite, "routes", __FILE__);
    stop_leftovers();
    return n_failed != 0;
}

int skip_tests(const char *reason)
{
    g_print("Skipped: %s\n", reason);
    return EXIT_SKIPPED;
}

void feed(Pipeline *pipeline, const char *source, const RefPicture *picture, const char *feature,
          GstBuffer *frame)
{
    g_autoptr(GstCaps) caps = frame_caps(picture, NULL);
    if (feature)
        gst_caps_set_features(caps, 0, gst_caps_features_from_string(feature));
    GstAppSrc *app_source = GST_APP_SRC(pipeline_child(pipeline, source));
    gst_app_src_set_caps(app_source, caps);
    play(pipeline);
    assert_equals_int(gst_app_src_push_buffer(app_source, frame), GST_FLOW_OK);
}

GstBuffer *pull_buffer(Pipeline *pipeline)
{
    g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
    fail_unless(sample, "The stream has ended early");
    return gst_buffer_ref(gst_sample_get_buffer(sample));
}

GstBuffer *cpu_result(const char *chain, const RefPicture *picture)
{
    const char *under_test = test_backend;
    test_backend = "cpu";
    Pipeline *pipeline = pipeline_new("%s%s ! " TEST_SINK, picture ? FEED " ! " : "", chain);
    if (picture)
        feed(pipeline, "src", picture, NULL, frame_new(picture));
    play(pipeline);
    GstBuffer *result = pull_buffer(pipeline);
    pipeline_free(pipeline);
    test_backend = under_test;
    return result;
}

void check_next(Pipeline *pipeline, const char *chain, const RefPicture *picture)
{
    g_autoptr(GstBuffer) actual = pull_buffer(pipeline), expected = cpu_result(chain, picture);
    check_same_bytes(actual, expected);
}

void check_next_batch(Pipeline *pipeline, const RefPicture *first, const RefPicture *second)
{
    g_autoptr(GstBuffer) batch = pull_buffer(pipeline);
    g_autoptr(GstBuffer) slot_0 = cpu_result(PREPROC, first), slot_1 = cpu_result(PREPROC, second);
    check_slot_bytes(batch, 0, slot_0);
    check_slot_bytes(batch, 1, slot_1);
}

void check_routes(Pipeline *pipeline, const char *input, const char *output)
{
    GstElement *element = pipeline_child(pipeline, "pre");
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(element, "stats", &stats, NULL);
    assert_equals_string(gst_structure_get_string(stats, "input-route"), input);
    assert_equals_string(gst_structure_get_string(stats, "output-route"), output);
    const bool copies = strstr(input, "+copy") || strstr(output, "+copy");
    assert_equals_int(stat_of(element, "bytes-copied") > 0, copies);
}

void check_complaint(Pipeline *pipeline, GstMessageType type, const char *words)
{
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), PATIENCE, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
    check_words(message, words);
    assert_equals_int(GST_MESSAGE_TYPE(message), type);
    if (type == GST_MESSAGE_ERROR)
        gst_bus_set_flushing(GST_ELEMENT_BUS(pipeline), TRUE);
}

static void set_flag(gpointer flag, GstMiniObject *freed)
{
    g_atomic_int_set((gint *)flag, TRUE);
}

void flag_when_freed(gpointer object, gint *flag)
{
    gst_mini_object_weak_ref(object, set_flag, flag);
}

void wait_for_flag(gint *flag)
{
    for (guint64 waited = 0; !g_atomic_int_get(flag); waited += GST_MSECOND) {
        fail_if(waited > PATIENCE, "A frame is never released");
        g_usleep(1000);
    }
}
