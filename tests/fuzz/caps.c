/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any properties, input caps and downstream caps give a readable error, or an output that agrees
 * with them all. The bytes choose fields and values, since few random texts are caps. */
#include "lib/engine/negotiate.h"
#include "lib/engine/source.h"
#include "lib/engine/tensor-caps.h"
#include "lib/engine/video-caps.h"
#include "lib/log.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct Bytes {
    const uint8_t *data;
    size_t size;
} Bytes;

/* Values are split by "|", and each "#" in them becomes a number. */
typedef struct Field {
    const char *name, *values;
} Field;

#define SIZES "#|[#,#]|[#,#,#]|{#,#}|(string)#"
#define RATIOS "#/#|0/1|1/1|[0/1,#/1]|{#/1,#/#}|#"
#define FEATURES                                                                             \
    "|||(ANY)|(memory:DMABuf)|(memory:CUDAMemory)|(memory:CUDATensor)|(memory:VulkanBuffer)" \
    "|(memory:NVMM)|(meta:Other)"

static const Field video_fields[] = {
    {"format", "RGB|BGRx|RGBP|GRAY8|NV12|I420|YUY2|P010_10LE|DMA_DRM|v210|{BGR,GRAY8}|#"},
    {"width", SIZES},
    {"height", SIZES},
    {"framerate", RATIOS},
    {"pixel-aspect-ratio", RATIOS},
    {"interlace-mode", "progressive|interleaved|mixed|alternate|{mixed,progressive}"},
    {"colorimetry", "bt709|bt2100-pq|sRGB|(string)1:0:0:0|(string)#:#:#:#"},
    {"chroma-site", "jpeg|mpeg2|dv|cosited|x"},
    {"drm-format", "NV12|NV12:0x#|x"},
    {NULL},
};

static const Field tensor_fields[] = {
    {"dimensions", "(string)#:#:3:#|(string)3:#:#:#|(string)#:#:#|(string)#:#:#:#:#|(string)#:#:2:#"
                   "|(string)1176:#|#|(string){#:#:1,3:#:#}"},
    {"types", "float32|float16|uint8|int8|int64|bfloat16|{uint8,float16}|#"},
    {"layout", "nchw|nhwc|ncthw|patches|{nhwc,nchw}|{patches,nhwc}|x"},
    {"channel-order", "rgb|bgr|gray|yuv|gradient|{gray,bgr}|#"},
    {"format", "static|flexible"},
    {"num_tensors", SIZES},
    {"framerate", RATIOS},
    {"width", SIZES},
    {"batch-size", SIZES},
    {"clip-length", SIZES},
    {"patch-size", SIZES},
    {"patch-frames", SIZES},
    {NULL},
};

static unsigned next_byte(Bytes *bytes)
{
    if (!bytes->size)
        return 0;
    bytes->size--;
    return *bytes->data++;
}

static int next_number(Bytes *bytes)
{
    static const int edges[] = {1,    0,     3,     -1,    224,      1024,
                                1025, 16384, 16385, 54571, G_MAXINT, G_MININT};
    const unsigned byte = next_byte(bytes);
    return byte < G_N_ELEMENTS(edges) ? edges[byte] : (int)(byte - G_N_ELEMENTS(edges));
}

static void append_value(GString *text, const char *values, Bytes *bytes)
{
    g_auto(GStrv) choices = g_strsplit(values, "|", -1);
    for (const char *c = choices[next_byte(bytes) % g_strv_length(choices)]; *c; c++) {
        if (*c == '#')
            g_string_append_printf(text, "%d", next_number(bytes));
        else
            g_string_append_c(text, *c);
    }
}

/* NULL for what GStreamer does not take as caps, such as an empty range. */
static GstCaps *next_caps(Bytes *bytes, bool video, unsigned n_required)
{
    g_autoptr(GString) text = g_string_new(video ? "video/x-raw" : "other/tensors");
    append_value(text, FEATURES, bytes);
    const Field *fields = video ? video_fields : tensor_fields;
    for (unsigned i = 0; fields[i].name; i++) {
        if (i >= n_required && next_byte(bytes) % 4 != 1)
            continue;
        g_string_append_printf(text, ",%s=", fields[i].name);
        append_value(text, fields[i].values, bytes);
    }

    const GLogLevelFlags fatal = g_log_set_always_fatal(G_LOG_FATAL_MASK);
    GstCaps *caps = gst_caps_from_string(text->str);
    g_log_set_always_fatal(fatal);
    return caps;
}

