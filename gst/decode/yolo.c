/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The YOLO family. A slot's output is one of three tables:
 *
 *   [4 + classes + extras, boxes]   Ultralytics, from YOLOv8 on: centre, size, scores
 *   [boxes, 5 + classes + extras]   YOLOv5 and YOLOX: centre, size, objectness, scores
 *   [boxes, 6 + extras]             with suppression in the model, or with no need of it
 *
 * The extras are landmarks, an angle, or the weights of masks, which are not decoded. */
#include <math.h>
#include <string.h>

#include "gst/decode/family.h"

enum {
    CHUNK = 2048,        /* boxes whose best scores stay in the first-level cache */
    YOLOV5_ANCHORS = 3,  /* for each cell */
    COCO_ROWS = 84,      /* a box and 80 classes */
    COCO_POSE_ROWS = 56, /* a box, one class and 17 landmarks */
    MAX_POINTS = 4096,
};
/* Logarithms of sizes stay below this. */
#define MAX_LOG_SIZE 12

static size_t cells_across(int32_t size, int stride)
{
    return (size + stride - 1) / stride;
}

/* The finest stride of the grids that have this many cells in all, or 0. */
static int finest_stride(const GppDecoder *decoder, size_t n_cells)
{
    for (int finest = 8; finest >= 4; finest /= 2) {
        size_t count = 0;
        for (int stride = finest; stride <= 64; stride *= 2) {
            count += cells_across(decoder->width, stride) * cells_across(decoder->height, stride);
            if (stride >= 32 && count == n_cells)
                return finest;
        }
    }
    return 0;
}

/* Exports for TensorFlow Lite divide coordinates by the input's size. */
static bool columns_have_fractions(const GppDecoder *decoder, const GppArray *table)
{
    for (size_t i = 0; i < 4 * decoder->n_candidates; i++)
        if (gpp_array_at(table, i) > GPP_MAX_FRACTION)
            return false;
    return true;
}

static void add_column(const GppDecoding *decoding, size_t index, float *column)
{
    const GppDecoder *decoder = decoding->decoder;
    const GppArray *table = &decoding->outputs[decoder->scores];
    gpp_array_gather(table, index, decoder->n_candidates,
                     4 + (size_t)decoder->n_classes + decoder->n_extras, column);
    const int best = gpp_best_class(column + 4, decoder->n_classes);
    gpp_add_result(decoding, (GppResult){.label_id = best, .score = column[4 + best]}, column,
                   false, column + 4 + decoder->n_classes);
}

static void keep_greater(float *restrict best, const float *restrict scores, size_t count)
{
    for (size_t i = 0; i < count; i++)
        best[i] = scores[i] > best[i] ? scores[i] : best[i];
}

/* Nearly all boxes score too low, so a vectorized pass along the rows finds the others first. */
static gboolean decode_columns(const GppDecoding *given, GError **error)
{
    GppDecoder decoder = *given->decoder;
    GppDecoding decoding = *given;
    const GppArray *table = &decoding.outputs[decoder.scores];
    decoder.has_fractions = columns_have_fractions(&decoder, table);
    decoding.decoder = &decoder;

    g_autofree float *column = g_new(float, 4 + (size_t)decoder.n_classes + decoder.n_extras);
    for (size_t first = 0; first < decoder.n_candidates; first += CHUNK) {
        const size_t count = MIN(CHUNK, decoder.n_candidates - first);
        float best[CHUNK] = {0}, scratch[CHUNK];
        for (int row = 4; row < 4 + decoder.n_classes; row++)
            keep_greater(best,
                         gpp_array_read(table, row * decoder.n_candidates + first, count, scratch),
                         count);
        for (size_t i = 0; i < count; i++)
            if (best[i] > decoding.threshold)
                add_column(&decoding, first + i, column);
    }
    return TRUE;
}

/* YOLOX leaves this step out of its exports by default: a centre is an offset in cells from the
 * box's own cell, and a size is the logarithm of one in cells. */
static void place_on_grid(const GppDecoder *decoder, size_t index, float box[4])
{
    for (int stride = finest_stride(decoder, decoder->n_candidates);; stride *= 2) {
        const size_t columns = cells_across(decoder->width, stride);
        const size_t n_cells = columns * cells_across(decoder->height, stride);
        if (index >= n_cells) {
            index -= n_cells;
            continue;
        }
        const size_t cell[] = {index % columns, index / columns};
        for (int axis = 0; axis < 2; axis++) {
            box[axis] = (box[axis] + (float)cell[axis]) * (float)stride;
            box[2 + axis] = expf(box[2 + axis]) * (float)stride;
        }
        return;
    }
}

