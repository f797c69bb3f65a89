/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How long imports and mappings of dma-bufs are kept. */
#include "lib/memory/dmabuf/dmabuf.h"
#include "tests/check/memory/dmabufs.h"

/* Feeds the memory, or a new one, and returns it once the pipeline has let go of it. */
static GstMemory *process_and_keep(Pipeline *pipeline, const RefPicture *picture, GstMemory *memory)
{
    gint released = FALSE;
    GstBuffer *frame = memory ? gst_buffer_new() : move_to_dmabufs(frame_new(picture), false);
    if (memory)
        gst_buffer_append_memory(frame, memory);
    memory = gst_buffer_get_memory(frame, 0);
    flag_when_freed(frame, &released);
    feed(pipeline, "src", picture, DMABUF, frame);
    gst_buffer_unref(pull_buffer(pipeline));
    wait_for_flag(&released);
    /* The flag is set before the buffer drops its memory. */
    while (GST_MINI_OBJECT_REFCOUNT_VALUE(memory) > 1)
        g_thread_yield();
    return memory;
}

GST_START_TEST(an_import_lasts_as_long_as_its_memory)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    GstMemory *memory = process_and_keep(pipeline, picture, NULL);
    const int uses = count_dmabuf_uses();
    fail_unless(uses > 1, "Only the producer holds the dma-buf");
    for (int n = 0; n < 3; n++)
        memory = process_and_keep(pipeline, picture, memory);
    assert_equals_int(count_dmabuf_uses(), uses);

    gst_memory_unref(memory);
    assert_equals_int(count_dmabuf_uses(), 0);
}
GST_END_TEST

GST_START_TEST(the_cache_is_bounded_and_ends_with_the_element)
{
    enum {
        N_FRAMES = GPP_DMABUF_CACHE_SIZE + 20
    };
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func((GDestroyNotify)gst_memory_unref);
    g_ptr_array_add(kept, process_and_keep(pipeline, picture, NULL));
    const int per_import = count_dmabuf_uses() - 1;
    while (kept->len < N_FRAMES)
        g_ptr_array_add(kept, process_and_keep(pipeline, picture, NULL));
    assert_equals_int(count_dmabuf_uses(), N_FRAMES + GPP_DMABUF_CACHE_SIZE * per_import);

    g_clear_pointer(&pipeline, pipeline_free);
    assert_equals_int(count_dmabuf_uses(), N_FRAMES);
}
GST_END_TEST

void add_cache_tests(TCase *tests)
{
    tcase_add_test(tests, an_import_lasts_as_long_as_its_memory);
    tcase_add_test(tests, the_cache_is_bounded_and_ends_with_the_element);
}
