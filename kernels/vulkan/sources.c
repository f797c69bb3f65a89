/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/sources.h"

#include <string.h>

enum {
    ROW_ALIGNMENT = 16,
    PLANE_ALIGNMENT = 256,
    STAGE_GROWTH = 512 << 10,
};

void gpp_vulkan_sources_init(GppVulkanSources *sources, GppCopier *copier)
{
    sources->copier = copier;
    sources->frames = g_array_new(FALSE, FALSE, sizeof(GppVulkanSource));
    sources->copies = g_array_new(FALSE, FALSE, sizeof(GppVulkanCopy));
    sources->imported = g_array_new(FALSE, FALSE, sizeof(VkBuffer));
}

void gpp_vulkan_sources_clear(GppVulkanSources *sources, GppVulkanDevice *device)
{
    for (int i = 0; i < GPP_VULKAN_N_STAGES; i++)
        gpp_vulkan_buffer_clear(device, &sources->on_host[i].buffer);
    gpp_vulkan_buffer_clear(device, &sources->on_device);
    g_array_unref(sources->frames);
    g_array_unref(sources->copies);
    g_array_unref(sources->imported);
}

GppVulkanRange gpp_vulkan_plane_range(const GppVulkanPlane *plane)
{
    const int64_t top = plane->footprint.first_row * plane->stride,
                  bottom = (plane->footprint.end_row - 1) * plane->stride;
    return (GppVulkanRange){plane->offset + MIN(top, bottom) + plane->footprint.first_byte,
                            plane->offset + MAX(top, bottom) + plane->footprint.end_byte};
}

/* Planes that a format lacks are counted too, and are in no memory. */
static int count_planes(const GppVulkanSources *sources)
{
    return (int)sources->frames->len * GPP_MAX_PLANES;
}

static GppVulkanPlane *plane_at(const GppVulkanSources *sources, int index)
{
    return &g_array_index(sources->frames, GppVulkanSource, index / GPP_MAX_PLANES)
                .plane[index % GPP_MAX_PLANES];
}

static gboolean find_planes(const GppVulkanDevice *device, GppVulkanSource *source, GError **error)
{
    const GppFrame *frame = source->frame;
    const bool images = frame->plane[0].block.space == GPP_SPACE_VULKAN_IMAGE;
    for (int p = 0; p < frame->format->n_planes; p++) {
        const GppBlock *block = &frame->plane[p].block;
        GppVulkanPlane *plane = &source->plane[p];
        *plane =
            (GppVulkanPlane){.offset = frame->plane[p].offset, .stride = frame->plane[p].stride};
        if (images)
            plane->image = block->space == GPP_SPACE_VULKAN_IMAGE ? block->owner : NULL;
        else if (!(plane->buffer = gpp_vulkan_own_buffer(device, block)))
            plane->host = block->data;
        if (!plane->image && !plane->buffer && !plane->host)
            return gpp_fail(error, GPP_ERROR_FRAME, "Plane %d is in memory that %s cannot read", p,
                            device->properties.deviceName);
    }
    return TRUE;
}

static bool needs_transfer(const GppVulkanPlane *plane, const GppVulkanTuning *tuning)
{
    if (plane->host || (plane->buffer && plane->buffer->data))
        return tuning->read == GPP_VULKAN_ACCESS_TRANSFER;
    return plane->buffer &&
           !gpp_vulkan_is_bindable(plane->buffer, gpp_vulkan_plane_range(plane).end);
}

/* An upper bound on the staging that cutting the job into parts does not limit. */
static size_t transfer_bytes(const GppVulkanSource *source, const GppVulkanTuning *tuning)
{
    const GppFrame *frame = source->frame;
    size_t bytes = 0;
    for (int p = 0; p < frame->format->n_planes; p++) {
        GppVulkanPlane whole = source->plane[p];
        whole.footprint.end_row = gpp_format_plane_rows(frame->format, p, frame->height);
        whole.footprint.end_byte = gpp_format_row_bytes(frame->format, p, frame->width);
        if ((whole.host && frame->plane[p].block.space != GPP_SPACE_HOST) ||
            needs_transfer(&whole, tuning))
            bytes += (size_t)whole.footprint.end_row * whole.footprint.end_byte;
    }
    return bytes;
}

