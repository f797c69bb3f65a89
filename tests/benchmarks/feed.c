/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/feed.h"

#include "tests/benchmarks/input.h"

enum {
    /* Drivers limit the number of allocations, and each is slow. */
    MAX_RING_BUFFERS = 512
};

struct BenchFeed {
    BenchWorkload workload;
    BenchMemory memory;
    size_t frame_bytes;
    GstCaps *caps;
    GstBufferPool *pool;
    BenchRig *uploader;
    GstContext *context;
    GPtrArray *ring;
    unsigned serial;
};

static GstCaps *input_caps(const BenchWorkload *workload)
{
    GstCaps *caps = gst_caps_new_simple(
        "video/x-raw", "format", G_TYPE_STRING, workload->format, "width", G_TYPE_INT,
        workload->width, "height", G_TYPE_INT, workload->height, "framerate", GST_TYPE_FRACTION,
        BENCH_FRAME_RATE, 1, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
    if (ref_kernel_format(workload->format)->family == GPP_FAMILY_YUV)
        gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING, "bt601", "chroma-site",
                            G_TYPE_STRING, "mpeg2", NULL);
    return caps;
}

static gboolean start_uploader(BenchFeed *feed, GError **error)
{
    g_autoptr(GstCaps) host_caps = gst_caps_copy(feed->caps);
    gst_caps_set_features_simple(feed->caps, gst_caps_features_from_string("memory:CUDAMemory"));
    const BenchRigSetup setup = {"cudaupload", .input_caps = host_caps, .output_caps = feed->caps};
    feed->uploader = bench_rig_new(&setup, error);
    if (!feed->uploader)
        return FALSE;

    g_autoptr(GstQuery) query = gst_query_new_context("gst.cuda.context");
    if (!gst_pad_peer_query(feed->uploader->inputs[0]->sinkpad, query))
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "cudaupload has no context");
    gst_query_parse_context(query, &feed->context);
    gst_context_ref(feed->context);
    return TRUE;
}

BenchFeed *bench_feed_new(const BenchWorkload *workload, BenchMemory memory, GError **error)
{
    BenchFeed *feed = g_new(BenchFeed, 1);
    *feed =
        (BenchFeed){*workload, memory, bench_workload_layout(workload).size, input_caps(workload),
                    .ring = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref)};
    if (memory == BENCH_MEMORY_CUDA && !start_uploader(feed, error))
        g_clear_pointer(&feed, bench_feed_free);
    return feed;
}

static void drop_pool(BenchFeed *feed)
{
    if (feed->pool)
        gst_buffer_pool_set_active(feed->pool, FALSE);
    gst_clear_object(&feed->pool);
}

void bench_feed_free(BenchFeed *feed)
{
    g_ptr_array_unref(feed->ring);
    drop_pool(feed);
    g_clear_pointer(&feed->uploader, bench_rig_free);
    g_clear_pointer(&feed->context, gst_context_unref);
    gst_caps_unref(feed->caps);
    g_free(feed);
}

GstCaps *bench_feed_caps(const BenchFeed *feed)
{
    return feed->caps;
}

GstContext *bench_feed_context(const BenchFeed *feed)
{
    return feed->context;
}

/* As GstBaseSrc does it: with no pool on offer, it makes a plain one. */
gboolean bench_feed_connect(BenchFeed *feed, BenchRig *rig, GError **error)
{
    if (feed->memory != BENCH_MEMORY_POOL)
        return TRUE;
    drop_pool(feed);
    g_autoptr(GstQuery) query = gst_query_new_allocation(feed->caps, TRUE);
    gst_pad_peer_query(rig->inputs[0]->srcpad, query);
    guint size = 0;
    if (gst_query_get_n_allocation_pools(query))
        gst_query_parse_nth_allocation_pool(query, 0, &feed->pool, &size, NULL, NULL);
    if (!feed->pool)
        feed->pool = gst_video_buffer_pool_new();

    GstStructure *config = gst_buffer_pool_get_config(feed->pool);
    gst_buffer_pool_config_set_params(config, feed->caps, MAX(size, feed->frame_bytes), 0, 0);
    if (gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL))
        gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    if (!gst_buffer_pool_set_config(feed->pool, config) ||
        !gst_buffer_pool_set_active(feed->pool, TRUE))
        return gpp_fail(error, GPP_ERROR_NEGOTIATION, "the offered pool does not start");
    return TRUE;
}

