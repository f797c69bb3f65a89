/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for libnvds_meta and libnvdsgst_meta. As there, a batch's metas live until its buffer
 * is freed, and its user metas are then told. A copy of the buffer gets no metas here. */
#include "gstnvdsmeta.h"

static GType meta_api_type(void)
{
    static GType type;
    if (g_once_init_enter(&type))
        g_once_init_leave(&type, gst_meta_api_type_register("NvDsMetaAPI", (const char *[]){NULL}));
    return type;
}

static gboolean init_meta(GstMeta *meta, gpointer params, GstBuffer *buffer)
{
    ((NvDsMeta *)meta)->meta_data = params;
    return TRUE;
}

static void free_meta(GstMeta *meta, GstBuffer *buffer)
{
    nvds_batch_meta_release_func(((NvDsMeta *)meta)->meta_data, NULL);
}

NvDsMeta *gst_buffer_add_nvds_meta(GstBuffer *buffer, gpointer batch, gpointer user_data,
                                   NvDsMetaCopyFunc copy, NvDsMetaReleaseFunc release)
{
    static const GstMetaInfo *info;
    if (g_once_init_enter(&info))
        g_once_init_leave(&info, gst_meta_register(meta_api_type(), "NvDsMeta", sizeof(NvDsMeta),
                                                   init_meta, free_meta, NULL));
    return (NvDsMeta *)gst_buffer_add_meta(buffer, info, batch);
}

NvDsBatchMeta *gst_buffer_get_nvds_batch_meta(GstBuffer *buffer)
{
    const NvDsMeta *meta = (NvDsMeta *)gst_buffer_get_meta(buffer, meta_api_type());
    return meta ? meta->meta_data : NULL;
}

NvDsBatchMeta *nvds_create_batch_meta(guint max_frames)
{
    NvDsBatchMeta *batch = g_new0(NvDsBatchMeta, 1);
    g_rec_mutex_init(&batch->meta_mutex);
    return batch;
}

gpointer nvds_batch_meta_copy_func(gpointer meta, gpointer user_data)
{
    g_return_val_if_reached(NULL);
}

static void free_frame(gpointer data)
{
    NvDsFrameMeta *frame = data;
    g_list_free_full(frame->obj_meta_list, g_free);
    g_list_free_full(frame->display_meta_list, g_free);
    g_free(frame);
}

static void free_user_meta(gpointer data)
{
    NvDsUserMeta *user = data;
    user->base_meta.release_func(user, NULL);
    g_free(user);
}

void nvds_batch_meta_release_func(gpointer meta, gpointer user_data)
{
    NvDsBatchMeta *batch = meta;
    g_list_free_full(batch->frame_meta_list, free_frame);
    g_list_free_full(batch->batch_user_meta_list, free_user_meta);
    g_rec_mutex_clear(&batch->meta_mutex);
    g_free(batch);
}

void nvds_acquire_meta_lock(NvDsBatchMeta *batch)
{
    g_rec_mutex_lock(&batch->meta_mutex);
}

void nvds_release_meta_lock(NvDsBatchMeta *batch)
{
    g_rec_mutex_unlock(&batch->meta_mutex);
}

NvDsFrameMeta *nvds_acquire_frame_meta_from_pool(NvDsBatchMeta *batch)
{
    return g_new0(NvDsFrameMeta, 1);
}

NvDsObjectMeta *nvds_acquire_obj_meta_from_pool(NvDsBatchMeta *batch)
{
    return g_new0(NvDsObjectMeta, 1);
}

NvDsDisplayMeta *nvds_acquire_display_meta_from_pool(NvDsBatchMeta *batch)
{
    return g_new0(NvDsDisplayMeta, 1);
}

NvDsUserMeta *nvds_acquire_user_meta_from_pool(NvDsBatchMeta *batch)
{
    return g_new0(NvDsUserMeta, 1);
}

void nvds_add_frame_meta_to_batch(NvDsBatchMeta *batch, NvDsFrameMeta *frame)
{
    batch->frame_meta_list = g_list_append(batch->frame_meta_list, frame);
}

void nvds_add_obj_meta_to_frame(NvDsFrameMeta *frame, NvDsObjectMeta *object,
                                NvDsObjectMeta *parent)
{
    frame->obj_meta_list = g_list_prepend(frame->obj_meta_list, object);
}

void nvds_add_display_meta_to_frame(NvDsFrameMeta *frame, NvDsDisplayMeta *display)
{
    frame->display_meta_list = g_list_prepend(frame->display_meta_list, display);
}

void nvds_add_user_meta_to_batch(NvDsBatchMeta *batch, NvDsUserMeta *user)
{
    batch->batch_user_meta_list = g_list_prepend(batch->batch_user_meta_list, user);
}

NvDsUserMeta *nvds_set_input_system_timestamp(GstBuffer *buffer, gchar *element)
{
    return NULL;
}

gboolean nvds_set_output_system_timestamp(GstBuffer *buffer, gchar *element)
{
    return FALSE;
}
