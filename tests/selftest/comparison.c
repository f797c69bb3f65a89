/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/selftest/comparison.h"

#include <gmodule.h>

#include "config.h"

#define SIZE "width=960 height=540"
/* A download loses what a surface says about its colours, so both sides are told. */
#define VIDEO_COLORS "color-matrix=bt709 color-range=limited"
#define JPEG_COLORS "color-matrix=bt601 color-range=full"
#define SINK "fakesink enable-last-sample=false"

enum {
    /* Several buffers take turns, so that nothing that is kept for the latest one hides its cost.
     * More would starve some producers. */
    N_TIMED_BUFFERS = 3,
    FIRST_TIMED_FRAME = 8,
    /* The best counts: at first, the producer and the CPU's branch are still at work. */
    N_ROUNDS = 8,
    ROUND_MICROS = 50000,
    SAMPLE_STEP = 997,
};

typedef struct Comparison {
    const Route *route;
    GstElement *pipeline;
    GPtrArray *ours, *cpu; /* a digest for each frame */
    int n_frames;

    GstBuffer *timed[N_TIMED_BUFFERS];
    bool timing;
    GstBuffer *latest_output;
    double micros;
} Comparison;

/* A batch holds its tensor in a meta. */
static GstBuffer *result_in(const Comparison *self, GstBuffer *output)
{
#ifdef HAVE_DEEPSTREAM
    if (self->route->flags & ROUTE_DEEPSTREAM)
        return tensor_on_batch(output);
#endif
    return output;
}

static GstPadProbeReturn divert_timed_output(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Comparison *self = data;
    if (!self->timing)
        return GST_PAD_PROBE_OK;
    gst_buffer_replace(&self->latest_output, GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_DROP;
}

/* Sends the same few frames again and again, so that the producer's speed does not count. */
static double time_round(Comparison *self, GstPad *pad)
{
    const gint64 start = g_get_monotonic_time();
    int count = 0;
    GstFlowReturn flow = GST_FLOW_OK;
    while (flow == GST_FLOW_OK && (!count || g_get_monotonic_time() - start < ROUND_MICROS)) {
        GstBuffer *frame = self->timed[count++ % N_TIMED_BUFFERS];
        /* One batch would collect all of the tensors. */
        flow = gst_pad_chain(pad, self->route->flags & ROUTE_DEEPSTREAM ? gst_buffer_copy(frame)
                                                                        : gst_buffer_ref(frame));
    }
    /* Reading waits for the GPU. */
    guint8 byte;
    if (self->latest_output)
        gst_buffer_extract(self->latest_output, 0, &byte, 1);
    return (double)(g_get_monotonic_time() - start) / count;
}

static void time_frames(Comparison *self, GstPad *pad)
{
    self->timing = true;
    self->micros = G_MAXDOUBLE;
    for (int round = 0; round < N_ROUNDS; round++) {
        const double micros = time_round(self, pad);
        self->micros = MIN(self->micros, micros);
    }
    self->timing = false;
    gst_clear_buffer(&self->latest_output);
    for (int i = 0; i < N_TIMED_BUFFERS; i++)
        gst_clear_buffer(&self->timed[i]);
}

static GstPadProbeReturn collect_timed_frames(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Comparison *self = data;
    if (self->timing)
        return GST_PAD_PROBE_OK;
    const int index = self->n_frames++ - FIRST_TIMED_FRAME;
    if (index >= 0 && index < N_TIMED_BUFFERS)
        self->timed[index] = gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info));
    if (index == N_TIMED_BUFFERS - 1)
        time_frames(self, pad);
    return GST_PAD_PROBE_OK;
}

/* Some of a float tensor's values, as a string of levels from 1 to 255. */
static char *sample_levels(const GstMapInfo *map)
{
    const float *values = (const float *)map->data;
    GString *levels = g_string_new(NULL);
    for (size_t i = 0; i < map->size / sizeof(float); i += SAMPLE_STEP)
        g_string_append_c(levels, (char)(guint8)CLAMP(values[i] * 255 + 0.5f, 1, 255));
    return g_string_free(levels, FALSE);
}

static void add_digest(const Comparison *self, GPtrArray *digests, GstBuffer *buffer)
{
    GstMapInfo map;
    if (!buffer || !gst_buffer_map(buffer, &map, GST_MAP_READ))
        return;
    g_ptr_array_add(digests, self->route->flags & ROUTE_JPEG
                                 ? sample_levels(&map)
                                 : g_compute_checksum_for_data(G_CHECKSUM_MD5, map.data, map.size));
    gst_buffer_unmap(buffer, &map);
}

/* Two JPEG decoders differ by a fraction of a level on average, and the two ranges by ten. */
static bool digests_agree(const Comparison *self, const char *ours, const char *cpu)
{
    if (!(self->route->flags & ROUTE_JPEG))
        return g_str_equal(ours, cpu);
    size_t count = 0, sum = 0;
    for (; ours[count] && cpu[count]; count++)
        sum += ABS((guint8)ours[count] - (guint8)cpu[count]);
    return sum < 2 * count;
}

