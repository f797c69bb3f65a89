/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The choice of a decoder, what the families share, and the one for classifiers. */
#include <math.h>
#include <string.h>

#include "gst/decode/family.h"

/* Wide enough for probabilities that were rounded to bfloat16. */
#define SUM_TOLERANCE 0.01
/* A quantised model's sigmoid can overshoot by a step. */
#define MAX_SCORE 1.1

const char *gpp_facts_metadata(const GppModelFacts *facts, const char *key)
{
    const char *value = facts->metadata ? g_hash_table_lookup(facts->metadata, key) : NULL;
    return value ? value : "";
}

int gpp_best_class(const float *scores, int n_scores)
{
    int best = 0;
    float greatest = -INFINITY;
    for (int i = 0; i < n_scores; i++) {
        if (scores[i] <= greatest)
            continue;
        if (isnan(scores[i]))
            return -1;
        greatest = scores[best = i];
    }
    return best;
}

float gpp_softmax_at(const float *scores, int n_scores, int index)
{
    double sum = 0;
    for (int i = 0; i < n_scores; i++)
        sum += expf(scores[i] - scores[index]);
    return (float)(1 / sum);
}

gboolean gpp_refuse_outputs(const GppDecoder *decoder, const char *evidence, GError **error)
{
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "The model's outputs are not those of %s: %s. Set another decoder, or "
                    "decoder=raw to read them yourself",
                    decoder->name, evidence);
}

gboolean gpp_read_class(const GppDecoder *decoder, float number, int *label_id, GError **error)
{
    *label_id = number >= 0 && number < 1 << 24 ? (int)number : -1;
    if (*label_id >= 0 && (float)*label_id != number)
        return gpp_refuse_outputs(decoder, "a class is no whole number", error);
    if (decoder->n_labels && *label_id >= decoder->n_labels)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "The model found class %d, but the labels have only %d names; set labels "
                        "to a file with a line for each class",
                        *label_id, decoder->n_labels);
    return TRUE;
}

/* The angle is in radians, clockwise on screen. */
static void add_corners(GArray *points, GppBox box, double angle)
{
    const GppPoint center = {box.x + box.width / 2, box.y + box.height / 2};
    const GppQuad quad = gpp_quad_of_rotated_box(center, (GppExtent){box.width, box.height}, angle);
    for (int i = 0; i < 4; i++)
        g_array_append_vals(points, &(GppLandmark){quad.corner[i], 1}, 1);
}

/* What a coordinate of 0 and a step of 1 stand for. */
static GppBox unit_box(const GppDecoding *decoding)
{
    const GppDecoder *decoder = decoding->decoder;
    if (!decoder->has_fractions)
        return (GppBox){0, 0, 1, 1};
    return decoder->on_picture ? decoding->picture
                               : (GppBox){0, 0, decoder->width, decoder->height};
}

void gpp_add_result(const GppDecoding *decoding, GppResult result, const float box[4], bool corners,
                    const float *extras)
{
    const GppDecoder *decoder = decoding->decoder;
    GppResults *results = decoding->results;
    const GppBox unit = unit_box(decoding);
    const double width = corners ? (double)box[2] - box[0] : box[2];
    const double height = corners ? (double)box[3] - box[1] : box[3];
    if (result.label_id < 0 || !(result.score > decoding->threshold && width > 0 && height > 0))
        return;
    result.box = (GppBox){unit.x + (box[0] - (corners ? 0 : width / 2)) * unit.width,
                          unit.y + (box[1] - (corners ? 0 : height / 2)) * unit.height,
                          width * unit.width, height * unit.height};
    result.kind = decoder->kind;
    result.first_point = results->points->len;
    if (result.kind == GPP_RESULT_QUAD) {
        add_corners(results->points, result.box, extras[0]);
        result.box = gpp_points_bounds(gpp_result_points(results, &result), 4);
    }
    for (int i = 0; result.kind == GPP_RESULT_POSE && i < decoder->n_extras;
         i += decoder->point_size) {
        const GppLandmark point = {{extras[i] * unit.width, extras[i + 1] * unit.height},
                                   decoder->point_size > 2 ? extras[i + 2] : 1};
        g_array_append_val(results->points, point);
    }
    result.n_points = results->points->len - result.first_point;
    g_array_append_val(results->list, result);
}

