/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any outputs give results inside the frame or a readable error, and any text gives usable labels.
 */
#include <math.h>
#include <string.h>

#include "gst/decode/decoder.h"
#include "gst/decode/labels.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    SIDE = 32, /* which has 21 cells in all */
    MAX_OUTPUTS = 3,
    HEADER = 32,
};

static void check_error(bool succeeded, GError **error)
{
    g_assert_true(succeeded ? !*error : *(*error)->message);
    g_clear_error(error);
}

static void parse_text(const char *bytes, size_t size)
{
    GPtrArray *(*const parsers[])(const char *, GError **) = {
        gpp_labels_from_lines, gpp_labels_from_python, gpp_labels_from_config};
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)size);
    GError *error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(parsers); i++) {
        g_autoptr(GPtrArray) names = parsers[i](text, &error);
        check_error(names, &error);
        for (guint k = 0; names && k < names->len; k++)
            g_assert_true(*(char *)names->pdata[k] && g_utf8_validate(names->pdata[k], -1, NULL));
    }
    g_autoptr(GArray) arrays = gpp_arrays_parse(text, "float32", &error);
    check_error(arrays, &error);
}

static GHashTable *choose_metadata(const uint8_t *choices)
{
    static const char *const values[][5] = {
        {"task", "detect", "pose", "obb", "classify"},
        {"kpt_shape", "[1, 3]", "[2, 2]", "[0, 3]", "[17, 3]"},
        {"end2end", "True", "False", "", ""},
        {"head", "RTDETRDecoder", "Detect", "", ""},
    };
    GHashTable *metadata = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (choices[i] % 8 < 4)
            g_hash_table_insert(metadata, (char *)values[i][0],
                                (char *)values[i][1 + choices[i] % 8]);
    return metadata;
}

/* Each array has exactly its own bytes, so that the sanitizer sees a read past them. */
static GppArray choose_array(const uint8_t *choices, const uint8_t *bytes, size_t n_bytes)
{
    static const char *const names[] = {"", "logits", "pred_boxes", "labels", "boxes", "scores"};
    GppArray array = {names[choices[0] % G_N_ELEMENTS(names)],
                      choices[1] % 24 <= GPP_SCALAR_UINT64 ? choices[1] % 24 : GPP_SCALAR_FLOAT32,
                      choices[2] % 4,
                      {choices[3] % 64, choices[4] % 24, choices[5] % 8}};
    uint8_t *data = g_malloc(gpp_array_bytes(&array));
    for (size_t i = 0; i < gpp_array_bytes(&array); i++)
        data[i] = bytes[i % n_bytes];
    array.data = data;
    return array;
}

static void check_results(const GppResults *results)
{
    g_assert_true(results->list->len <= 10);
    for (guint i = 0; i < results->list->len; i++) {
        const GppResult *result = gpp_results_at(results, i);
        const GppBox box = result->box;
        g_assert_true(isfinite(result->score) && result->label_id >= 0);
        g_assert_true(box.x >= 0 && box.y >= 0 && box.width > 0 && box.height > 0);
        g_assert_true(box.x + box.width < 100.001 && box.y + box.height < 50.001);
        for (guint k = 0; k < result->n_points; k++)
            g_assert_true(isfinite(gpp_result_points(results, result)[k].at.x));
    }
}

static void decode(const uint8_t *choices, const GppArray *arrays, int n_arrays)
{
    static const GppDecoderChoice decoders[] = {GPP_DECODER_AUTO,      GPP_DECODER_YOLO,
                                                GPP_DECODER_DETR,      GPP_DECODER_CLASSIFY,
                                                GPP_DECODER_YOLO_POSE, GPP_DECODER_YOLO_OBB};
    g_autoptr(GHashTable) metadata = choose_metadata(choices);
    const GppModelFacts facts = {arrays,   n_arrays,       SIDE,           SIDE,
                                 metadata, choices[4] & 1, choices[5] % 8, "labels"};
    GError *error = NULL;
    GppDecoder decoder;
    g_auto(GppResults) results;
    gpp_results_init(&results);
    bool good =
        gpp_decoder_init(&decoder, decoders[choices[6] % G_N_ELEMENTS(decoders)], &facts, &error);
    for (guint tile = 0; good && tile < 2; tile++) {
        GppMapping mapping = {{40 * (int)tile, 0, 60, 50}, {0, 4, SIDE, 24}, choices[7] % 8};
        /* Its horizon is just below the picture, and it reaches past the frame. */
        static const GppQuad steep = {{{48, 5}, {52, 5}, {120, 60}, {-20, 60}}};
        if (choices[10] % 4 == tile) {
            mapping.kind = GPP_MAPPING_QUAD;
            mapping.quad = gpp_homography_to_quad(mapping.scaled, &steep);
        }
        const guint first = results.list->len;
        good = gpp_decode(
            &(GppDecoding){
                &decoder, arrays, {0, 4, SIDE, 24}, (float)(choices[8] % 5) / 4, &results},
            &error);
        gpp_results_to_frame(&results, first,
                             &(GppResultSlot){tile, &mapping, SIDE, SIDE, 100, 50, true});
    }
    check_error(good, &error);
    gpp_results_suppress(&results, choices[9] % 5 / 4.0, 10);
    check_results(&results);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size <= HEADER || data[0] % 4 == 0) {
        parse_text((const char *)data + !!size, size - !!size);
        return 0;
    }
    GppArray arrays[MAX_OUTPUTS];
    const int n_arrays = data[0] % 4;
    for (int i = 0; i < n_arrays; i++)
        arrays[i] = choose_array(data + 12 + 6 * i, data + HEADER, size - HEADER);
    decode(data + 1, arrays, n_arrays);
    for (int i = 0; i < n_arrays; i++)
        g_free((void *)arrays[i].data);
    return 0;
}
