/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/kernels/trial.h"

#include <string.h>

enum {
    GUARD_BYTES = GPP_BLOCK_ALIGNMENT,
    MAX_SLOTS_ALONE = 16,
};

/* A result is a guard band, the target's lead, its slots, and another guard band. */
struct Trial {
    const Case *c;
    Source sources[CASE_MAX_FRAMES];
    GppSlot slots[GPP_MAX_SLOTS];
    GppRect scaled[GPP_MAX_SLOTS];
    GppEncoding encoding;
    RefOutput output; /* its offsets count from the start of a result */
    uint8_t *expected;
};

static RefOutput lay_out_rows(const Case *c)
{
    const size_t element = gpp_type_bytes(c->values.type);
    const size_t channels = gpp_order_channels(c->values.order);
    RefOutput output = ref_tensor(c->width, c->height, c->target.interleaved, &c->values);
    output.pixel_stride += c->target.fourth_byte;
    output.row_stride = output.pixel_stride * c->width + element * c->target.row_padding;

    const size_t plane_bytes = output.row_stride * (c->height + c->target.spare_rows);
    output.slot_stride = plane_bytes * (c->target.interleaved ? 1 : channels);
    for (size_t i = 0; i < channels; i++)
        output.offset[i] = i * (c->target.interleaved ? element : plane_bytes);
    if (!c->target.chroma_step)
        return output;

    output.chroma_step = c->target.chroma_step;
    output.chroma_stride = (c->width + 1) / 2 * output.chroma_step + c->target.row_padding / 2;
    const size_t chroma_bytes = output.chroma_stride * ((c->height + 1) / 2);
    output.offset[2] = plane_bytes + (output.chroma_step == 2 ? 1 : chroma_bytes);
    output.slot_stride = plane_bytes + chroma_bytes * 2 / output.chroma_step;
    return output;
}

/* From one frame of a patch to the next. */
static size_t copy_stride(const Case *c)
{
    return (size_t)c->target.patch_size * c->target.patch_size * gpp_type_bytes(c->values.type);
}

static void lay_out_result(Trial *trial)
{
    const Case *c = trial->c;
    const CaseTarget *t = &c->target;
    trial->output = t->patch_size ? ref_patches(c->width, c->height, t->patch_size, t->patch_merge,
                                                t->patch_frames, 1, &c->values)
                                  : lay_out_rows(c);
    for (int i = 0; i < 3; i++)
        trial->output.offset[i] +=
            GUARD_BYTES + t->lead * gpp_type_bytes(c->values.type) + t->patch_time * copy_stride(c);
}

/* An element of a result. Channel 3 is the fourth byte. */
typedef struct Element {
    int slot, copy, channel, x, y;
} Element;

static size_t position_of(const Trial *trial, Element e)
{
    const size_t first = ref_locate(&trial->output, e.slot, MIN(e.channel, 2), e.x, e.y);
    return first + (e.channel == 3) + e.copy * copy_stride(trial->c);
}

static Element last_element(const Trial *trial, int n_slots)
{
    const Case *c = trial->c;
    return (Element){n_slots - 1, MAX(c->target.patch_copies, 1) - 1,
                     gpp_order_channels(c->values.order) - 1 + c->target.fourth_byte, c->width - 1,
                     c->height - 1};
}

/* Steps through all elements up to `last`, from a zeroed one. False after the last. */
static bool next_element(Element *e, Element last)
{
    int *const counters[] = {&e->x, &e->y, &e->channel, &e->copy, &e->slot};
    const int ends[] = {last.x, last.y, last.channel, last.copy, last.slot};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        if (++*counters[i] <= ends[i])
            return true;
        *counters[i] = 0;
    }
    return false;
}

static size_t result_bytes(const Trial *trial, int n_slots)
{
    return position_of(trial, last_element(trial, n_slots)) +
           gpp_type_bytes(trial->c->values.type) + GUARD_BYTES;
}

Trial *trial_new(const Case *c)
{
    Trial *trial = g_new0(Trial, 1);
    trial->c = c;
    for (int i = 0; i < c->n_frames; i++)
        source_init(&trial->sources[i], &c->frames[i], c->picture_seed + i);
    lay_out_result(trial);
    return trial;
}

void trial_free(Trial *trial)
{
    for (int i = 0; i < trial->c->n_slots; i++)
        gpp_slot_clear(&trial->slots[i]);
    for (int i = 0; i < trial->c->n_frames; i++)
        source_clear(&trial->sources[i]);
    g_aligned_free(trial->expected);
    g_free(trial);
}