static GstPadProbeReturn record_ours(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Comparison *self = data;
    add_digest(self, self->ours, result_in(self, GST_PAD_PROBE_INFO_BUFFER(info)));
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn record_cpu(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Comparison *self = data;
    add_digest(self, self->cpu, GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_OK;
}

/* nv3dsink itself needs a display. NVIDIA's elements have loaded the library by now. */
static GstPadProbeReturn act_as_display(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    int (*map_image)(void *surface, int index), (*unmap_image)(void *surface, int index);
    GModule *library = g_module_open("libnvbufsurface.so.1.0.0", G_MODULE_BIND_LOCAL);
    GstMapInfo map;
    if (!library || !g_module_symbol(library, "NvBufSurfaceMapEglImage", (gpointer *)&map_image) ||
        !g_module_symbol(library, "NvBufSurfaceUnMapEglImage", (gpointer *)&unmap_image) ||
        !gst_buffer_map(GST_PAD_PROBE_INFO_BUFFER(info), &map, GST_MAP_READ) ||
        map_image(map.data, 0) || unmap_image(map.data, 0)) {
        GST_ELEMENT_ERROR(((Comparison *)data)->pipeline, LIBRARY, FAILED,
                          ("A surface cannot be mapped as nv3dsink would map it"), (NULL));
        return GST_PAD_PROBE_REMOVE;
    }
    gst_buffer_unmap(GST_PAD_PROBE_INFO_BUFFER(info), &map);
    g_module_close(library);
    return GST_PAD_PROBE_OK;
}

static void watch(Comparison *self, const char *element_name, const char *pad_name,
                  GstPadProbeCallback probe)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(self->pipeline), element_name);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, pad_name);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, probe, self, NULL);
}

static bool makes_video(const Route *route)
{
    return g_str_has_prefix(route->consumer, "video/") && !(route->flags & ROUTE_DEEPSTREAM);
}

static char *describe_pipeline(const Route *route, bool cache_surfaces)
{
    const char *element = makes_video(route) ? "gpuresize" : "gpupreproc";
    const bool jpeg = route->flags & ROUTE_JPEG;
    GString *line = g_string_new(route->producer);
    g_string_append(line, route->download ? " ! tee name=frames ! queue ! " : " ! ");
    g_string_append(line, jpeg ? NVMM_DECODER " name=jpeg ! " : "");
    g_string_append(line, route->flags & ROUTE_DEEPSTREAM
                              ? "mux.sink_0 nvstreammux name=mux batch-size=1 ! "
                                "gpudspreproc target-ids=1 tensor-name=input"
                              : element);
    g_string_append_printf(line, " name=ours backend=%s " SIZE " %s %s ! %s ! " SINK " name=gpu ",
                           route->backend, jpeg ? "" : VIDEO_COLORS,
                           cache_surfaces ? "cache-surfaces=true" : "", route->consumer);
    if (route->download)
        g_string_append_printf(line, "frames. ! queue name=beside ! %s", route->download);
    else
        g_string_append(line, route->producer);
    g_string_append_printf(line, " ! %s backend=cpu " SIZE " %s ! %s ! " SINK " name=cpu", element,
                           jpeg ? JPEG_COLORS : VIDEO_COLORS,
                           makes_video(route) ? "video/x-raw,format=RGBA" : "other/tensors");

    g_autoptr(GstElementFactory) jetsons = gst_element_factory_find("nvvidconv");
    g_string_replace(line, NVMM_CONVERTER, jetsons ? "nvvidconv" : "nvvideoconvert", 0);
    return g_string_free(line, FALSE);
}

