/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each form of output is recognised and read right, and the rest is refused by name. */
#include <math.h>
#include <string.h>

#include "gst/decode/decoder.h"

#define ULTRALYTICS(task) "author=Ultralytics;task=" task

/* Shapes are written as in caps, fastest axis first, and without the batch. The input is 640x640.
 */
typedef struct Model {
    GppDecoderChoice choice;
    const char *dimensions;
    int n_labels;
    const char *metadata; /* key=value;key=value */
    const char *names;    /* of the outputs, with commas */
    const char *types;    /* NULL: all float32 */
} Model;

/* The results, as "class score x,y,w,h points; ...", or the error. With no data, the decoder. */
static char *run(Model model, const void *const *data)
{
    g_auto(GStrv) shapes = g_strsplit(model.dimensions, ",", -1);
    g_auto(GStrv) names = g_strsplit(model.names ? model.names : "", ",", -1);
    g_auto(GStrv) pairs = g_strsplit_set(model.metadata ? model.metadata : "", "=;", -1);
    g_autoptr(GHashTable) metadata = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; pairs[i]; i += 2)
        g_hash_table_insert(metadata, pairs[i], pairs[i + 1]);
    g_autoptr(GString) types = g_string_new("float32");
    for (guint i = 1; shapes[i]; i++)
        g_string_append(types, ",float32");
    g_autoptr(GArray) outputs =
        gpp_arrays_parse(model.dimensions, model.types ? model.types : types->str, NULL);
    GppArray *arrays = (GppArray *)outputs->data;
    for (guint i = 0; i < outputs->len; i++) {
        arrays[i].name = model.names ? names[i] : "";
        arrays[i].data = data ? data[i] : NULL;
    }

    const GppModelFacts facts = {arrays, (int)outputs->len, 640,       640, metadata,
                                 false,  model.n_labels,    "labels=x"};
    g_autoptr(GError) error = NULL;
    g_auto(GppResults) results;
    gpp_results_init(&results);
    GppDecoder decoder;
    const GppDecoding decoding = {&decoder, arrays, {0, 0, 640, 640}, 0.25f, &results};
    if (!gpp_decoder_init(&decoder, model.choice, &facts, &error) ||
        (data && !gpp_decode(&decoding, &error)))
        return g_strdup(error->message);
    if (!data)
        return g_strdup_printf("%s, %d classes, %d extras", decoder.name, decoder.n_classes,
                               decoder.n_extras);

    const GppMapping same = {{0, 0, 640, 640}, {0, 0, 640, 640}};
    gpp_results_to_frame(&results, 0, &(GppResultSlot){0, &same, 640, 640, 640, 640});
    gpp_results_suppress(&results, 0.7, 300);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < results.list->len; i++) {
        const GppResult *r = gpp_results_at(&results, i);
        g_string_append_printf(text, "%s%d %.2f %.0f,%.0f,%.0f,%.0f", i ? "; " : "", r->label_id,
                               r->score, r->box.x, r->box.y, r->box.width, r->box.height);
        for (guint k = 0; k < r->n_points; k++)
            g_string_append_printf(text, " %.0f,%.0f", gpp_result_points(&results, r)[k].at.x,
                                   gpp_result_points(&results, r)[k].at.y);
    }
    return g_string_free(text, FALSE);
}

#define check(expected, model, ...)                                            \
    G_STMT_START                                                               \
    {                                                                          \
        g_autofree char *got = run(model, (const void *const[]){__VA_ARGS__}); \
        g_assert_cmpstr(got, ==, expected);                                    \
    }                                                                          \
    G_STMT_END

static void check_contains(char *got, const char *part)
{
    if (!strstr(got, part))
        g_error("\"%s\" lacks \"%s\"", got, part);
    g_free(got);
}

