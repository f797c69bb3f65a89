/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/sweep.h"

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/table.h"

enum {
    MICROS_PER_CASE = 80000
};

typedef struct Sweep {
    BenchSweepEntry entry;
    void *data;
    bool whole_group;
    BenchTable *table;
    bool checked[BENCH_N_WORKLOADS];
} Sweep;

/* Where the format is not what varies. */
static const char *const usual_formats[] = {"NV12", "RGB"};

/* The case is named by its format and `variant`. It races beside workload `nearest`, because a
 * machine's speed drifts over a sweep. */
static void time_case(Sweep *sweep, int nearest, BenchWorkload workload, const char *variant)
{
    g_snprintf(workload.name, sizeof workload.name, "%s %s", workload.format, variant);
    if (!sweep->whole_group && !bench_selects(bench_options.workloads, workload.name))
        return;

    const BenchSweepPair pair = sweep->entry(&workload, sweep->data);
    BenchSweepPair named = sweep->entry(&bench_workloads[nearest], sweep->data);
    if (sweep->checked[nearest])
        named.ours.check = NULL;
    sweep->checked[nearest] = true;
    BenchContender raced[] = {pair.floor, pair.ours, named.floor, named.ours};
    bench_race_for(workload.name, raced, G_N_ELEMENTS(raced), MICROS_PER_CASE);

    const double distance = raced[1].micros / raced[0].micros;
    const double named_distance = raced[3].micros / raced[2].micros;
    bench_table_text(sweep->table, "%s", workload.name);
    bench_table_text(sweep->table, "%s", bench_workloads[nearest].name);
    bench_table_number(sweep->table, raced[0].micros);
    bench_table_number(sweep->table, raced[1].micros);
    bench_table_ratio(sweep->table, distance);
    bench_table_ratio(sweep->table, distance / named_distance);
}

static BenchWorkload with_format(int named, const char *format)
{
    BenchWorkload workload = bench_workloads[named];
    workload.format = format;
    return workload;
}

/* Those left out differ from one of these only in the order of their components. */
static void sweep_formats(Sweep *sweep)
{
    static const char *const formats[] = {
        "NV12",      "NV21", "I420", "NV16", "Y42B", "Y444", "YUY2",   "UYVY",  "P010_10LE",
        "I420_10LE", "RGB",  "BGR",  "BGRx", "ARGB", "RGBP", "ARGB64", "GRAY8", "GRAY16_LE",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        time_case(sweep, BENCH_W5, with_format(BENCH_W5, formats[i]), "as W5");
}

static void sweep_recipes(Sweep *sweep)
{
    static const char *const cameras[] = {"NV12", "I420", "YUY2", "P010_10LE", "RGB", "BGRx"};
    for (size_t i = 0; i < G_N_ELEMENTS(cameras); i++) {
        time_case(sweep, BENCH_W2, with_format(BENCH_W2, cameras[i]), "ultralytics");

        BenchWorkload workload = with_format(BENCH_W3, cameras[i]);
        workload.out_width = workload.out_height = 640;
        time_case(sweep, BENCH_W3, workload, "rt-detr");

        workload = with_format(BENCH_W3, cameras[i]);
        workload.fit = GPP_FIT_CROP;
        workload.imagenet = true;
        workload.fit_side = 256;
        time_case(sweep, BENCH_W3, workload, "torchvision");

        workload.fit_side = 0;
        workload.method = GPP_METHOD_BICUBIC;
        time_case(sweep, BENCH_W3, workload, "clip");
    }
}

static void time_sizes(Sweep *sweep, int nearest, BenchWorkload workload, const int sizes[4])
{
    workload.width = sizes[0];
    workload.height = sizes[1];
    workload.out_width = sizes[2];
    workload.out_height = sizes[3];
    g_autofree char *variant =
        g_strdup_printf("%d×%d → %d×%d", sizes[0], sizes[1], sizes[2], sizes[3]);
    time_case(sweep, nearest, workload, variant);
}

static void sweep_ratios(Sweep *sweep)
{
    static const int sizes[][4] = {
        {640, 360, 1024, 576},  {640, 480, 640, 480},   {1920, 1080, 1280, 720},
        {1280, 720, 640, 360},  {1920, 1080, 800, 450}, {1920, 1080, 640, 360},
        {3840, 2160, 640, 360}, {1920, 1080, 224, 224},
    };
    for (size_t f = 0; f < G_N_ELEMENTS(usual_formats); f++)
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
            time_sizes(sweep, BENCH_W5, with_format(BENCH_W5, usual_formats[f]), sizes[i]);
}

static void sweep_filters(Sweep *sweep)
{
    static const struct {
        const char *name;
        GppMethod method;
        bool antialias;
        int nearest;
    } filters[] = {
        {"nearest", GPP_METHOD_NEAREST, false, BENCH_W5},
        {"bicubic", GPP_METHOD_BICUBIC, false, BENCH_W3},
        {"area", GPP_METHOD_AREA, false, BENCH_W3},
        {"antialiased bilinear", GPP_METHOD_BILINEAR, true, BENCH_W3},
        {"antialiased bicubic", GPP_METHOD_BICUBIC, true, BENCH_W3},
        {"lanczos", GPP_METHOD_LANCZOS, false, BENCH_W3},
    };
    for (size_t f = 0; f < G_N_ELEMENTS(usual_formats); f++) {
        for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
            BenchWorkload workload = with_format(BENCH_W5, usual_formats[f]);
            workload.method = filters[i].method;
            workload.antialias = filters[i].antialias;
            time_case(sweep, filters[i].nearest, workload, filters[i].name);
        }
    }
}