static GstCaps *next_peer(Bytes *bytes, bool video)
{
    const unsigned n_structures = next_byte(bytes) % 4;
    GstCaps *peer = n_structures ? gst_caps_new_empty() : gst_caps_new_any();
    for (unsigned i = 0; i < n_structures; i++) {
        GstCaps *caps = next_caps(bytes, video, 0);
        if (caps)
            gst_caps_append(peer, caps);
    }
    return peer;
}

static void set_next_key(GppKeyValues *keys, GppKey key, Bytes *bytes)
{
    const GppKeyInfo *info = &gpp_keys[key];
    g_auto(GValue) value = G_VALUE_INIT;
    if (info->type == GPP_KEY_TYPE_TEXT) {
        GString *text = g_string_new(NULL);
        append_value(text, "#|#/#|#,#,#|#,#,#,#|mean|torchvision|clip|ultralytics|sam|caffe",
                     bytes);
        g_value_take_string(g_value_init(&value, G_TYPE_STRING), g_string_free(text, FALSE));
    } else if (info->type == GPP_KEY_TYPE_ENUM) {
        const GEnumClass *choices = g_type_class_peek(gpp_enum_type(info->enumeration));
        g_value_set_enum(g_value_init(&value, G_TYPE_FROM_CLASS(choices)),
                         choices->values[next_byte(bytes) % choices->n_values].value);
    } else if (info->type == GPP_KEY_TYPE_REAL) {
        g_value_set_double(g_value_init(&value, G_TYPE_DOUBLE), next_number(bytes) / 4.0);
    } else if (info->type == GPP_KEY_TYPE_BOOLEAN) {
        g_value_set_boolean(g_value_init(&value, G_TYPE_BOOLEAN), TRUE);
    } else {
        g_value_set_int(g_value_init(&value, G_TYPE_INT), next_number(bytes));
    }
    gpp_key_values_set(keys, key, &value);
}

/* `config` names a file, and has a fuzzer of its own. */
static const GppSettings *next_settings(Bytes *bytes, GppGroup groups, GError **error)
{
    GppKeyValues keys;
    gpp_key_values_init(&keys);
    for (unsigned n = next_byte(bytes) % 8; n; n--) {
        const GppKey key = 1 + next_byte(bytes) % (GPP_N_KEYS - 1);
        if (gpp_keys[key].group & groups && key != GPP_KEY_CONFIG)
            set_next_key(&keys, key, bytes);
    }
    const GppSettings *settings = gpp_settings_new(&keys, NULL, error);
    gpp_key_values_clear(&keys);
    return settings;
}

static void check_tensor(const GppOutput *output)
{
    GppTensorInfo info;
    g_assert_true(gpp_tensor_info_from_caps(&info, output->product.caps, NULL));
    g_assert_cmpuint(info.size, ==, output->product.size);
    g_assert_cmpint(info.shape.width, ==, output->model.width);
    g_assert_cmpint(info.shape.height, ==, output->model.height);
    g_assert_cmpint(info.shape.batch_size, ==, output->model.batch_size);
    g_assert_cmpint(info.shape.layout, ==, output->model.layout);
    g_assert_cmpint(info.shape.clip_length, ==, output->shape.clip_length);
    g_assert_cmpmem(&info.shape.patches, sizeof(GppPatches), &output->shape.patches,
                    sizeof(GppPatches));
    g_assert_cmpint(info.order, ==, output->model.values.order);
    g_assert_cmpint(info.type, ==, output->model.values.type);
}

/* A clip's shared frames are copied within its buffer. */
static void check_overlap(const GppOutput *output)
{
    for (guint i = 0; output->overlap && i < output->overlap->len; i++) {
        const GppCopy copy = g_array_index(output->overlap, GppCopy, i);
        g_assert_cmpuint(copy.to, <, copy.from);
        g_assert_cmpuint(copy.from + (copy.count - 1) * copy.stride + copy.bytes, <=,
                         output->product.size);
    }
}

static void check_obeyed(const GppSettings *settings, GppKey key, int value)
{
    if (gpp_settings_given(settings, key))
        g_assert_cmpint(gpp_settings_number(settings, key), ==, value);
}