gboolean gpp_decode_final_rows(const GppDecoding *decoding, bool corners, GError **error)
{
    const GppDecoder *decoder = decoding->decoder;
    const size_t row_size = 6 + decoder->n_extras;
    g_autofree float *scratch = g_new(float, row_size);
    for (size_t i = 0; i < decoder->n_candidates; i++) {
        const float *row =
            gpp_array_read(&decoding->outputs[decoder->scores], i * row_size, row_size, scratch);
        GppResult result = {.score = row[4], .is_final = true};
        if (!(result.score > decoding->threshold))
            continue;
        if (!gpp_read_class(decoder, row[5], &result.label_id, error))
            return FALSE;
        gpp_add_result(decoding, result, row, corners, row + 6);
    }
    return TRUE;
}

gboolean gpp_decode(const GppDecoding *decoding, GError **error)
{
    const GppDecoder *decoder = decoding->decoder;
    const guint first = decoding->results->list->len;
    if (!decoder->decode(decoding, error))
        return FALSE;
    for (guint i = first; i < decoding->results->list->len; i++) {
        const GppResult *result = gpp_results_at(decoding->results, i);
        const GppBox box = result->box;
        if (isfinite(result->score) && result->score > MAX_SCORE)
            return gpp_refuse_outputs(decoder, "a score is above 1", error);
        const double reach =
            fmax((box.x + box.width) / decoder->width, (box.y + box.height) / decoder->height);
        if (decoder->has_fractions && isfinite(reach) && reach > GPP_MAX_FRACTION)
            return gpp_refuse_outputs(decoder, "a box is not in fractions of the picture", error);
    }
    return TRUE;
}

static bool are_probabilities(const float *scores, int n_scores)
{
    double sum = 0;
    for (int i = 0; i < n_scores; i++) {
        if (scores[i] < 0)
            return false;
        sum += scores[i];
    }
    return fabs(sum - 1) <= SUM_TOLERANCE;
}

static gboolean decode_classes(const GppDecoding *decoding, GError **error)
{
    const GppDecoder *decoder = decoding->decoder;
    const int count = decoder->n_classes;
    g_autofree float *scratch = g_new(float, count);
    const float *scores = gpp_array_read(&decoding->outputs[decoder->scores], 0, count, scratch);
    const int best = gpp_best_class(scores, count);
    if (best < 0)
        return TRUE;
    const float score =
        are_probabilities(scores, count) ? scores[best] : gpp_softmax_at(scores, count, best);
    gpp_add_result(decoding, (GppResult){.label_id = best, .score = score},
                   (const float[]){0, 0, decoder->width, decoder->height}, true, NULL);
    return TRUE;
}

static bool names_scores(const char *name)
{
    return g_regex_match_simple("logit|prob|score|class|pred|softmax", name, G_REGEX_CASELESS, 0);
}

/* How much speaks for an output being a classifier's scores, and not its features or its answer. */
static int weigh_scores(const GppArray *output, const GppModelFacts *facts)
{
    const size_t count = gpp_array_count(output);
    if (!gpp_array_is_vector(output) || count < 2)
        return 0;
    return 1 + names_scores(output->name) + 2 * (count == (size_t)facts->n_labels) +
           4 * gpp_scalar_is_float(output->type);
}

/* An embedding is a vector too, so a vector alone leaves doubt. */
static GppMatch match_classifier(GppDecoder *decoder, const GppModelFacts *facts)
{
    int index = 0;
    for (int i = 1; i < facts->n_outputs; i++)
        if (weigh_scores(&facts->outputs[i], facts) > weigh_scores(&facts->outputs[index], facts))
            index = i;
    const GppArray *scores = &facts->outputs[index];
    const size_t count = gpp_array_count(scores);
    if (!weigh_scores(scores, facts))
        return GPP_MATCH_NONE;

    decoder->name = "a classifier";
    decoder->decode = decode_classes;
    decoder->kind = GPP_RESULT_CLASS;
    decoder->scores = decoder->boxes = index;
    decoder->n_classes = (int)MIN(count, G_MAXINT);
    const bool is_imagenet = count == 1000 || count == 1001;
    const char *task = gpp_facts_metadata(facts, "task");
    if (g_strv_contains((const char *[]){"classify", "detect", "pose", "obb", NULL}, task))
        return g_str_equal(task, "classify") ? GPP_MATCH_CERTAIN : GPP_MATCH_POSSIBLE;
    if ((g_str_equal(scores->name, "logits") && scores->rank == 1 &&
         count == (size_t)facts->n_labels) ||
        (facts->n_outputs == 1 && (facts->n_labels || is_imagenet || names_scores(scores->name))))
        return GPP_MATCH_CERTAIN;
    return GPP_MATCH_POSSIBLE;
}

