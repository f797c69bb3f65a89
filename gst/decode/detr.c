/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The DETR family, which needs no suppression within a slot. Its exports have one of these forms:
 *
 *   logits [queries, classes], boxes [queries, 4]   transformers: a centre and size, as fractions
 *   labels, boxes, scores                           RT-DETR's own: corners, in pixels
 *   [queries, 4 + classes] or [queries, 6]          Ultralytics' RT-DETR: as fractions */
#include <math.h>
#include <string.h>

#include "gst/decode/family.h"

/* Below this, it says nothing that most queries agree on a class. */
#define MANY_QUERIES 16

static void add_query(const GppDecoding *decoding, size_t query, int label_id, float score)
{
    const GppDecoder *decoder = decoding->decoder;
    float scratch[4];
    const float *box = gpp_array_read(&decoding->outputs[decoder->boxes], 4 * query, 4, scratch);
    gpp_add_result(decoding, (GppResult){.label_id = label_id, .score = score, .is_final = true},
                   box, !decoder->has_fractions, NULL);
}

/* The last class stands for no object. */
static gboolean decode_softmax(const GppDecoding *decoding, GError **error)
{
    const GppDecoder *decoder = decoding->decoder;
    const int count = decoder->n_classes + 1;
    g_autofree float *scratch = g_new(float, count);
    for (size_t query = 0; query < decoder->n_candidates; query++) {
        const float *logits =
            gpp_array_read(&decoding->outputs[decoder->scores], query * count, count, scratch);
        const int best = gpp_best_class(logits, decoder->n_classes);
        if (best >= 0)
            add_query(decoding, query, best, gpp_softmax_at(logits, count, best));
    }
    return TRUE;
}

/* A query can give several classes. */
static gboolean decode_sigmoid(const GppDecoding *decoding, GError **error)
{
    const GppDecoder *decoder = decoding->decoder;
    const int count = decoder->n_classes;
    const size_t row_size = (size_t)count + decoder->n_extras;
    const float least = logf(decoding->threshold / (1 - decoding->threshold));
    g_autofree float *scratch = g_new(float, count);
    size_t n_sure_of_last = 0;
    for (size_t query = 0; query < decoder->n_candidates; query++) {
        const float *logits =
            gpp_array_read(&decoding->outputs[decoder->scores], query * row_size, count, scratch);
        n_sure_of_last += logits[count - 1] > 0;
        for (int i = 0; i < count; i++)
            if (logits[i] >= least)
                add_query(decoding, query, i, 1 / (1 + expf(-logits[i])));
    }
    if (!decoder->n_labels && count > 1 && decoder->n_candidates >= MANY_QUERIES &&
        4 * n_sure_of_last > 3 * decoder->n_candidates)
        return gpp_fail(
            error, GPP_ERROR_SETTINGS,
            "The last of the model's %d classes seems to mean \"no object\", which only "
            "the number of labels can tell; set labels to a file with the other %d names",
            count, count - 1);
    return TRUE;
}

static gboolean decode_lists(const GppDecoding *decoding, GError **error)
{
    const GppDecoder *decoder = decoding->decoder;
    for (size_t query = 0; query < decoder->n_candidates; query++) {
        const float score = gpp_array_at(&decoding->outputs[decoder->scores], query);
        int label_id;
        if (!(score > decoding->threshold))
            continue;
        if (!gpp_read_class(decoder, gpp_array_at(&decoding->outputs[decoder->classes], query),
                            &label_id, error))
            return FALSE;
        add_query(decoding, query, label_id, score);
    }
    return TRUE;
}

static gboolean decode_rows(const GppDecoding *decoding, GError **error)
{
    const GppDecoder *decoder = decoding->decoder;
    const size_t row_size = 4 + (size_t)decoder->n_classes;
    g_autofree float *scratch = g_new(float, row_size);
    for (size_t query = 0; query < decoder->n_candidates; query++) {
        const float *row = gpp_array_read(decoding->outputs, query * row_size, row_size, scratch);
        const int best = gpp_best_class(row + 4, decoder->n_classes);
        gpp_add_result(decoding,
                       (GppResult){.label_id = best, .score = row[4 + best], .is_final = true}, row,
                       false, NULL);
    }
    return TRUE;
}

static gboolean decode_final_rows(const GppDecoding *decoding, GError **error)
{
    return gpp_decode_final_rows(decoding, false, error);
}

static bool has_head_of_detr(const GppModelFacts *facts)
{
    return g_str_equal(gpp_facts_metadata(facts, "head"), "RTDETRDecoder");
}

/* Older exports do not name their head. They have a row for each query, where a YOLO has a column
 * for each box. */
bool gpp_is_ultralytics_detr(const GppModelFacts *facts)
{
    size_t rows, columns;
    if (*gpp_facts_metadata(facts, "head") ||
        !g_str_equal(gpp_facts_metadata(facts, "task"), "detect"))
        return has_head_of_detr(facts);
    return g_regex_match_simple("rt-?detr", gpp_facts_metadata(facts, "description"),
                                G_REGEX_CASELESS, 0) ||
           (gpp_array_as_table(facts->outputs, &rows, &columns) && rows > columns &&
            rows >= MANY_QUERIES && columns != 6 && columns == 4 + (size_t)facts->n_labels);
}