static RefSlot reference_slot(const Trial *trial, int index)
{
    const CaseSlot *slot = &trial->c->slots[index];
    return (RefSlot){slot->frame < 0 ? NULL : trial->sources[slot->frame].picture,
                     slot->crop,
                     slot->pixel_aspect,
                     slot->orientation,
                     trial->c->scaling,
                     slot->warp};
}

static GppLens describe_lens(const RefWarp *warp)
{
    const RefLens *ref = &warp->lens;
    const GppHomography view = {{{ref->focal_length[0] * ref->zoom, 0, ref->center[0]},
                                 {0, ref->focal_length[1] * ref->zoom, ref->center[1]},
                                 {0, 0, 1}}};
    GppLens lens = {warp->visible.width,
                    warp->visible.height,
                    ref->is_fisheye,
                    {ref->focal_length[0], ref->focal_length[1]},
                    {ref->center[0], ref->center[1]},
                    .to_ray = gpp_homography_invert(&view)};
    memcpy(lens.terms, ref->terms, sizeof lens.terms);
    return lens;
}

static gboolean map_slot(const Case *c, const CaseSlot *slot, GppMapping *mapping, GError **error)
{
    GppQuad quad;
    memcpy(&quad, slot->warp.corners, sizeof quad);
    if (slot->warp.is_quad)
        return gpp_map_quad(&c->scaling, &quad, c->width, c->height, mapping, error);
    const gboolean mapped = gpp_map_crop(&c->scaling, slot->crop, slot->pixel_aspect,
                                         slot->orientation, c->width, c->height, mapping, error);
    mapping->kind = slot->warp.is_warp ? GPP_MAPPING_OVERHANG : GPP_MAPPING_CROP;
    return mapped;
}

gboolean trial_plan(Trial *trial, GppTableCache *tables, GError **error)
{
    const Case *c = trial->c;
    GppSlotRequest request = {
        .scaling = &c->scaling, .width = c->width, .height = c->height, .order = c->values.order};
    for (int i = 0; i < c->n_slots; i++) {
        const CaseSlot *slot = &c->slots[i];
        if (slot->frame < 0)
            continue;
        request.frame = &trial->sources[slot->frame].frame;
        GppMapping mapping;
        if (!map_slot(c, slot, &mapping, error))
            return FALSE;
        const GppLens lens = describe_lens(&slot->warp);
        mapping.lens = slot->warp.lens.zoom ? &lens : NULL;
        mapping.frame_size = (GppExtent){lens.width, lens.height};
        request.mapping = &mapping;
        request.visible = slot->warp.visible;
        request.repeats_edge = slot->warp.repeats_edge;
        trial->scaled[i] = mapping.scaled;
        if (!gpp_plan_slot(&request, tables, &trial->slots[i], error))
            return FALSE;
    }
    return gpp_plan_encoding(&c->values, &trial->encoding, error);
}

char *trial_check_geometry(const Trial *trial)
{
    for (int i = 0; i < trial->c->n_slots; i++) {
        const RefSlot slot = reference_slot(trial, i);
        if (!slot.picture)
            continue;
        const GppRect got = trial->scaled[i];
        const GppRect want = ref_scaled_rect(&slot, trial->c->width, trial->c->height);
        if (memcmp(&got, &want, sizeof got) != 0)
            return g_strdup_printf("slot %d is %dx%d at %d,%d and should be %dx%d at %d,%d", i,
                                   got.width, got.height, got.x, got.y, want.width, want.height,
                                   want.x, want.y);
    }
    return NULL;
}

/* The target in `block`, which begins `skipped` bytes into a result. */
static GppTarget target_in(const Trial *trial, GppBlock block, size_t skipped)
{
    const RefOutput *output = &trial->output;
    GppTarget target = {block,
                        output->width,
                        output->height,
                        (int32_t)output->pixel_stride / gpp_type_bytes(output->values.type),
                        .row_stride = output->row_stride,
                        .slot_stride = output->slot_stride,
                        .chroma_step = (int32_t)output->chroma_step,
                        .chroma_stride = output->chroma_stride};
    if (output->patch_size) {
        const GppShape shape = {
            GPP_LAYOUT_PATCHES,
            output->width,
            output->height,
            gpp_order_channels(output->values.order),
            1,
            1,
            {output->patch_size, output->patch_merge, output->patch_frames},
        };
        target = gpp_shape_target(shape, output->values.type);
        target.block = block;
        target.patches.n_copies = trial->c->target.patch_copies;
    }
    for (int c = 0; c < gpp_order_channels(output->values.order); c++)
        target.offset[c] = output->offset[c] - skipped;
    return target;
}