static const struct {
    const char *name, *takes;
} families[] = {
    [GPP_DECODER_YOLO] = {"yolo", "[4 + classes, boxes], [boxes, 5 + classes] or [boxes, 6]"},
    [GPP_DECODER_DETR] = {"detr", "logits [queries, classes] with boxes [queries, 4], or labels, "
                                  "boxes and scores"},
    [GPP_DECODER_CLASSIFY] = {"classify", "a score for each of two or more classes"},
    [GPP_DECODER_YOLO_POSE] = {"yolo-pose", "[4 + classes + 3 * landmarks, boxes]"},
    [GPP_DECODER_YOLO_OBB] = {"yolo-obb", "[4 + classes + 1, boxes] or [boxes, 7]"},
};

static GppMatch match(GppDecoder *decoder, GppDecoderChoice choice, const GppModelFacts *facts)
{
    *decoder =
        (GppDecoder){.width = facts->width, .height = facts->height, .n_labels = facts->n_labels};
    /* These of Ultralytics' tasks give a picture, which has the shape of a table. */
    if (g_strv_contains((const char *[]){"depth", "semantic", NULL},
                        gpp_facts_metadata(facts, "task")))
        return GPP_MATCH_NONE;
    if (choice == GPP_DECODER_CLASSIFY)
        return match_classifier(decoder, facts);
    return choice == GPP_DECODER_DETR ? gpp_match_detr(decoder, facts)
                                      : gpp_match_yolo(decoder, choice, facts);
}

static gboolean choose(GppDecoder *decoder, const GppModelFacts *facts, const char *outputs,
                       GError **error)
{
    g_autoptr(GString) possible = g_string_new(NULL);
    int n_certain = 0;
    for (GppDecoderChoice choice = GPP_DECODER_YOLO; choice <= GPP_DECODER_CLASSIFY; choice++) {
        GppDecoder candidate;
        const GppMatch outcome = match(&candidate, choice, facts);
        if (outcome != GPP_MATCH_NONE)
            g_string_append_printf(possible, "decoder=%s or ", families[choice].name);
        if (outcome == GPP_MATCH_CERTAIN) {
            *decoder = candidate;
            n_certain++;
        }
    }
    if (n_certain == 1)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "decoder=auto cannot tell what the model's outputs are (for each slot: %s); "
                    "set %sdecoder=raw, which lets an application read them",
                    outputs, possible->str);
}

gboolean gpp_decoder_init(GppDecoder *decoder, GppDecoderChoice choice, const GppModelFacts *facts,
                          GError **error)
{
    g_autofree char *outputs = gpp_arrays_describe(facts->outputs, facts->n_outputs);
    if (choice == GPP_DECODER_AUTO) {
        if (!choose(decoder, facts, outputs, error))
            return FALSE;
    } else if (match(decoder, choice, facts) == GPP_MATCH_NONE) {
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "decoder=%s cannot place the model's outputs (for each slot: %s). It takes "
                        "%s; set another decoder, or decoder=raw to read them yourself",
                        families[choice].name, outputs, families[choice].takes);
    }

    if (!gpp_scalar_is_float(facts->outputs[decoder->scores].type))
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "The model's scores are integers of unknown scale (%s); export it with "
                        "float outputs, convert them with tensor_transform, or set decoder=raw",
                        outputs);
    if (facts->n_labels && decoder->n_classes && facts->n_labels != decoder->n_classes)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "%s has %d names, but the model has %d classes (as %s with %s); set labels "
                        "to a file with one name a line, for each class",
                        facts->labels_origin, facts->n_labels, decoder->n_classes, decoder->name,
                        outputs);
    return TRUE;
}