static GppMatch match_one_table(GppDecoder *decoder, const GppModelFacts *facts)
{
    size_t columns;
    if (!gpp_array_as_table(facts->outputs, &decoder->n_candidates, &columns) || columns < 5 ||
        columns > G_MAXINT || (decoder->n_candidates == 1 && !gpp_is_ultralytics_detr(facts)))
        return GPP_MATCH_NONE;
    const bool is_final = columns == 6 && (has_head_of_detr(facts) || facts->n_labels != 2);
    /* Any wide table would fit, such as a YOLO's. */
    if (!is_final && columns > decoder->n_candidates && columns != 4 + (size_t)facts->n_labels)
        return GPP_MATCH_NONE;
    decoder->name = "Ultralytics RT-DETR";
    decoder->decode = is_final ? decode_final_rows : decode_rows;
    decoder->n_classes = is_final ? 0 : (int)columns - 4;
    decoder->has_fractions = true;
    return gpp_is_ultralytics_detr(facts) ? GPP_MATCH_CERTAIN : GPP_MATCH_POSSIBLE;
}

static int find_named(const GppModelFacts *facts, const char *pattern)
{
    for (int i = 0; i < facts->n_outputs; i++)
        if (g_regex_match_simple(pattern, facts->outputs[i].name, G_REGEX_CASELESS, 0))
            return i;
    return -1;
}

static bool holds_boxes(const GppArray *output, size_t *n_boxes)
{
    size_t columns;
    return gpp_scalar_is_float(output->type) && gpp_array_as_table(output, n_boxes, &columns) &&
           columns == 4;
}

/* With no name to go by, the last that fits: exports have the logits first. */
static bool find_boxes(GppDecoder *decoder, const GppModelFacts *facts, bool *is_certain)
{
    decoder->boxes = find_named(facts, "^(pred_)?b?boxes$|^dets$");
    int n_found = 0;
    if (decoder->boxes < 0) {
        for (int i = 0; i < facts->n_outputs; i++) {
            if (holds_boxes(&facts->outputs[i], &decoder->n_candidates)) {
                decoder->boxes = i;
                n_found++;
            }
        }
    }
    *is_certain = n_found <= 1;
    return decoder->boxes >= 0 &&
           holds_boxes(&facts->outputs[decoder->boxes], &decoder->n_candidates);
}

static bool match_lists(GppDecoder *decoder, const GppModelFacts *facts)
{
    decoder->classes = find_named(facts, "^labels$");
    decoder->scores = find_named(facts, "^scores$");
    for (int i = 0; i < facts->n_outputs; i++) {
        int *role =
            gpp_scalar_is_float(facts->outputs[i].type) ? &decoder->scores : &decoder->classes;
        if (*role < 0 && i != decoder->boxes && facts->n_outputs == 3)
            *role = i;
    }
    decoder->name = "RT-DETR";
    decoder->decode = decode_lists;
    return decoder->classes >= 0 && decoder->scores >= 0 && decoder->classes != decoder->scores &&
           gpp_array_count(&facts->outputs[decoder->classes]) == decoder->n_candidates &&
           gpp_array_count(&facts->outputs[decoder->scores]) == decoder->n_candidates;
}

static bool match_logits(GppDecoder *decoder, const GppModelFacts *facts)
{
    decoder->scores = find_named(facts, "^(pred_)?logits$");
    if (decoder->scores < 0)
        decoder->scores = decoder->boxes == 0;
    size_t rows, columns;
    if (!gpp_array_as_table(&facts->outputs[decoder->scores], &rows, &columns) ||
        rows != decoder->n_candidates || !columns || columns > G_MAXINT)
        return false;
    decoder->n_extras = facts->n_labels && columns == (size_t)facts->n_labels + 1;
    /* RF-DETR, which calls its boxes "dets", has a class for no object too, but takes a sigmoid. */
    const bool softmax = decoder->n_extras && find_named(facts, "^dets$") < 0;
    decoder->name = softmax ? "DETR with a softmax" : "DETR with a sigmoid";
    decoder->decode = softmax ? decode_softmax : decode_sigmoid;
    decoder->classes = decoder->scores;
    decoder->n_classes = (int)columns - decoder->n_extras;
    decoder->has_fractions = true;
    decoder->on_picture = facts->has_pixel_mask;
    return true;
}

GppMatch gpp_match_detr(GppDecoder *decoder, const GppModelFacts *facts)
{
    bool is_certain;
    if (facts->n_outputs == 1)
        return match_one_table(decoder, facts);
    if (!find_boxes(decoder, facts, &is_certain))
        return GPP_MATCH_NONE;
    /* Other detectors have these shapes too, with other meanings, so the names must agree. */
    if (match_lists(decoder, facts))
        return find_named(facts, "^labels$") == 0 && facts->n_outputs == 3 ? GPP_MATCH_CERTAIN
                                                                           : GPP_MATCH_POSSIBLE;
    if (!match_logits(decoder, facts))
        return GPP_MATCH_NONE;
    return is_certain && find_named(facts, "logits$|^dets$") >= 0 ? GPP_MATCH_CERTAIN
                                                                  : GPP_MATCH_POSSIBLE;
}