static uint8_t untouched_byte(size_t position)
{
    return (uint8_t)(position * 167 + 91);
}

static uint8_t *new_result(size_t size)
{
    uint8_t *result = g_aligned_alloc(size / GUARD_BYTES + 1, GUARD_BYTES, GPP_BLOCK_ALIGNMENT);
    for (size_t i = 0; i < size; i++)
        result[i] = untouched_byte(i);
    return result;
}

/* Guard bands lie outside a host block, and have to lie inside one of the back end's, which is
 * all that a GPU writes. */
static gboolean run_into(const Trial *trial, GppBackend *backend, TrialRun run, GppJob job,
                         uint8_t *result, GppReport *report, GError **error)
{
    const size_t size = result_bytes(trial, job.n_slots);
    GppBlock block = {GPP_SPACE_HOST, result + GUARD_BYTES, .size = size - 2 * GUARD_BYTES};
    if (!trial->c->target.backend_memory && backend->kind == GPP_BACKEND_CPU) {
        job.target = target_in(trial, block, GUARD_BYTES);
        return run(backend, &job, report, error);
    }

    if (!gpp_backend_alloc(backend, size, GPP_PURPOSE_DOWNLOAD, &block, error))
        return FALSE;
    memcpy(block.data, result, size);
    job.target = target_in(trial, block, 0);
    const gboolean ran = run(backend, &job, report, error);
    memcpy(result, block.data, size);
    gpp_backend_release(backend, &block);
    return ran;
}

static char *run_slots(Trial *trial, GppBackend *backend, TrialRun run, int first, int n_slots,
                       uint8_t **result, GppReport *report)
{
    const GppJob job = {trial->slots + first, n_slots, trial->encoding};
    g_autoptr(GError) error = NULL;
    *result = new_result(result_bytes(trial, n_slots));

    gboolean ok = TRUE;
    for (int i = 0; ok && i < trial->c->n_frames; i++)
        ok = source_bind(&trial->sources[i], backend, &error);
    ok = ok && run_into(trial, backend, run, job, *result, report, &error);
    for (int i = 0; i < trial->c->n_frames; i++)
        source_unbind(&trial->sources[i], backend);
    return ok ? NULL : g_strdup(error ? error->message : "failed without an error");
}

char *trial_run_first(Trial *trial, GppBackend *backend)
{
    GppReport report;
    return run_slots(trial, backend, gpp_backend_run, 0, trial->c->n_slots, &trial->expected,
                     &report);
}

/* False for a byte of a result that belongs to no element. */
static bool locate(const Trial *trial, size_t position, Element *element)
{
    const Element last = last_element(trial, trial->c->n_slots);
    *element = (Element){0};
    while (position - position_of(trial, *element) >= (size_t)gpp_type_bytes(trial->c->values.type))
        if (!next_element(element, last))
            return false;
    return true;
}

static char *describe_stray_write(const Trial *trial, size_t position)
{
    return g_strdup_printf("wrote outside the target's rows, %td bytes from its first element",
                           (ptrdiff_t)(position - trial->output.offset[0]));
}

static char *check_bytes_around_channels(const Trial *trial)
{
    const size_t size = result_bytes(trial, trial->c->n_slots);
    const size_t element_bytes = gpp_type_bytes(trial->c->values.type);
    const Element last = last_element(trial, trial->c->n_slots);
    g_autofree uint8_t *rest = g_memdup2(trial->expected, size);
    Element e = {0};
    do {
        const size_t position = position_of(trial, e);
        const uint8_t *stored = trial->expected + position;
        if (e.channel == 3 && *stored != 255)
            return g_strdup_printf("slot %d, row %d: a fourth byte is not 255", e.slot, e.y);
        if (e.copy && memcmp(stored, stored - copy_stride(trial->c), element_bytes) != 0)
            return g_strdup_printf("slot %d, x=%d y=%d: a repeated frame differs", e.slot, e.x,
                                   e.y);
        for (size_t i = position; i < position + element_bytes; i++)
            rest[i] = untouched_byte(i);
    } while (next_element(&e, last));

    for (size_t position = 0; position < size; position++)
        if (rest[position] != untouched_byte(position))
            return describe_stray_write(trial, position);
    return NULL;
}

