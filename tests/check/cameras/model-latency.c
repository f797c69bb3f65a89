/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What gpuinfer adds to a live pipeline's latency, for given times of its runs. */
#include "gst/inference/latency.h"

#define MS ((GstClockTime)GST_MSECOND)
#define INTERVAL (40 * MS)
#define UPSTREAM (200 * MS)

static GstClockTime ask(GppModelLatency *latency, bool live)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    GstClockTime least, most;
    gst_query_set_latency(query, live, UPSTREAM, GST_CLOCK_TIME_NONE);
    gpp_model_latency_declare(latency, query);
    gst_query_parse_latency(query, NULL, &least, &most);
    g_assert_false(GST_CLOCK_TIME_IS_VALID(most));
    return least - UPSTREAM;
}

/* The runs vary by a tenth. Returns how often the latency changed. */
static int run(GppModelLatency *latency, int count, GstClockTime time)
{
    int n_changes = 0;
    for (int i = 0; i < count; i++)
        n_changes += gpp_model_latency_add_run(latency, time + time * (i % 11) / 100, INTERVAL);
    return n_changes;
}

static GstClockTime pass_event(const GppModelLatency *latency, GstClockTime total)
{
    g_autoptr(GstEvent) event = gpp_model_latency_deduct(latency, gst_event_new_latency(total));
    gst_event_parse_latency(event, &total);
    return total;
}

static void test_follows_the_model(void)
{
    GppModelLatency latency = {0};
    g_assert_cmpuint(ask(&latency, true), ==, 0);
    g_assert_cmpint(run(&latency, 100, 100 * MS), ==, 1);
    g_assert_cmpuint(ask(&latency, true), ==, 205 * MS);
    g_assert_cmpuint(pass_event(&latency, UPSTREAM + 205 * MS), ==, UPSTREAM);
    g_assert_cmpuint(pass_event(&latency, 0), ==, 0);

    g_assert_cmpint(run(&latency, 100, 36 * MS), ==, 1);
    g_assert_cmpuint(ask(&latency, true), ==, 35 * MS);
}

static void test_hiccup_changes_nothing(void)
{
    GppModelLatency latency = {0};
    ask(&latency, true);
    g_assert_cmpint(run(&latency, 1, 60000 * MS) + run(&latency, 9, MS), ==, 0);
    g_assert_cmpint(run(&latency, 2, 500 * MS) + run(&latency, 9, MS), ==, 0);
}

static void test_files_have_none(void)
{
    GppModelLatency latency = {0};
    ask(&latency, false);
    g_assert_cmpint(run(&latency, 10, 100 * MS), ==, 0);
    g_assert_cmpuint(ask(&latency, false), ==, 0);
}

int main(int argc, char **argv)
{
    g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init(NULL, NULL);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/follows-the-model", test_follows_the_model);
    g_test_add_func("/hiccup", test_hiccup_changes_nothing);
    g_test_add_func("/files", test_files_have_none);
    return g_test_run();
}