static void test_recognition(void)
{
    static const struct {
        Model model;
        const char *outcome;
    } cases[] = {
        {{0, "8400:84", 80, ULTRALYTICS("detect")}, "Ultralytics YOLO, 80 classes, 0 extras"},
        {{0, "8400:84:1:1"}, "Ultralytics YOLO, 80 classes"},
        {{0, "34000:5"}, "Ultralytics YOLO, 1 classes"},
        {{0, "6:7", 3, ULTRALYTICS("detect")}, "Ultralytics YOLO, 3 classes"},
        {{0, "8400:56", 1, ULTRALYTICS("pose") ";kpt_shape=[17, 3]"}, "1 classes, 51 extras"},
        {{0, "8400:56", 1}, "1 classes, 51 extras"},
        {{0, "8400:20", 15, ULTRALYTICS("obb")}, "15 classes, 1 extras"},
        {{0, "8400:116,160:160:32", 80, ULTRALYTICS("segment")}, "80 classes, 32 extras"},
        {{0, "6:300", 80, ULTRALYTICS("detect")}, "without suppression"},
        {{0, "6:6", 2, ULTRALYTICS("detect") ";args={'batch': 1, 'nms': True}"},
         "without suppression"},
        {{0, "57:300", 1, ULTRALYTICS("pose") ";end2end=True;kpt_shape=[17, 3]"},
         "without suppression, 0 classes, 51"},
        {{0, "85:25200"}, "YOLOv5 or YOLOX, 80 classes"},
        {{0, "85:25200,85:80:80:3,85:40:40:3,85:20:20:3", 80}, "YOLOv5 or YOLOX, 80 classes"},
        {{0, "6:25200", 1}, "YOLOv5 or YOLOX, 1 classes"},
        {{0, "85:8400"}, "YOLOv5 or YOLOX, 80 classes"},
        {{GPP_DECODER_YOLO, "6:300", 1}, "without suppression"},
        {{0, "92:100,4:100", 91, NULL, "logits,pred_boxes"}, "softmax, 91 classes"},
        {{0, "4:100,92:100,256:100", 91, NULL, "pred_boxes,logits,last_hidden_state"},
         "softmax, 91"},
        {{0, "80:300,4:300", 80, NULL, "pred_logits,pred_boxes"}, "sigmoid, 80 classes"},
        {{GPP_DECODER_DETR, "4:3,4:3", 3}, "softmax, 3 classes"},
        {{0, "300,4:300,300", 80, NULL, "labels,boxes,scores", "int64,float32,float32"}, "RT-DETR"},
        {{0, "84:300", 80, ULTRALYTICS("detect")}, "Ultralytics RT-DETR, 80 classes"},
        {{0, "6:300", 80, ULTRALYTICS("detect") ";head=RTDETRDecoder"}, "Ultralytics RT-DETR, 0"},
        {{0, "1000"}, "classifier, 1000"},
        {{0, "1:1:10", 10}, "classifier, 10"},
        {{0, "7", 7, ULTRALYTICS("classify")}, "classifier, 7"},
        {{GPP_DECODER_YOLO, "6:5", 1}, "without suppression"},
        {{GPP_DECODER_YOLO, "6:84", 80}, "without suppression"},
        {{GPP_DECODER_YOLO_OBB, "7:20", 15}, "without suppression"},
        {{0, "84:8400", 79}, "YOLOv5 or YOLOX, 79 classes"},
        {{0, "4:300,91:300", 91, NULL, "dets,labels"}, "sigmoid, 91 classes"},
        {{GPP_DECODER_CLASSIFY, "1,3", 0, NULL, "class,probs", "int64,float32"}, "classifier, 3"},
        {{GPP_DECODER_CLASSIFY, "5,3", 0, NULL, "classes,out", "int64,float32"}, "classifier, 3"},
        {{GPP_DECODER_CLASSIFY, "512,3", 3, NULL, "features,output"}, "classifier, 3"},

        {{0, "8400:56"}, "cannot tell"},
        {{0, "84:8400"}, "cannot tell"},
        {{0, "320:320:1", 1, ULTRALYTICS("depth")}, "set decoder=raw"},
        {{0, "6:300", 80}, "set decoder=yolo or decoder=detr or decoder=raw"},
        {{0, "512", 0, NULL, "embedding"}, "embedding float32[512]"},
        {{0, "2:4420,4:4420", 0, NULL, "scores,boxes"}, "cannot tell"},
        {{0, "64:64:21"}, "set decoder=raw"},
        {{GPP_DECODER_YOLO, "64:64:21"}, "decoder=yolo cannot place"},
        {{GPP_DECODER_CLASSIFY, "8400:84"}, "decoder=classify cannot place"},
        {{GPP_DECODER_DETR, "8400:84"}, "decoder=detr cannot place"},
        {{0, "1001", 0, NULL, NULL, "uint8"}, "integers of unknown scale"},
        {{0, "8400:84", 79}, "labels=x has 79 names, but the model has 80 classes"},
        {{0, "85:8400", 81}, "has 81 names, but the model has 80"},
        {{0, "92:100,4:100", 80, NULL, "logits,pred_boxes"}, "has 80 names, but the model has 92"},
        {{0, "1000", 1001}, "has 1001 names, but the model has 1000"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_contains(run(cases[i].model, NULL), cases[i].outcome);
}

/* The candidates lie on both sides of the boundaries at which the decoder splits its work. */
static void test_ultralytics(void)
{
    static const size_t places[] = {0, 2047, 2048, 5000, 5001, 5002, 8399};
    static const float boxes[][7] = {
        {100, 100, 40, 20, 0.1f, 0.6f, 0}, {102, 100, 40, 20, 0, 0.9f, 0.3f},
        {102, 100, 40, 20, 0.5f, 0, 0},    {300, 300, 10, 10, 0.9f, NAN, 0},
        {NAN, 300, 10, 10, 0.9f, 0, 0},    {300, 300, 10, 10, 0.25f, 0, 0},
        {630, 320, 40, 40, 0, 0, 0.3f},
    };
    const size_t count = (size_t)7 * 8400;
    g_autofree float *table = g_new0(float, count);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        for (size_t row = 0; row < 7; row++)
            table[row * 8400 + places[i]] = boxes[i][row];
    const char *expected = "1 0.90 82,90,40,20; 0 0.50 82,90,40,20; 2 0.30 610,300,30,40";
    check(expected, ((Model){0, "8400:7"}), table);

    for (size_t i = 0; i < (size_t)4 * 8400; i++)
        table[i] /= 640;
    check(expected, ((Model){0, "8400:7"}), table);
}

static void test_pose_and_oriented(void)
{
    const float pose[] = {100, 100, 40, 20, 0.9f, 90, 95, 1, 110, 105, 0.5f};
    check("0 0.90 80,90,40,20 90,95 110,105",
          ((Model){0, "1:11", 1, ULTRALYTICS("pose") ";kpt_shape=[2, 3]"}), pose);
    check("0 0.90 80,90,40,20 90,95 1,110 105,0",
          ((Model){0, "1:11", 1, ULTRALYTICS("pose") ";kpt_shape=[3, 2]"}), pose);
    const float final_pose[] = {80, 90, 120, 110, 0.9f, 0, 90, 95, 1};
    check("0 0.90 80,90,40,20 90,95",
          ((Model){0, "9:1", 1, ULTRALYTICS("pose") ";kpt_shape=[1, 3];end2end=True"}), final_pose);

    /* Two thin boxes cross, and a third nearly covers the first. The angle's sine is 0.6. */
    const float angle = 0.6435f;
    const float oriented[] = {100, 100, 101, 100,  100,  100,  100,   100,    100,
                              10,  10,  10,  0.9f, 0.8f, 0.7f, angle, -angle, angle};
    check("0 0.90 57,66,86,68 63,66 143,126 137,134 57,74; 0 0.80 57,66,86,68 57,126 137,66 143,74 "
          "63,134",
          ((Model){0, "3:6", 1, ULTRALYTICS("obb")}), oriented);
    const float final_oriented[] = {100, 100, 100, 10, 0.9f, 0, angle};
    check("0 0.90 57,66,86,68 63,66 143,126 137,134 57,74",
          ((Model){0, "7:1", 1, ULTRALYTICS("obb") ";end2end=True"}), final_oriented);
}

/* The model has had its say, so equal boxes stay. Unused rows are zeros. */
static void test_final_rows(void)
{
    const Model model = {GPP_DECODER_YOLO, "6:5", 4};
    float rows[5][6] = {{10, 20, 50, 40, 0.8f, 3},
                        {10, 20, 50, 40, 0.9f, 3},
                        {10, 20, 5, 40, 0.9f, 1},
                        {1, 1, 9, 9, 0.9f, NAN}};
    check("3 0.90 10,20,40,20; 3 0.80 10,20,40,20", model, rows);
    rows[0][5] = 4;
    check_contains(run(model, (const void *[]){rows}), "class 4, but the labels have only 4");
    rows[0][5] = 0.5f;
    check_contains(run(model, (const void *[]){rows}), "no whole number");
    check("", ((Model){GPP_DECODER_YOLO, "6:0"}), rows);

    const float fractions[2][6] = {{0.25f, 0.5f, 0.5f, 1, 0.8f, 3}};
    check("3 0.80 160,320,160,320", ((Model){GPP_DECODER_YOLO, "6:2"}), fractions);
}

static void test_objectness(void)
{
    g_autofree float(*rows)[7] = g_malloc0_n(25200, sizeof *rows);
    memcpy(rows[9], (float[]){100, 100, 40, 20, 0.5f, 0.2f, 0.8f}, sizeof *rows);
    memcpy(rows[10], (float[]){300, 100, 40, 20, 0.5f, 0.4f, 0.1f}, sizeof *rows);
    check("1 0.40 80,90,40,20", ((Model){0, "7:25200"}), rows);
    check("1 0.40 80,90,40,20", ((Model){0, "7:8400"}), rows);

    /* YOLOX as it is exported by default: cell 3,2 at stride 8, and cell 1,19 at stride 32. */
    memset(rows, 0, 11 * sizeof *rows);
    memcpy(rows[2 * 80 + 3], (float[]){0.5f, 0.25f, logf(2), 0, 1, 0.9f, 0}, sizeof *rows);
    memcpy(rows[6400 + 1600 + 19 * 20 + 1], (float[]){1, -1, 0, logf(2), 1, 0, 0.8f}, sizeof *rows);
    check("0 0.90 20,14,16,8; 1 0.80 48,544,32,64", ((Model){0, "7:8400"}), rows);
}

static void test_detr(void)
{
    const float logits[] = {2, 0, 0, 2, 1, -9, 0, 0, 5, NAN, 9, 0};
    const float boxes[] = {0.5f, 0.5f, 0.25f, 0.5f, 0.5f, 0.5f, 0.25f, 0.5f,
                           0.1f, 0.1f, 0.1f,  0.1f, 0.1f, 0.1f, 0,     0};
    check("0 0.79 240,160,160,320; 0 0.73 240,160,160,320",
          ((Model){0, "3:4,4:4", 2, NULL, "logits,pred_boxes"}), logits, boxes);
    check("0 0.88 240,160,160,320; 1 0.73 240,160,160,320",
          ((Model){0, "3:1,4:1", 3, NULL, "logits,pred_boxes"}), logits + 3, boxes);
    const float spare[] = {-4, -6, 3, -6, 2, -6};
    check("1 0.88 240,160,160,320", ((Model){0, "4:2,3:2", 2, NULL, "dets,labels"}), boxes, spare);

    const gint64 labels[] = {7, 2};
    const float corners[] = {10, 20, 50, 40, 1, 1, 9, 9}, scores[] = {0.9f, 0.1f};
    check("7 0.90 10,20,40,20",
          ((Model){0, "2,4:2,2", 0, NULL, "labels,boxes,scores", "int64,float32,float32"}), labels,
          corners, scores);
    const float row[] = {0.5f, 0.5f, 0.25f, 0.5f, 0.75f, 1, 0.8f};
    check("1 0.75 240,160,160,320",
          ((Model){0, "6:1", 2, ULTRALYTICS("detect") ";head=RTDETRDecoder"}), row);
    check("1 1.00 240,160,160,320",
          ((Model){0, "7:1", 3, ULTRALYTICS("detect") ";description=Ultralytics rtdetr-l"}), row);

    /* A sigmoid would find the class for no object everywhere. */
    float empty[100][2], nowhere[100][4] = {0};
    for (int i = 0; i < 100; i++)
        memcpy(empty[i], (float[]){-5, 5}, sizeof *empty);
    check_contains(run((Model){0, "2:100,4:100", 0, NULL, "logits,pred_boxes"},
                       (const void *[]){empty, nowhere}),
                   "no object");
}

/* These have the shapes of models that we read. */
static void test_other_meanings(void)
{
    const size_t count = 8400;
    g_autofree float *table = g_new0(float, 20 * count);
    const float face[20] = {100, 100, 40, 20, 0.9f, 90, 95, 1};
    for (size_t row = 0; row < 20; row++)
        table[row * count] = face[row];
    check_contains(run((Model){0, "8400:20"}, (const void *[]){table}), "a score is above 1");
    check("0 0.90 80,90,40,20 90,95 0,0 0,0 0,0 0,0", ((Model){GPP_DECODER_YOLO_POSE, "8400:20"}),
          table);
    table[5 * count] = INFINITY;
    check("", ((Model){0, "8400:20"}), table);

    for (size_t i = 0; i < count; i++)
        memcpy(table + 6 * i, (float[]){10, 20, 50, 40, i ? 0 : 0.9f, 0}, 6 * sizeof *table);
    check_contains(run((Model){0, "6:8400"}, (const void *[]){table}), "its rows are corners");

    const float scores[] = {0.1f, 0.9f}, corners[] = {10, 20, 50, 40};
    check_contains(run((Model){GPP_DECODER_DETR, "2:1,4:1"}, (const void *[]){scores, corners}),
                   "not in fractions");
}

static void test_classifier(void)
{
    const Model model = {GPP_DECODER_CLASSIFY, "3"};
    check("1 0.70 0,0,640,640", model, (float[]){0.1f, 0.7f, 0.2f});
    check("1 0.71 0,0,640,640", model, (float[]){0, 2, 0.7f});
    check("1 0.84 0,0,640,640", model, (float[]){-1, 2, 0});
    check("2 0.73 0,0,640,640", model, (float[]){-INFINITY, 1000, 1001});
    check("", model, (float[]){0.1f, NAN, 0.9f});
    check("", model, (float[]){0, INFINITY, 1});
}

static void test_every_half(void)
{
    guint16 halves[1 << 16];
    static float floats[1 << 16];
    for (size_t i = 0; i < G_N_ELEMENTS(halves); i++)
        halves[i] = i;
    gpp_array_read(&(GppArray){.type = GPP_SCALAR_FLOAT16, .data = halves}, 0, 1 << 16, floats);
    for (int i = 0; i < 1 << 16; i++) {
        const int exponent = i >> 10 & 31, fraction = i & 1023;
        const double size = exponent == 31
                                ? (fraction ? NAN : INFINITY)
                                : ldexp(fraction + (exponent ? 1024 : 0), MAX(exponent, 1) - 25);
        g_assert_true(isnan(size) ? isnan(floats[i]) : floats[i] == (i >> 15 ? -size : size));
    }
    const guint16 bfloat = 0xbfc0;
    g_assert_true(gpp_array_at(&(GppArray){.type = GPP_SCALAR_BFLOAT16, .data = &bfloat}, 0) ==
                  -1.5f);
}

/* A radius r, in focal lengths, becomes r - r^3 / 10. So the middle of a side goes furthest. */
static const GppLens barrel = {.width = 400,
                               .height = 400,
                               .focal_length = {200, 200},
                               .center = {199.5, 199.5},
                               .terms = {-0.1},
                               .to_ray = {{{0.005, 0, -0.9975}, {0, 0.005, -0.9975}, {0, 0, 1}}}};

/* Tiles of 5/8 of the width overlap by a quarter of it. Boxes are in the undistorted picture. */
static void check_tiles_of(int width, const GppLens *lens, GppBox left, GppBox right,
                           const char *expected)
{
    const int side = width * 5 / 8;
    g_auto(GppResults) results;
    gpp_results_init(&results);
    for (guint tile = 0; tile < 2; tile++) {
        const GppMapping mapping = {{(width - side) * (int)tile, 0, side, 400},
                                    {0, 0, side, 400},
                                    .lens = lens,
                                    .frame_size = {width, 400}};
        GppResult result = {
            .score = tile ? 0.8f : 0.9f, .box = tile ? right : left, .is_final = true};
        result.box.x -= mapping.crop.x;
        g_array_append_val(results.list, result);
        gpp_results_to_frame(&results, tile,
                             &(GppResultSlot){tile, &mapping, side, 400, width, 400, true});
    }
    gpp_results_suppress(&results, 0.7, 300);
    g_autoptr(GString) got = g_string_new(NULL);
    for (guint i = 0; i < results.list->len; i++)
        g_string_append_printf(got, "%.0f+%.0f ", gpp_results_at(&results, i)->box.x,
                               gpp_results_at(&results, i)->box.width);
    g_assert_cmpstr(got->str, ==, expected);
}

static void check_tiles(GppBox left, GppBox right, const char *expected)
{
    check_tiles_of(640, NULL, left, right, expected);
}

static void test_tiles(void)
{
    check_tiles((GppBox){300, 50, 50, 50}, (GppBox){302, 50, 50, 50}, "300+50 ");
    check_tiles((GppBox){380, 50, 20, 50}, (GppBox){380, 50, 100, 50}, "380+100 ");
    check_tiles((GppBox){100, 50, 299, 50}, (GppBox){241, 50, 300, 50}, "100+441 ");
    check_tiles((GppBox){300, 50, 50, 50}, (GppBox){330, 50, 50, 50}, "300+50 330+50 ");
    check_tiles((GppBox){10, 50, 50, 50}, (GppBox){500, 50, 50, 50}, "10+50 500+50 ");
    check_tiles((GppBox){398, 50, 2, 50}, (GppBox){396, 50, 100, 50}, "398+98 ");
    check_tiles((GppBox){398, 50, 2, 50}, (GppBox){360, 50, 100, 50}, "398+2 360+100 ");
    check_tiles_of(400, &barrel, (GppBox){248, 0, 2, 40}, (GppBox){248, 0, 52, 40}, "243+48 ");
    check_tiles_of(400, &barrel, (GppBox){100, 0, 52, 40}, (GppBox){150, 0, 2, 40}, "109+48 ");
}

/* The result as "x,y,w,h", and then its points as "x,y:confidence", in a frame of 400 by 400. */
static void check_mapped(const GppMapping *mapping, GppResultKind kind, GppBox box,
                         const GppLandmark *points, guint n_points, const char *expected)
{
    g_auto(GppResults) results;
    gpp_results_init(&results);
    const GppResult given = {kind, .score = 1, .box = box, .n_points = n_points};
    g_array_append_val(results.list, given);
    g_array_append_vals(results.points, points, n_points);
    gpp_results_to_frame(&results, 0, &(GppResultSlot){0, mapping, 100, 100, 400, 400});
    g_assert_cmpuint(results.list->len, ==, 1);

    const GppResult *r = gpp_results_at(&results, 0);
    g_autoptr(GString) got = g_string_new(NULL);
    g_string_printf(got, "%.0f,%.0f,%.0f,%.0f", r->box.x, r->box.y, r->box.width, r->box.height);
    for (const GppLandmark *p = gpp_result_points(&results, r); n_points--; p++)
        g_string_append_printf(got, " %.0f,%.0f:%.0f", p->at.x, p->at.y, p->confidence);
    g_assert_cmpstr(got->str, ==, expected);
}

static GppMapping map_quad(GppQuad quad)
{
    const GppRect whole = {0, 0, 100, 100};
    return (GppMapping){
        .scaled = whole, .kind = GPP_MAPPING_QUAD, .quad = gpp_homography_to_quad(whole, &quad)};
}

static void test_warps(void)
{
    const GppBox quarter = {0, 0, 50, 50};
    const GppLandmark corners[] = {{{0, 0}, 1}, {{50, 0}, 1}, {{50, 50}, 1}, {{0, 50}, 1}};
    const GppMapping diamond =
        map_quad((GppQuad){{{200, 100}, {300, 200}, {200, 300}, {100, 200}}});
    check_mapped(&diamond, GPP_RESULT_QUAD, quarter, corners, 4,
                 "150,100,100,100 200,100:1 250,150:1 200,200:1 150,150:1");
    check_mapped(&diamond, GPP_RESULT_CLASS, quarter, NULL, 0, "100,100,200,200");

    /* Its horizon is 50 pixels below the slot, and its diagonals cross at 200,150. */
    const GppMapping road = map_quad((GppQuad){{{150, 100}, {250, 100}, {350, 300}, {50, 300}}});
    check_mapped(&road, GPP_RESULT_POSE, quarter, (GppLandmark[]){{{50, 50}, 1}, {{50, 160}, 1}}, 2,
                 "125,100,75,50 200,150:1 200,300:0");
}

static void test_lens(void)
{
    const GppMapping mapping = {
        {0, 0, 400, 400}, {0, 0, 100, 100}, .lens = &barrel, .frame_size = {400, 400}};
    check_mapped(&mapping, GPP_RESULT_CLASS, (GppBox){0}, NULL, 0, "20,20,360,360");
    check_mapped(&mapping, GPP_RESULT_POSE, (GppBox){50, 0, 50, 100},
                 (GppLandmark[]){{{100, 100}, 1}}, 1, "200,20,180,360 360,360:1");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/decode/recognition", test_recognition);
    g_test_add_func("/decode/ultralytics", test_ultralytics);
    g_test_add_func("/decode/pose-and-oriented", test_pose_and_oriented);
    g_test_add_func("/decode/final-rows", test_final_rows);
    g_test_add_func("/decode/objectness", test_objectness);
    g_test_add_func("/decode/detr", test_detr);
    g_test_add_func("/decode/other-meanings", test_other_meanings);
    g_test_add_func("/decode/classifier", test_classifier);
    g_test_add_func("/decode/every-half", test_every_half);
    g_test_add_func("/decode/tiles", test_tiles);
    g_test_add_func("/decode/warps", test_warps);
    g_test_add_func("/decode/lens", test_lens);
    return g_test_run();
}
