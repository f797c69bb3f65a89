/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for DeepStream's header of this name, and those that it includes. It has only the
 * names that gpudspreproc and its tests use. Layouts and numbers are not DeepStream's, so nothing
 * that is built with it may meet the real libraries. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct NvDsBatchMeta NvDsBatchMeta;
typedef gpointer (*NvDsMetaCopyFunc)(gpointer meta, gpointer user_data);
typedef void (*NvDsMetaReleaseFunc)(gpointer meta, gpointer user_data);

typedef enum NvDsMetaType {
    NVDS_BATCH_GST_META = 1,
    NVDS_PREPROCESS_BATCH_META,
} NvDsMetaType;

typedef struct NvDsBaseMeta {
    NvDsBatchMeta *batch_meta;
    NvDsMetaType meta_type;
    NvDsMetaCopyFunc copy_func;
    NvDsMetaReleaseFunc release_func;
} NvDsBaseMeta;

typedef struct NvOSD_ColorParams {
    double red, green, blue, alpha;
} NvOSD_ColorParams;

typedef struct NvOSD_RectParams {
    float left, top, width, height;
    unsigned border_width;
    NvOSD_ColorParams border_color;
} NvOSD_RectParams;

struct NvDsBatchMeta {
    NvDsBaseMeta base_meta;
    guint max_frames_in_batch;
    GList *frame_meta_list, *batch_user_meta_list;
    GRecMutex meta_mutex;
};

typedef struct NvDsFrameMeta {
    guint batch_id;  /* its surface's place in the batch, which need not be its own in the list */
    guint pad_index; /* of the muxer's sink pad */
    guint source_id;
    guint64 buf_pts;
    GList *obj_meta_list, *display_meta_list;
} NvDsFrameMeta;

typedef struct NvDsObjectMeta {
    gint unique_component_id; /* the gie-unique-id of what found it */
    gint class_id;
    NvOSD_RectParams rect_params;
    gchar obj_label[128];
} NvDsObjectMeta;

#define MAX_ELEMENTS_IN_DISPLAY_META 16

typedef struct NvDsDisplayMeta {
    guint num_rects;
    NvOSD_RectParams rect_params[MAX_ELEMENTS_IN_DISPLAY_META];
} NvDsDisplayMeta;

typedef struct NvDsUserMeta {
    NvDsBaseMeta base_meta;
    void *user_meta_data;
} NvDsUserMeta;

typedef struct NvDsMeta {
    GstMeta meta;
    gint meta_type;
    gpointer meta_data;
} NvDsMeta;

NvDsBatchMeta *nvds_create_batch_meta(guint max_frames);
gpointer nvds_batch_meta_copy_func(gpointer meta, gpointer user_data);
void nvds_batch_meta_release_func(gpointer meta, gpointer user_data);
NvDsMeta *gst_buffer_add_nvds_meta(GstBuffer *buffer, gpointer batch, gpointer user_data,
                                   NvDsMetaCopyFunc copy, NvDsMetaReleaseFunc release);
NvDsBatchMeta *gst_buffer_get_nvds_batch_meta(GstBuffer *buffer);

void nvds_acquire_meta_lock(NvDsBatchMeta *batch);
void nvds_release_meta_lock(NvDsBatchMeta *batch);

NvDsFrameMeta *nvds_acquire_frame_meta_from_pool(NvDsBatchMeta *batch);
NvDsObjectMeta *nvds_acquire_obj_meta_from_pool(NvDsBatchMeta *batch);
NvDsDisplayMeta *nvds_acquire_display_meta_from_pool(NvDsBatchMeta *batch);
NvDsUserMeta *nvds_acquire_user_meta_from_pool(NvDsBatchMeta *batch);
void nvds_add_frame_meta_to_batch(NvDsBatchMeta *batch, NvDsFrameMeta *frame);
void nvds_add_obj_meta_to_frame(NvDsFrameMeta *frame, NvDsObjectMeta *object,
                                NvDsObjectMeta *parent);
void nvds_add_display_meta_to_frame(NvDsFrameMeta *frame, NvDsDisplayMeta *display);
void nvds_add_user_meta_to_batch(NvDsBatchMeta *batch, NvDsUserMeta *user);

NvDsUserMeta *nvds_set_input_system_timestamp(GstBuffer *buffer, gchar *element);
gboolean nvds_set_output_system_timestamp(GstBuffer *buffer, gchar *element);

G_END_DECLS