gboolean bench_copy_frame(GstCaps *caps, GstBuffer *to, GstBuffer *from, GError **error)
{
    GstVideoInfo info;
    GstVideoFrame source, target;
    if (!gst_video_info_from_caps(&info, caps) ||
        !gst_video_frame_map(&source, &info, from, GST_MAP_READ))
        return gpp_fail(error, GPP_ERROR_FRAME, "a frame cannot be read");
    const gboolean mapped = gst_video_frame_map(&target, &info, to, GST_MAP_WRITE);
    if (mapped) {
        gst_video_frame_copy(&target, &source);
        gst_video_frame_unmap(&target);
    }
    gst_video_frame_unmap(&source);
    return mapped || gpp_fail(error, GPP_ERROR_FRAME, "a frame cannot be written");
}

static GstBuffer *copy_to_pool(BenchFeed *feed, GstBuffer *frame, GError **error)
{
    g_autoptr(GstBuffer) source = frame;
    g_autoptr(GstBuffer) copy = NULL;
    if (gst_buffer_pool_acquire_buffer(feed->pool, &copy, NULL) != GST_FLOW_OK) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_NO_MEMORY, "the offered pool gives no buffer");
        return NULL;
    }
    return bench_copy_frame(feed->caps, copy, source, error) ? g_steal_pointer(&copy) : NULL;
}

static GstBuffer *buffer_of(BenchFeed *feed, const uint8_t *pixels, GError **error)
{
    GstBuffer *frame =
        gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, (void *)pixels, feed->frame_bytes, 0,
                                    feed->frame_bytes, NULL, NULL);
    switch (feed->memory) {
    case BENCH_MEMORY_POOL:
        return copy_to_pool(feed, frame, error);
    case BENCH_MEMORY_CUDA:
        return bench_rig_process(feed->uploader, &frame, error);
    default:
        return frame;
    }
}

static GstBuffer *with_regions(const BenchFeed *feed, unsigned serial, GstBuffer *frame)
{
    if (!frame || !feed->workload.n_regions)
        return frame;
    frame = gst_buffer_make_writable(frame);
    for (int i = 0; i < feed->workload.n_regions; i++) {
        const GppRect r = bench_workload_region(&feed->workload, serial, i);
        gst_buffer_add_video_region_of_interest_meta(frame, "person", r.x, r.y, r.width, r.height)
            ->id = i;
    }
    return frame;
}

GstBuffer *bench_feed_frame_of(BenchFeed *feed, const uint8_t *pixels, GError **error)
{
    return with_regions(feed, 0, buffer_of(feed, pixels, error));
}

static GstBuffer *next_of_ring(BenchFeed *feed, GError **error)
{
    const size_t length = CLAMP(bench_noise_bytes() / 2 / feed->frame_bytes, 2, MAX_RING_BUFFERS);
    while (feed->ring->len < length) {
        GstBuffer *frame = buffer_of(feed, bench_next_frame(feed->frame_bytes), error);
        if (!frame)
            return NULL;
        g_ptr_array_add(feed->ring, frame);
    }
    return gst_buffer_ref(feed->ring->pdata[feed->serial % length]);
}

GstBuffer *bench_feed_next(BenchFeed *feed, GError **error)
{
    feed->serial++;
    GstBuffer *frame = feed->memory == BENCH_MEMORY_PAGEABLE
                           ? buffer_of(feed, bench_next_frame(feed->frame_bytes), error)
                           : next_of_ring(feed, error);
    return with_regions(feed, feed->serial, frame);
}