static float greatest_size(const GppDecoder *decoder, const GppArray *table, size_t row_size)
{
    float greatest = 0;
    for (size_t i = 0; i < decoder->n_candidates && greatest <= MAX_LOG_SIZE; i++) {
        float scratch[2];
        const float *size = gpp_array_read(table, i * row_size + 2, 2, scratch);
        if (isfinite(size[0] + size[1]))
            greatest = MAX(greatest, MAX(size[0], size[1]));
    }
    return greatest;
}

/* DeepStream-Yolo's exports have the shape of a YOLOX with one class. Their rows are two corners,
 * a score and a class. */
static bool rows_have_corners(const GppDecoder *decoder, const GppArray *table)
{
    for (size_t i = 0; i < decoder->n_candidates; i++) {
        float scratch[6];
        const float *row = gpp_array_read(table, i * 6, 6, scratch);
        if (!(row[2] > row[0] && row[3] > row[1] && row[5] == floorf(row[5])))
            return false;
    }
    return true;
}

static gboolean decode_rows(const GppDecoding *given, GError **error)
{
    GppDecoder decoder = *given->decoder;
    GppDecoding decoding = *given;
    const GppArray *table = &decoding.outputs[decoder.scores];
    const size_t row_size = 5 + (size_t)decoder.n_classes + decoder.n_extras;
    if (row_size == 6 && rows_have_corners(&decoder, table))
        return gpp_refuse_outputs(&decoder, "its rows are corners, a score and a class", error);
    const float size = greatest_size(&decoder, table, row_size);
    const bool on_grid = finest_stride(&decoder, decoder.n_candidates) && size <= MAX_LOG_SIZE;
    decoder.has_fractions = !on_grid && size <= GPP_MAX_FRACTION;
    decoding.decoder = &decoder;

    g_autofree float *scratch = g_new(float, row_size);
    for (size_t i = 0; i < decoder.n_candidates; i++) {
        if (!(gpp_array_at(table, i * row_size + 4) > decoding.threshold))
            continue;
        const float *row = gpp_array_read(table, i * row_size, row_size, scratch);
        const int best = gpp_best_class(row + 5, decoder.n_classes);
        float box[] = {row[0], row[1], row[2], row[3]};
        if (on_grid)
            place_on_grid(&decoder, i, box);
        gpp_add_result(&decoding, (GppResult){.label_id = best, .score = row[4] * row[5 + best]},
                       box, false, row + 5 + decoder.n_classes);
    }
    return TRUE;
}

static gboolean decode_final_rows(const GppDecoding *given, GError **error)
{
    GppDecoder decoder = *given->decoder;
    GppDecoding decoding = *given;
    const GppArray *table = &decoding.outputs[decoder.scores];
    const size_t row_size = 6 + (size_t)decoder.n_extras;
    decoder.has_fractions = true;
    for (size_t i = 0; decoder.has_fractions && i < 4 * decoder.n_candidates; i++)
        decoder.has_fractions = !(gpp_array_at(table, i / 4 * row_size + i % 4) > GPP_MAX_FRACTION);
    decoding.decoder = &decoder;
    return gpp_decode_final_rows(&decoding, decoder.kind != GPP_RESULT_QUAD, error);
}

/* The metadata has a Python list, such as [17, 3]. */
static bool read_keypoint_shape(GppDecoder *decoder, const char *text)
{
    char *end;
    const guint64 n_points = g_ascii_strtoull(text + strspn(text, "[( "), &end, 10);
    const guint64 size = g_ascii_strtoull(end + strspn(end, ", "), NULL, 10);
    if (!n_points || n_points > MAX_POINTS || (size != 2 && size != 3))
        return false;
    decoder->point_size = (int)size;
    decoder->n_extras = (int)(n_points * size);
    return true;
}

/* A segmentation model's second output is its masks, [weights, height, width]. */
static int count_mask_weights(const GppModelFacts *facts)
{
    const GppArray *masks = &facts->outputs[facts->n_outputs - 1];
    if (facts->n_outputs != 2 || masks->rank < 3)
        return 0;
    const size_t *shape = masks->shape + masks->rank - 3;
    return shape[0] > 1 && shape[0] <= MAX_POINTS ? (int)shape[0] : 0;
}

/* `n_numbers` is the size of a candidate. Returns false if that cannot hold the task's extras. */
static bool find_extras(GppDecoder *decoder, GppDecoderChoice choice, const GppModelFacts *facts,
                        size_t n_numbers, bool is_final)
{
    const char *task = gpp_facts_metadata(facts, "task");
    if (choice == GPP_DECODER_YOLO_OBB || g_str_equal(task, "obb")) {
        decoder->kind = GPP_RESULT_QUAD;
        decoder->n_extras = 1;
    } else if (choice == GPP_DECODER_YOLO_POSE || g_str_equal(task, "pose") ||
               (!*task && !is_final && n_numbers == COCO_POSE_ROWS && facts->n_labels == 1)) {
        decoder->kind = GPP_RESULT_POSE;
        if (read_keypoint_shape(decoder, gpp_facts_metadata(facts, "kpt_shape")))
            return true;
        decoder->n_extras = (int)n_numbers - (is_final ? 6 : 4 + MAX(facts->n_labels, 1));
        decoder->point_size = decoder->n_extras % 3 ? 2 : 3;
        return decoder->n_extras > 0 && decoder->n_extras % decoder->point_size == 0;
    } else {
        decoder->n_extras = count_mask_weights(facts);
    }
    return true;
}