static gboolean make_pipeline(Comparison *self, bool cache_surfaces, GError **error)
{
    g_autofree char *line = describe_pipeline(self->route, cache_surfaces);
    GstElement *pipeline = gst_parse_launch_full(line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
    if (!pipeline)
        return FALSE;
    self->pipeline = gst_object_ref_sink(pipeline);

    /* The older of DeepStream's two muxers has a size, and insists on it. */
    g_autoptr(GstElement) mux = gst_bin_get_by_name(GST_BIN(pipeline), "mux");
    if (mux && g_object_class_find_property(G_OBJECT_GET_CLASS(mux), "width"))
        g_object_set(mux, "width", 1920, "height", 1080, NULL);

    /* Only a Jetson's decoder has to be told. */
    g_autoptr(GstElement) jpeg = gst_bin_get_by_name(GST_BIN(pipeline), "jpeg");
    if (jpeg && g_object_class_find_property(G_OBJECT_GET_CLASS(jpeg), "mjpeg"))
        g_object_set(jpeg, "mjpeg", TRUE, NULL);

    watch(self, "ours", "sink", collect_timed_frames);
    watch(self, "ours", "src", divert_timed_output);
    watch(self, "gpu", "sink", record_ours);
    watch(self, "cpu", "sink", record_cpu);
    if (self->route->flags & ROUTE_DISPLAYED)
        watch(self, makes_video(self->route) ? "ours" : "beside", "src", act_as_display);
    return TRUE;
}

static void conclude(GstStructure *result, Verdict verdict, const char *remark)
{
    gst_structure_set(result, "verdict", G_TYPE_INT, verdict, NULL);
    if (remark)
        gst_structure_set(result, "remark", G_TYPE_STRING, remark, NULL);
}

/* A camera or a decoder that is not here is no fault of the route's. */
static void judge_error(const Comparison *self, GstMessage *message, GstStructure *result)
{
    g_autoptr(GError) error = NULL;
    gst_message_parse_error(message, &error, NULL);
    const bool absent = !self->n_frames && !g_str_equal(GST_MESSAGE_SRC_NAME(message), "ours") &&
                        (self->route->flags & ROUTE_CAMERA || error->domain == GST_RESOURCE_ERROR);
    g_autofree char *remark =
        g_strconcat(GST_MESSAGE_SRC_NAME(message), ": ", error->message, NULL);
    conclude(result, absent ? VERDICT_SKIPPED : VERDICT_FAILED, remark);
}

static void judge_pixels(const Comparison *self, GstStructure *result)
{
    guint n_different = 0, n_old = 0, first = 0, original;
    for (guint i = 0; i < MIN(self->ours->len, self->cpu->len); i++) {
        if (digests_agree(self, self->ours->pdata[i], self->cpu->pdata[i]))
            continue;
        first = n_different++ ? first : i;
        n_old += g_ptr_array_find_with_equal_func(self->cpu, self->ours->pdata[i], g_str_equal,
                                                  &original) &&
                 original < i;
    }
    g_autofree char *remark = NULL;
    if (n_different)
        remark = g_strdup_printf("%u of %u frames differ, from frame %u; %u show an earlier frame",
                                 n_different, self->cpu->len, first, n_old);
    else if (self->ours->len != self->cpu->len)
        remark = g_strdup_printf("%u frames came, not %u", self->ours->len, self->cpu->len);
    conclude(result, remark ? VERDICT_DIFFERENT : VERDICT_SAME, remark);
}

static void add_measurements(const Comparison *self, GstStructure *result)
{
    g_autoptr(GstElement) ours = gst_bin_get_by_name(GST_BIN(self->pipeline), "ours");
    g_autoptr(GstStructure) stats = NULL;
    g_autofree char *backend = NULL;
    g_object_get(ours, "stats", &stats, "active-backend", &backend, NULL);
    g_autofree char *memory = g_strconcat(gst_structure_get_string(stats, "input-route"), " -> ",
                                          gst_structure_get_string(stats, "output-route"), NULL);
    gst_structure_set(result, "micros", G_TYPE_DOUBLE, self->micros, "memory", G_TYPE_STRING,
                      memory, "backend", G_TYPE_STRING, backend, NULL);
}

static void run_to_end(const Comparison *self, GstStructure *result)
{
    const GstMessageType types = GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING;
    GstBus *bus = GST_ELEMENT_BUS(self->pipeline);
    const GstClockTime patience =
        gst_element_set_state(self->pipeline, GST_STATE_PLAYING) ? GST_CLOCK_TIME_NONE : 0;
    GstMessage *message;
    while ((message = gst_bus_timed_pop_filtered(bus, patience, types)) &&
           GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) {
        g_autoptr(GError) warning = NULL;
        gst_message_parse_warning(message, &warning, NULL);
        gst_structure_set(result, "remark", G_TYPE_STRING, warning->message, NULL);
        gst_message_unref(message);
    }
    if (message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
        judge_error(self, message, result);
    } else if (self->micros > 0) {
        judge_pixels(self, result);
        add_measurements(self, result);
    } else {
        /* Without a camera, nvarguscamerasrc just ends the stream. */
        const bool absent = !self->n_frames && self->route->flags & ROUTE_CAMERA;
        conclude(result, absent ? VERDICT_SKIPPED : VERDICT_FAILED, "too few frames came");
    }
    gst_clear_message(&message);
    gst_element_set_state(self->pipeline, GST_STATE_NULL);
}

/* A back end that is here and fails is left for the route to report. */
static gboolean check_backend_is_here(const char *backend, GError **error)
{
    g_autofree char *line =
        g_strdup_printf("videotestsrc num-buffers=1 ! gpupreproc backend=%s ! fakesink", backend);
    g_autoptr(GstElement) pipeline = gst_parse_launch(line, error);
    if (*error)
        return FALSE;
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, error, NULL);
    if (!g_error_matches(*error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND))
        g_clear_error(error);
    return !*error;
}

GstStructure *compare_with_cpu(const Route *route, bool cache_surfaces)
{
    g_autoptr(GPtrArray) ours = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) cpu = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    GstStructure *result = gst_structure_new_empty("result");
    Comparison self = {route, .ours = ours, .cpu = cpu};
    if (make_pipeline(&self, cache_surfaces, &error) &&
        check_backend_is_here(route->backend, &error))
        run_to_end(&self, result);
    else
        conclude(result, VERDICT_SKIPPED, error->message);
    for (int i = 0; i < N_TIMED_BUFFERS; i++)
        gst_clear_buffer(&self.timed[i]);
    gst_clear_object(&self.pipeline);
    return result;
}