static void sweep_outputs(Sweep *sweep)
{
    static const struct {
        const char *name;
        GppType type;
        GppLayout layout;
        GppChannelOrder order;
    } outputs[] = {
        {"float32 nhwc", GPP_TYPE_FLOAT32, GPP_LAYOUT_NHWC, GPP_ORDER_RGB},
        {"float32 bgr", GPP_TYPE_FLOAT32, GPP_LAYOUT_NCHW, GPP_ORDER_BGR},
        {"float32 gray", GPP_TYPE_FLOAT32, GPP_LAYOUT_NCHW, GPP_ORDER_GRAY},
        {"float16 nchw", GPP_TYPE_FLOAT16, GPP_LAYOUT_NCHW, GPP_ORDER_RGB},
        {"float16 nhwc", GPP_TYPE_FLOAT16, GPP_LAYOUT_NHWC, GPP_ORDER_RGB},
        {"uint8 nchw", GPP_TYPE_UINT8, GPP_LAYOUT_NCHW, GPP_ORDER_RGB},
        {"int8 nhwc", GPP_TYPE_INT8, GPP_LAYOUT_NHWC, GPP_ORDER_RGB},
    };
    static const int bases[] = {BENCH_W5, BENCH_W1};
    for (size_t b = 0; b < G_N_ELEMENTS(bases); b++) {
        for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
            BenchWorkload workload = bench_workloads[bases[b]];
            workload.imagenet = false;
            workload.type = outputs[i].type;
            workload.layout = outputs[i].layout;
            workload.order = outputs[i].order;
            time_case(sweep, bases[b], workload, outputs[i].name);
        }
    }
}

static void sweep_turns(Sweep *sweep)
{
    static const struct {
        const char *name;
        GppOrientation orientation;
    } turns[] = {
        {"horiz", GPP_ORIENTATION_HORIZ},
        {"180", GPP_ORIENTATION_180},
        {"90r", GPP_ORIENTATION_90R},
    };
    static const int bases[] = {BENCH_W2, BENCH_W3};
    for (size_t b = 0; b < G_N_ELEMENTS(bases); b++) {
        for (size_t i = 0; i < G_N_ELEMENTS(turns); i++) {
            BenchWorkload workload = bench_workloads[bases[b]];
            workload.orientation = turns[i].orientation;
            time_case(sweep, bases[b], workload, turns[i].name);
        }
    }
}