static int find_frame(const GppVulkanSources *sources, const GppFrame *frame)
{
    int index = (int)sources->frames->len - 1;
    while (index >= 0 && g_array_index(sources->frames, GppVulkanSource, index).frame != frame)
        index--;
    return index;
}

static gboolean gather_frames(GppVulkanSources *sources, const GppVulkanDevice *device,
                              const GppVulkanTuning *tuning, GppJob *job, GError **error)
{
    size_t staged = 0;
    g_array_set_size(sources->frames, 0);
    for (int n = 0; n < job->n_slots; n++) {
        const GppSlot *slot = &job->slots[n];
        sources->of_slot[n] = slot->frame ? find_frame(sources, slot->frame) : -1;
        if (!slot->frame)
            continue;
        if (sources->of_slot[n] < 0) {
            GppVulkanSource source = {.frame = slot->frame};
            if (!find_planes(device, &source, error))
                return FALSE;
            staged += transfer_bytes(&source, tuning);
            if (sources->frames->len && staged > tuning->staging_bytes) {
                job->n_slots = n;
                break;
            }
            sources->of_slot[n] = sources->frames->len;
            g_array_append_val(sources->frames, source);
        }
        for (int p = 0; p < slot->frame->format->n_planes; p++)
            gpp_footprint_add(&gpp_vulkan_source_of(sources, n)->plane[p].footprint,
                              gpp_footprint(slot, p));
    }
    return TRUE;
}

static void mark_rows(GppVulkanSources *sources, const GppJob *job, int index)
{
    const GppVulkanPlane *plane = plane_at(sources, index);
    memset(sources->row_is_read + plane->footprint.first_row, 0,
           gpp_footprint_height(plane->footprint));
    for (int n = 0; n < job->n_slots; n++)
        if (sources->of_slot[n] == index / GPP_MAX_PLANES)
            gpp_footprint_mark_rows(&job->slots[n], index % GPP_MAX_PLANES, sources->row_is_read);
}

static size_t staged_stride(const GppVulkanPlane *plane)
{
    return gpp_vulkan_round_up(gpp_footprint_width(plane->footprint), ROW_ALIGNMENT);
}

static size_t staged_size(const GppVulkanPlane *plane)
{
    return gpp_vulkan_round_up(staged_stride(plane) * gpp_footprint_height(plane->footprint),
                               PLANE_ALIGNMENT);
}

/* Rows keep their places, and those that nothing reads are left out. Returns the bytes copied. */
static size_t stage_plane(GppVulkanSources *sources, GppVulkanPlane *plane,
                          const GppVulkanBuffer *to, size_t offset)
{
    const size_t stride = staged_stride(plane), row_bytes = gpp_footprint_width(plane->footprint);
    size_t copied = 0;
    for (int32_t row = plane->footprint.first_row; row < plane->footprint.end_row; row++) {
        if (!sources->row_is_read[row])
            continue;
        gpp_copier_add(
            sources->copier, to->data + offset + (row - plane->footprint.first_row) * stride,
            plane->host + (plane->offset + row * plane->stride + plane->footprint.first_byte),
            row_bytes);
        copied += row_bytes;
    }

    plane->host = NULL;
    plane->buffer = to;
    plane->stride = stride;
    plane->offset =
        (int64_t)offset - plane->footprint.first_row * plane->stride - plane->footprint.first_byte;
    return copied;
}

static gboolean claim_stage(GppVulkanStage *stage, GppVulkanQueue *queue, size_t size,
                            GError **error)
{
    if (!gpp_vulkan_queue_wait(queue, MIN(stage->serial, queue->submitted), error))
        return FALSE;
    stage->serial = queue->submitted + 1;
    if (size <= stage->buffer.size)
        return TRUE;
    gpp_vulkan_buffer_clear(queue->device, &stage->buffer);
    return gpp_vulkan_buffer_init(queue->device, &stage->buffer,
                                  gpp_vulkan_round_up(size, STAGE_GROWTH), GPP_VULKAN_MEMORY_HOST,
                                  error);
}

