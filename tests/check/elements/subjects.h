/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One function for each file of tests. */
#pragma once

#include <gst/check/gstcheck.h>

/* Tests share a process, where the stock ending would wait for ever for a failed test's threads. */
#undef GST_END_TEST
#define GST_END_TEST END_TEST

void add_execution_tests(TCase *tests);
void add_negotiation_tests(TCase *tests);
void add_linking_tests(TCase *tests);
void add_refusal_tests(TCase *tests);
void add_buffer_tests(TCase *tests);
void add_source_tests(TCase *tests);
void add_format_tests(TCase *tests);
void add_coded_color_tests(TCase *tests);
void add_orientation_tests(TCase *tests);
void add_clip_tests(TCase *tests);
void add_hevc_and_webp_tests(TCase *tests);
void add_recipe_tests(TCase *tests);
void add_random_tests(TCase *tests);
void add_resize_tests(TCase *tests);
void add_size_tests(TCase *tests);
void add_tensor_view_tests(TCase *tests);
void add_region_tests(TCase *tests);
void add_shape_tests(TCase *tests);
void add_lens_tests(TCase *tests);
void add_detection_tests(TCase *tests);
void add_time_tests(TCase *tests);
void add_step_tests(TCase *tests);
void add_batch_tests(TCase *tests);
void add_batch_timing_tests(TCase *tests);
void add_batch_live_tests(TCase *tests);
void add_broken_buffer_tests(TCase *tests);
void add_running_tests(TCase *tests);
void add_stress_tests(TCase *tests);
void add_soak_tests(TCase *tests);

/* A number from the environment, by which a longer or a different run is asked for. */
guint number_from_environment(const char *name, guint otherwise);