static void check_output(const GppOutput *output, const GppSettings *settings, const GstCaps *peer)
{
    const GppModelInput *model = &output->model;
    g_assert_true(gst_caps_is_fixed(output->product.caps));
    g_assert_true(gst_caps_can_intersect(output->product.caps, peer));
    g_assert_cmpuint(output->product.size, <=, GPP_MAX_BUFFER_BYTES);
    if (model->scaling.fit != GPP_FIT_LETTERBOX || !gpp_size_follows_pictures(settings)) {
        check_obeyed(settings, GPP_KEY_WIDTH, model->width);
        check_obeyed(settings, GPP_KEY_HEIGHT, model->height);
    }
    check_obeyed(settings, GPP_KEY_BATCH_SIZE, model->batch_size);
    if (!gpp_settings_given(settings, GPP_KEY_CLIP_LENGTH))
        check_obeyed(settings, GPP_KEY_LAYOUT, model->layout);
    check_obeyed(settings, GPP_KEY_DTYPE, model->values.type);
    check_obeyed(settings, GPP_KEY_CHANNEL_ORDER, model->values.order);
    if (!output->product.is_video) {
        check_tensor(output);
        check_overlap(output);
        return;
    }
    g_assert_cmpint(output->product.info.width, ==, model->width);
    g_assert_cmpint(output->product.info.height, ==, model->height);
}

/* As gpupreproc, gpunormalize, gpubatch and gpuresize ask. */
static const struct {
    GppGroup lacks;
    GppDemand demand;
} elements[] = {
    {0, {false, GPP_SIZING_FREE}},
    {GPP_GROUP_GEOMETRY | GPP_GROUP_RECIPE | GPP_GROUP_BATCH, {false, GPP_SIZING_SOURCE}},
    {0, {false, GPP_SIZING_NO_SOURCE}},
    {GPP_GROUP_VALUES | GPP_GROUP_TIME | GPP_GROUP_BATCH, {true, GPP_SIZING_FREE}},
};

static gboolean negotiate(Bytes *bytes, const GstCaps *input, GError **error)
{
    const unsigned element = next_byte(bytes) % G_N_ELEMENTS(elements);
    GppVideo video;
    g_autoptr(GppSettingsRef) settings = next_settings(bytes, ~elements[element].lacks, error);
    if (!settings || !gpp_video_from_caps(&video, input, error))
        return FALSE;

    const GstVideoInfo *info = &video.info;
    GppDemand demand = elements[element].demand;
    const double aspect = gpp_source_pixel_aspect(&(GppSource){.video = video});
    demand.source =
        (GppExtent){info->width * (demand.sizing == GPP_SIZING_FREE ? aspect : 1), info->height};
    demand.n_slots = 1 + next_byte(bytes);
    demand.fps_n = info->fps_n;
    demand.fps_d = info->fps_d;
    demand.input = &video;

    GppOutput output;
    g_autoptr(GstCaps) peer = next_peer(bytes, demand.video);
    if (!gpp_negotiate(settings, &demand, peer, &output, error))
        return FALSE;
    check_output(&output, settings, peer);
    gpp_output_clear(&output);
    return TRUE;
}

static void check_dimensions(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    for (GppLayout layout = 0; layout < GPP_N_LAYOUTS; layout++) {
        GppShape shape, again;
        if (!gpp_dimensions_read(text, layout, true, &shape, NULL))
            continue;
        g_autofree char *written = gpp_dimensions_write(shape);
        g_assert_true(gpp_dimensions_read(written, layout, true, &again, NULL));
        g_assert_true(gpp_dimensions_match(text, shape));
        g_assert_cmpmem(&shape, sizeof shape, &again, sizeof again);
    }
}

static void log_if_fatal(const char *domain, GLogLevelFlags level, const char *text,
                         gpointer unused)
{
    if (level & G_LOG_FLAG_FATAL)
        g_log_default_handler(domain, level, text, NULL);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init(NULL, NULL);
    gpp_log_init();
    for (int key = 1; key < GPP_N_KEYS; key++)
        if (gpp_keys[key].type == GPP_KEY_TYPE_ENUM)
            g_type_class_ref(gpp_enum_type(gpp_keys[key].enumeration));
    g_log_set_default_handler(log_if_fatal, NULL);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_dimensions(data, size);

    Bytes bytes = {data, size};
    g_autoptr(GstCaps) input = next_caps(&bytes, true, 3);
    g_autoptr(GError) error = NULL;
    if (input && gst_caps_is_fixed(input))
        g_assert_true(negotiate(&bytes, input, &error)
                          ? !error
                          : error && g_utf8_validate(error->message, -1, NULL));
    return 0;
}
