/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bytes become a job within the documented limits. It must either be refused by the plan, or stay
 * inside its memory, match the reference, and give the same bytes with vector instructions. */
#include <string.h>

#include "tests/check/kernels/trial.h"

enum {
    /* Any side may reach the limit; areas stay small so that runs are quick. */
    MAX_FRAME_PIXELS = 2 * GPP_MAX_SIDE,
    MAX_OUTPUT_PIXELS = GPP_MAX_SIDE,
    MAX_WORK = 1 << 21,
    MAX_SLOTS = 3,
};

typedef struct Input {
    const uint8_t *data;
    size_t size;
} Input;

/* Zeros follow the end of the input. */
static void take_bytes(Input *input, void *bytes, size_t size)
{
    const size_t available = MIN(size, input->size);
    memset(bytes, 0, size);
    memcpy(bytes, input->data, available);
    input->data += available;
    input->size -= available;
}

static int take(Input *input, int least, int most)
{
    const uint32_t choices = (uint32_t)most - least + 1;
    g_assert(choices > 0);
    uint32_t number = 0;
    take_bytes(input, &number, (g_bit_storage(choices) + 7) / 8);
    return least + (int)(number % choices);
}

/* Small sizes are as likely as large ones. */
static int take_size(Input *input, int most)
{
    const int bound = 1 << take(input, 0, (int)g_bit_storage(most));
    return take(input, 1, MIN(bound, most));
}

static void take_area(Input *input, int most_pixels, int *width, int *height)
{
    *width = take_size(input, GPP_MAX_SIDE);
    *height = take_size(input, MIN(GPP_MAX_SIDE, most_pixels / *width));
}

static void take_frame(Input *input, CaseFrame *frame)
{
    frame->format = ref_formats[take(input, 0, ref_n_formats - 1)].name;
    take_area(input, MAX_FRAME_PIXELS, &frame->width, &frame->height);
    frame->color.matrix = take(input, GPP_MATRIX_BT601, GPP_MATRIX_BT2020);
    frame->color.full_range = take(input, 0, 1);
    frame->color.cosited_x = take(input, 0, 1);
    frame->color.cosited_y = take(input, 0, 1);
    frame->pattern = take(input, 0, REF_N_PATTERNS - 1);
    frame->memory = take(input, 0, CASE_N_MEMORIES - 1);
    frame->separate_blocks = take(input, 0, 1);
    frame->bottom_up = take(input, 0, 1);
    for (int p = 0; p < GPP_MAX_PLANES; p++)
        frame->row_padding[p] = take(input, 0, 17);
}

static void take_slot(Input *input, const CaseFrame *frame, CaseSlot *slot)
{
    slot->crop.x = take_size(input, frame->width) - 1;
    slot->crop.y = take_size(input, frame->height) - 1;
    slot->crop.width = frame->width - slot->crop.x;
    slot->crop.width -= take_size(input, slot->crop.width) - 1;
    slot->crop.height = frame->height - slot->crop.y;
    slot->crop.height -= take_size(input, slot->crop.height) - 1;
    slot->pixel_aspect = take_size(input, INT32_MAX / 2);
    slot->pixel_aspect /= take_size(input, INT32_MAX / 2);
    slot->orientation = take(input, GPP_ORIENTATION_IDENTITY, GPP_ORIENTATION_UR_LL);
}

static void take_scaling(Input *input, GppScaling *scaling)
{
    scaling->method = take(input, GPP_METHOD_NEAREST, GPP_METHOD_AREA);
    scaling->antialias = take(input, 0, 1);
    scaling->fit = take(input, GPP_FIT_STRETCH, GPP_FIT_CROP);
    scaling->rounding = take(input, GPP_ROUNDING_HALF_EVEN, GPP_ROUNDING_DOWN);
    scaling->anchor = take(input, GPP_ANCHOR_CENTER, GPP_ANCHOR_TOP_LEFT);
    scaling->fit_width = take_size(input, GPP_MAX_SIDE + 1) - 1;
    scaling->fit_height = take_size(input, GPP_MAX_SIDE + 1) - 1;
}

/* Any doubles at all, so that levels can no longer be told from the output. */
static void take_wild_values(Input *input, GppValues *values)
{
    take_bytes(input, &values->zero_point, sizeof values->zero_point);
    double *const lists[] = {values->scale, values->mean, values->std, values->quant_scale};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (int c = 0; c < 3; c++)
            if (take(input, 0, 1))
                take_bytes(input, &lists[i][c], sizeof(double));
}

static void take_case(Input *input, Case *c)
{
    c->n_frames = 1;
    take_frame(input, &c->frames[0]);
    take_area(input, MAX_OUTPUT_PIXELS, &c->width, &c->height);
    take_scaling(input, &c->scaling);

    const GppChannelOrder order = take(input, GPP_ORDER_RGB, GPP_ORDER_GRAY);
    c->values = gpp_values_default(order, take(input, GPP_TYPE_FLOAT32, GPP_TYPE_INT8));
    c->values.pad_with_mean = take(input, 0, 1);
    c->target.interleaved = take(input, 0, 1);
    c->target.row_padding = take(input, 0, 3);
    c->n_slots = take(input, 1, MAX_SLOTS);
    for (int i = 0; i < c->n_slots; i++)
        take_slot(input, &c->frames[0], &c->slots[i]);
}

/* A blur multiplies the work, so it is for small cases. */
static void take_steps(Input *input, Case *c)
{
    case_draw_steps(take(input, 0, INT16_MAX), 0, c);
    c->scaling.blur =
        MIN(c->scaling.blur, (double)MAX_WORK / (64.0 * c->frames[0].width * c->frames[0].height *
                                                 MAX(c->width, c->height)));
}

/* Rows are filtered first, so a tall frame and a wide picture are slow together. */
static bool is_quick(const Case *c)
{
    return (int64_t)c->frames[0].height * MAX(c->width, c->height) <= MAX_WORK;
}

static GppBackend *open_cpu(int n_threads)
{
    GppBackend *backend =
        gpp_backend_open(GPP_BACKEND_CPU, &(GppBackendOptions){.n_threads = n_threads}, NULL);
    g_assert_nonnull(backend);
    return backend;
}

static void require(const Case *c, const char *failure)
{
    if (failure)
        g_error("%s\n%s", failure, case_describe(c));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static GppBackend *scalar, *best;
    static GppTableCache *tables;
    if (!tables) {
        best = open_cpu(1);
        g_setenv("GPUPREPROC_CPU", "scalar", TRUE);
        scalar = open_cpu(1);
        tables = gpp_table_cache_new();
    }

    Input input = {data, size};
    Case *c = &(Case){0};
    take_case(&input, c);
    if (take(&input, 0, 1))
        take_steps(&input, c);
    const bool wild = take(&input, 0, 1);
    /* Subsampled video and gradients have the same values in all channels. */
    if (wild && !c->target.chroma_step && c->values.order != GPP_ORDER_GRADIENT)
        take_wild_values(&input, &c->values);

    g_autoptr(Trial) trial = trial_new(c);
    g_autoptr(GError) refusal = NULL;
    if (!trial_plan(trial, tables, &refusal)) {
        g_assert_error(refusal, GPP_ERROR, GPP_ERROR_SETTINGS);
        return 0;
    }
    require(c, trial_check_geometry(trial));
    if (!is_quick(c))
        return 0;
    require(c, trial_run_first(trial, scalar));
    if (!wild)
        require(c, trial_check_reference(trial, &(RefDistance){0}));
    require(c, trial_run_again(trial, best, gpp_backend_run, &(GppReport){0}));
    return 0;
}