/* The odd sizes keep each workload's ratio where that is a whole number. */
static void sweep_alignments(Sweep *sweep)
{
    static const struct {
        int named, odd_sizes[4];
    } cases[] = {
        {BENCH_W1, {1918, 1078, 959, 539}}, {BENCH_W2, {1917, 1077, 639, 639}},
        {BENCH_W3, {1919, 1079, 223, 223}}, {BENCH_W4, {1918, 1078, 959, 539}},
        {BENCH_W5, {1279, 719, 415, 415}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        BenchWorkload workload = bench_workloads[cases[i].named];
        time_sizes(sweep, cases[i].named, workload, cases[i].odd_sizes);
        workload.row_padding = 1;
        time_case(sweep, cases[i].named, workload, "odd stride");
    }
}

static void time_formats(Sweep *sweep, int named)
{
    static const char *const formats[] = {"I420", "YUY2", "P010_10LE", "RGB", "BGRx", "GRAY8"};
    g_autofree char *variant = g_strconcat("as ", bench_workloads[named].name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        time_case(sweep, named, with_format(named, formats[i]), variant);
}

static void time_regions(Sweep *sweep, int named, int count, int width, int height)
{
    BenchWorkload workload = bench_workloads[named];
    workload.n_regions = count;
    workload.out_width = width;
    workload.out_height = height;
    g_autofree char *variant = g_strdup_printf(
        "%d %s → %d×%d", count, named == BENCH_W9 ? "faces" : "regions", width, height);
    time_case(sweep, named, workload, variant);
}

static void sweep_regions(Sweep *sweep)
{
    time_formats(sweep, BENCH_W7);
    time_regions(sweep, BENCH_W7, 16, 224, 224);
    time_regions(sweep, BENCH_W7, 100, 96, 96);
    time_regions(sweep, BENCH_W7, 200, 64, 128);

    BenchWorkload workload = bench_workloads[BENCH_W7];
    workload.fit = GPP_FIT_LETTERBOX;
    time_case(sweep, BENCH_W7, workload, "letterboxed regions");
    workload = bench_workloads[BENCH_W7];
    workload.layout = GPP_LAYOUT_NHWC;
    time_case(sweep, BENCH_W7, workload, "regions to nhwc");
}

static void sweep_warps(Sweep *sweep)
{
    time_formats(sweep, BENCH_W9);
    time_formats(sweep, BENCH_W10);
    time_regions(sweep, BENCH_W9, 8, 224, 224);
    time_regions(sweep, BENCH_W9, 128, 112, 112);

    BenchWorkload workload = bench_workloads[BENCH_W9];
    workload.shape = BENCH_QUADS;
    time_case(sweep, BENCH_W9, workload, "quads in perspective");
    workload = bench_workloads[BENCH_W9];
    workload.method = GPP_METHOD_NEAREST;
    time_case(sweep, BENCH_W9, workload, "nearest faces");
    workload.method = GPP_METHOD_BICUBIC;
    time_case(sweep, BENCH_W9, workload, "bicubic faces");
    workload.method = GPP_METHOD_BILINEAR;
    workload.antialias = true;
    time_case(sweep, BENCH_W9, workload, "antialiased faces");
    workload = bench_workloads[BENCH_W10];
    workload.out_width = workload.width;
    workload.out_height = workload.height;
    time_case(sweep, BENCH_W10, workload, "lens at full size");
}

void bench_sweep(BenchSweepEntry entry, void *data)
{
    static const struct {
        const char *name, *heading;
        void (*run)(Sweep *sweep);
    } groups[] = {
        {"formats", "Format", sweep_formats},
        {"recipes", "Recipe, from 1920×1080", sweep_recipes},
        {"ratios", "Bilinear ratio", sweep_ratios},
        {"filters", "Filter, at W5's sizes", sweep_filters},
        {"outputs", "Output", sweep_outputs},
        {"turns", "Turn", sweep_turns},
        {"alignments", "Odd size or stride", sweep_alignments},
        {"regions", "Regions", sweep_regions},
        {"warps", "Warp", sweep_warps},
    };
    bench_note("The last column is a case's multiple of its floor, over that of the nearest named "
               "workload.");
    Sweep sweep = {entry, data};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_autofree char *headings =
            g_strconcat(groups[i].heading, "|nearest|floor|ours|÷ floor|÷ nearest", NULL);
        sweep.whole_group = bench_selects(bench_options.workloads, groups[i].name);
        sweep.table = bench_table_new(2, headings);
        groups[i].run(&sweep);
        bench_table_finish(sweep.table);
    }
}