static gboolean stage_on_host(GppVulkanSources *sources, GppVulkanQueue *queue, const GppJob *job,
                              GppReport *report, GError **error)
{
    size_t size = 0;
    for (int i = 0; i < count_planes(sources); i++)
        size += plane_at(sources, i)->host ? staged_size(plane_at(sources, i)) : 0;
    if (!size)
        return TRUE;
    GppVulkanStage *stage = &sources->on_host[sources->next_stage++ % GPP_VULKAN_N_STAGES];
    if (!claim_stage(stage, queue, size, error))
        return FALSE;

    size_t offset = 0;
    for (int i = 0; i < count_planes(sources); i++) {
        GppVulkanPlane *plane = plane_at(sources, i);
        if (!plane->host)
            continue;
        mark_rows(sources, job, i);
        report->input_bytes_copied += stage_plane(sources, plane, &stage->buffer, offset);
        offset += staged_size(plane);
    }
    gpp_copier_flush(sources->copier);
    return TRUE;
}

static void note_import(GppVulkanSources *sources, VkBuffer buffer)
{
    for (guint i = 0; i < sources->imported->len; i++)
        if (g_array_index(sources->imported, VkBuffer, i) == buffer)
            return;
    g_array_append_vals(sources->imported, &buffer, 1);
}

static gboolean hand_to_device(GppVulkanSources *sources, GppVulkanDevice *device, GError **error)
{
    const GppVulkanBuffer *last = NULL;
    g_array_set_size(sources->imported, 0);
    for (int i = 0; i < count_planes(sources); i++) {
        const GppVulkanBuffer *buffer = plane_at(sources, i)->buffer;
        if (!buffer || buffer == last)
            continue;
        last = buffer;
        if (buffer->imported)
            note_import(sources, buffer->handle);
        if (!gpp_vulkan_buffer_flush(device, buffer, error))
            return FALSE;
    }
    return TRUE;
}

/* A plane is copied whole, gaps and all, since each region of a copy has its price. */
static gboolean stage_on_device(GppVulkanSources *sources, GppVulkanQueue *queue,
                                const GppVulkanTuning *tuning, GppReport *report, GError **error)
{
    size_t size = 0;
    g_array_set_size(sources->copies, 0);
    for (int i = 0; i < count_planes(sources); i++) {
        GppVulkanPlane *plane = plane_at(sources, i);
        if (!needs_transfer(plane, tuning))
            continue;
        if (!(plane->buffer->usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT))
            return gpp_fail(error, GPP_ERROR_FRAME,
                            "A frame's Vulkan buffer can be neither bound nor copied; give it "
                            "TRANSFER_SRC usage");

        const GppVulkanRange range = gpp_vulkan_plane_range(plane);
        const GppVulkanCopy copy = {plane->buffer->handle,
                                    {range.first, size, range.end - range.first}};
        g_array_append_val(sources->copies, copy);
        plane->buffer = &sources->on_device;
        plane->offset += (int64_t)size - range.first;
        size += gpp_vulkan_round_up(copy.region.size, PLANE_ALIGNMENT);
        report->input_bytes_copied += copy.region.size;
    }
    return gpp_vulkan_queue_reserve(queue, &sources->on_device, size, GPP_VULKAN_MEMORY_DEVICE,
                                    error);
}

gboolean gpp_vulkan_sources_prepare(GppVulkanSources *sources, GppVulkanQueue *queue,
                                    const GppVulkanTuning *tuning, GppJob *job, GppReport *report,
                                    GError **error)
{
    return gather_frames(sources, queue->device, tuning, job, error) &&
           stage_on_host(sources, queue, job, report, error) &&
           hand_to_device(sources, queue->device, error) &&
           stage_on_device(sources, queue, tuning, report, error);
}