typedef enum Table {
    TABLE_COLUMNS,
    TABLE_ROWS,
    TABLE_FINAL,
    N_TABLES,
} Table;

static bool says_final(const GppModelFacts *facts)
{
    return g_str_equal(gpp_facts_metadata(facts, "end2end"), "True") ||
           strstr(gpp_facts_metadata(facts, "args"), "'nms': True");
}

/* Reads the output as one kind of table. Returns how much speaks for that, or 0 if it cannot be. */
enum {
    FITS = 1,
    LIKELY,
    FITS_LABELS,
    FITS_GRID,
    STATED,
};
static int weigh_table(GppDecoder *decoder, Table table, GppDecoderChoice choice,
                       const GppModelFacts *facts, size_t rows, size_t columns)
{
    const size_t n_numbers = table == TABLE_COLUMNS ? rows : columns;
    const size_t n_boxes = decoder->n_candidates = table == TABLE_COLUMNS ? columns : rows;
    if (n_numbers > G_MAXINT ||
        !find_extras(decoder, choice, facts, n_numbers, table == TABLE_FINAL))
        return 0;
    const int n_left = (int)n_numbers - decoder->n_extras;
    const bool is_ultralytics = *gpp_facts_metadata(facts, "task");
    if (table == TABLE_FINAL) {
        decoder->name = "YOLO without suppression";
        decoder->decode = decode_final_rows;
        return n_left != 6 ? 0 : says_final(facts) ? STATED : LIKELY;
    }

    decoder->n_classes = n_left - (table == TABLE_COLUMNS ? 4 : 5);
    const bool fits_labels = decoder->n_classes == facts->n_labels;
    bool fits_grid = finest_stride(decoder, n_boxes);
    if (decoder->n_classes < 1)
        return 0;
    if (table == TABLE_COLUMNS) {
        decoder->name = "Ultralytics YOLO";
        decoder->decode = decode_columns;
        /* A final table may have a row for each result, and so any number of them. */
        if (!is_ultralytics && n_boxes == 6 + (size_t)decoder->n_extras)
            return 0;
    } else {
        decoder->name = "YOLOv5 or YOLOX";
        decoder->decode = decode_rows;
        /* This is Ultralytics' table with its axes swapped, far more often than 79 classes. */
        if (fits_grid && n_numbers == COCO_ROWS && !facts->n_labels)
            return 0;
        fits_grid |=
            n_boxes % YOLOV5_ANCHORS == 0 && finest_stride(decoder, n_boxes / YOLOV5_ANCHORS);
        /* With one class, only the number of rows tells this table from the final one. */
        if (is_ultralytics || decoder->kind != GPP_RESULT_BOX || (n_left == 6 && !fits_grid))
            return 0;
    }
    if (fits_grid && (fits_labels || n_boxes > n_numbers))
        return FITS_GRID;
    if (fits_labels)
        return FITS_LABELS;
    return n_boxes > n_numbers || is_ultralytics ? FITS : 0;
}

GppMatch gpp_match_yolo(GppDecoder *decoder, GppDecoderChoice choice, const GppModelFacts *facts)
{
    size_t rows, columns;
    if (!gpp_array_as_table(&facts->outputs[0], &rows, &columns))
        return GPP_MATCH_NONE;
    const GppDecoder blank = *decoder;
    int best = 0;
    for (Table table = 0; table < N_TABLES; table++) {
        GppDecoder candidate = blank;
        const int weight = weigh_table(&candidate, table, choice, facts, rows, columns);
        if (weight > best) {
            *decoder = candidate;
            best = weight;
        }
    }
    if (!best)
        return GPP_MATCH_NONE;

    const char *task = gpp_facts_metadata(facts, "task");
    if (*task)
        return gpp_is_ultralytics_detr(facts) || g_str_equal(task, "classify") ? GPP_MATCH_POSSIBLE
                                                                               : GPP_MATCH_CERTAIN;
    /* The usual pose model has the shape of a detector with 52 classes. */
    const bool may_be_pose = rows == COCO_POSE_ROWS && !facts->n_labels;
    const bool is_alone = facts->n_outputs == 1 && rows > 1;
    return (best >= FITS_GRID || (best == FITS_LABELS && is_alone)) && !may_be_pose
               ? GPP_MATCH_CERTAIN
               : GPP_MATCH_POSSIBLE;
}