char *trial_check_reference(const Trial *trial, RefDistance *worst)
{
    char *failure = check_bytes_around_channels(trial);
    for (int i = 0; !failure && i < trial->c->n_slots; i++) {
        const RefSlot slot = reference_slot(trial, i);
        RefDistance distance;
        failure = ref_compare(&slot, &trial->output, trial->expected, i, &distance);
        worst->worst = MAX(worst->worst, distance.worst);
        worst->mean = MAX(worst->mean, distance.mean);
    }
    return failure;
}

static char *check_slot_alone(Trial *trial, GppBackend *backend, int index)
{
    GppReport report;
    uint8_t *alone;
    char *failure = run_slots(trial, backend, gpp_backend_run, index, 1, &alone, &report);

    const uint8_t *in_batch = trial->expected + index * trial->output.slot_stride;
    const Element last = last_element(trial, 1);
    Element e = {0};
    for (bool more = true; more && !failure; more = next_element(&e, last)) {
        const size_t at = position_of(trial, e);
        if (memcmp(alone + at, in_batch + at, gpp_type_bytes(trial->c->values.type)) != 0)
            failure = g_strdup_printf("slot %d differs when it is done alone", index);
    }
    g_aligned_free(alone);
    return failure;
}

char *trial_check_slots_alone(Trial *trial, GppBackend *backend)
{
    const int n_slots = trial->c->n_slots, step = 1 + n_slots / MAX_SLOTS_ALONE;
    char *failure = NULL;
    for (int i = n_slots - 1; !failure && n_slots > 1 && i >= 0; i -= step)
        failure = check_slot_alone(trial, backend, i);
    return failure;
}

static void describe_plan(GString *text, const GppSlot *slot)
{
    static const char *const filters[] = {"nearest", "linear", "table", "warp"};
    if (!slot->frame)
        return;
    g_string_append_printf(text, "\n  its plan: %s %s, place=%d,%d,%d,%d",
                           slot->frame->format->name, filters[slot->filter], slot->place.x,
                           slot->place.y, slot->place.width, slot->place.height);
    for (int i = 0; slot->filter == GPP_FILTER_TABLE && i < 2; i++)
        g_string_append_printf(text, ", %s taps=%dx%d bits=%dx%d", i ? "others" : "component 0",
                               slot->x[i].table->taps, slot->y[i].table->taps,
                               slot->x[i].table->bits, slot->y[i].table->bits);
}

static char *describe_difference(const Trial *trial, const uint8_t *result, size_t size)
{
    size_t first = size, last = 0, count = 0;
    for (size_t i = 0; i < size; i++) {
        if (result[i] != trial->expected[i]) {
            first = MIN(first, i);
            last = i;
            count++;
        }
    }
    Element e, end;
    if (!locate(trial, first, &e))
        return describe_stray_write(trial, first);
    if (!locate(trial, last, &end))
        return describe_stray_write(trial, last);
    if (e.channel == 3)
        return g_strdup_printf("slot %d, x=%d y=%d: the fourth byte is %d", e.slot, e.x, e.y,
                               result[first]);

    const double got = ref_read(&trial->output, result, e.slot, e.channel, e.x, e.y);
    const double want = ref_read(&trial->output, trial->expected, e.slot, e.channel, e.x, e.y);
    const GppValues *values = &trial->c->values;
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "%zu bytes differ, up to slot %d x=%d y=%d\n"
                    "  first: slot %d channel %d x=%d y=%d is %.9g (level %.3f)%s, "
                    "scalar has %.9g (level %.3f)",
                    count, end.slot, end.x, end.y, e.slot, e.channel, e.x, e.y, got,
                    ref_to_level(values, e.channel, got),
                    result[first] == untouched_byte(first) ? ", perhaps never written" : "", want,
                    ref_to_level(values, e.channel, want));
    describe_plan(text, &trial->slots[e.slot]);
    return g_string_free(text, FALSE);
}

char *trial_run_again(Trial *trial, GppBackend *backend, TrialRun run, GppReport *report)
{
    const size_t size = result_bytes(trial, trial->c->n_slots);
    uint8_t *result;
    char *failure = run_slots(trial, backend, run, 0, trial->c->n_slots, &result, report);
    if (!failure && memcmp(result, trial->expected, size) != 0)
        failure = describe_difference(trial, result, size);
    g_aligned_free(result);
    return failure;
}
