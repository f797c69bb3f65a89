/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/postproc-model.h"

#include "gst/decode/labels.h"
#include "lib/log.h"
#include "lib/output.h"
#include "lib/settings/text/file.h"

/* What GStreamer's yolov8tensordec looks for. */
#define STOCK_YOLO_ID "yolo-v8-out"

static void forget_model(GppModelReader *reader)
{
    g_clear_pointer(&reader->labels, g_ptr_array_unref);
    g_clear_pointer(&reader->labels_origin, g_free);
    g_clear_pointer(&reader->modelinfo, g_key_file_unref);
    reader->has_labels = reader->has_decoder = false;
}

void gpp_model_reader_clear(GppModelReader *reader)
{
    forget_model(reader);
    g_free(reader->labels_path);
    g_clear_pointer(&reader->given_labels, g_ptr_array_unref);
    g_clear_pointer(&reader->info, gpp_model_info_unref);
    g_clear_pointer(&reader->outputs, g_array_unref);
    *reader = (GppModelReader){0};
}

gboolean gpp_model_reader_configure(GppModelReader *reader, GppDecoderChoice choice,
                                    const char *labels_path, GError **error)
{
    forget_model(reader);
    reader->choice = choice;
    g_free(reader->labels_path);
    reader->labels_path = g_strdup(labels_path);
    g_clear_pointer(&reader->given_labels, g_ptr_array_unref);
    if (!labels_path || !*labels_path)
        return TRUE;
    reader->given_labels = gpp_labels_read(labels_path, error);
    if (reader->given_labels && !reader->given_labels->len)
        return gpp_fail(
            error, GPP_ERROR_SETTINGS,
            "labels=%s has no id2label, label_names or names; give a file with one name "
            "a line",
            labels_path);
    return reader->given_labels != NULL;
}

gboolean gpp_model_reader_set_caps(GppModelReader *reader, const GstCaps *caps, GppModelInfo *info,
                                   GError **error)
{
    if (info != reader->info)
        forget_model(reader);
    g_clear_pointer(&reader->info, gpp_model_info_unref);
    g_clear_pointer(&reader->outputs, g_array_unref);
    reader->info = info;
    reader->has_decoder = false;

    const GstStructure *structure = gst_caps_get_structure(caps, 0);
    const char *dimensions = gst_structure_get_string(structure, "dimensions");
    const char *types = gst_structure_get_string(structure, "types");
    reader->outputs = gpp_arrays_parse(dimensions ? dimensions : "", types ? types : "", error);
    for (guint i = 0; reader->outputs && info && i < MIN(info->n_outputs, reader->outputs->len);
         i++)
        g_array_index(reader->outputs, GppArray, i).name = info->outputs[i].name;
    return reader->outputs != NULL;
}

static gboolean read_labels_beside(GppModelReader *reader, const char *name, GError **error)
{
    g_autofree char *path = gpp_model_info_find_file(reader->info, name);
    if (reader->labels || !path)
        return TRUE;
    g_autoptr(GPtrArray) labels = gpp_labels_read(path, error);
    if (labels && labels->len) {
        reader->labels = g_ptr_array_ref(labels);
        reader->labels_origin = g_steal_pointer(&path);
    }
    return labels != NULL;
}

static gboolean find_labels(GppModelReader *reader, GError **error)
{
    const char *names = reader->info ? gpp_model_info_metadata(reader->info, "names") : NULL;
    g_autoptr(GPtrArray) own =
        names ? gpp_labels_from_python(names, reader->given_labels ? NULL : error) : NULL;
    const bool has_own = own && own->len;
    if (reader->given_labels) {
        reader->labels = g_ptr_array_ref(reader->given_labels);
        reader->labels_origin = g_strconcat("labels=", reader->labels_path, NULL);
        if (!has_own || own->len == reader->labels->len)
            return TRUE;
        return gpp_fail(
            error, GPP_ERROR_SETTINGS,
            "%s has %u names, but the model has %u classes; give a file with one name a "
            "line for each class, or leave labels unset for the model's own",
            reader->labels_origin, reader->labels->len, own->len);
    }
    if (names && !own)
        return FALSE;
    if (has_own) {
        reader->labels = g_steal_pointer(&own);
        reader->labels_origin = g_strdup("The model's metadata");
    }
    return !reader->info || (read_labels_beside(reader, "config.json", error) &&
                             read_labels_beside(reader, "labels.txt", error));
}

static bool has_input(const GppModelInfo *info, const char *name)
{
    for (guint i = 0; info && i < info->n_inputs; i++)
        if (g_str_equal(info->inputs[i].name, name))
            return true;
    return false;
}

static GppArray *outputs_of(const GppModelReader *reader)
{
    return (GppArray *)reader->outputs->data;
}

static gboolean choose_decoder(GppModelReader *reader, const GppGeometry *geometry, GError **error)
{
    const int n_outputs = (int)reader->outputs->len;
    g_autofree GppArray *shares = g_new(GppArray, n_outputs);
    g_autofree bool *batched = g_new(bool, n_outputs);
    bool all_batched = true;
    for (int i = 0; i < n_outputs; i++)
        all_batched &= batched[i] =
            gpp_array_slot(&outputs_of(reader)[i], geometry->batch_size, 0, &shares[i]);

    const GppModelFacts facts = {
        .outputs = shares,
        .n_outputs = n_outputs,
        .width = geometry->width,
        .height = geometry->height,
        .metadata = reader->info ? reader->info->metadata : NULL,
        .has_pixel_mask = has_input(reader->info, "pixel_mask"),
        .n_labels = reader->labels ? (int)reader->labels->len : 0,
        .labels_origin = reader->labels_origin,
    };
    GppDecoder *decoder = &reader->decoder;
    if (!gpp_decoder_init(decoder, reader->choice, &facts, all_batched ? error : NULL)) {
        if (all_batched)
            return FALSE;
    } else if (batched[decoder->scores] && batched[decoder->boxes] && batched[decoder->classes]) {
        GST_INFO("Decoding the outputs as %s", decoder->name);
        return TRUE;
    }
    g_autofree char *outputs = gpp_arrays_describe(outputs_of(reader), n_outputs);
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "The model's outputs (%s) do not all start with an axis for the batch of %d; "
                    "use batch-size=1, or set decoder=raw to read them yourself",
                    outputs, geometry->batch_size);
}

static gboolean prepare_decoder(GppModelReader *reader, const GppGeometry *geometry, GError **error)
{
    if (!reader->has_labels) {
        forget_model(reader);
        if (!find_labels(reader, error))
            return FALSE;
        reader->has_labels = true;
    }
    if (!reader->has_decoder || reader->batch_size != geometry->batch_size ||
        reader->decoder.width != geometry->width || reader->decoder.height != geometry->height)
        reader->has_decoder = choose_decoder(reader, geometry, error);
    reader->batch_size = geometry->batch_size;
    return reader->has_decoder;
}

typedef struct Mapped {
    GstMemory *memory;
    GstMapInfo map;
} Mapped;

static void unmap(gpointer data)
{
    Mapped *mapped = data;
    gst_memory_unmap(mapped->memory, &mapped->map);
    gst_memory_unref(mapped->memory);
    g_free(mapped);
}

/* Takes the memory. */
static GBytes *map_memory(GstMemory *memory)
{
    Mapped mapped = {memory};
    if (memory && gst_memory_map(memory, &mapped.map, GST_MAP_READ))
        return g_bytes_new_with_free_func(mapped.map.data, mapped.map.size, unmap,
                                          g_memdup2(&mapped, sizeof mapped));
    g_clear_pointer(&memory, gst_memory_unref);
    return NULL;
}

/* Each output has a memory of its own, unless they are more than a buffer holds, and are joined. */
static GPtrArray *map_outputs(const GppModelReader *reader, GstBuffer *buffer, GError **error)
{
    const guint n_outputs = reader->outputs->len;
    const bool apart = gst_buffer_n_memory(buffer) == n_outputs;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GBytes) joined = apart ? NULL : map_memory(gst_buffer_get_all_memory(buffer));
    size_t offset = 0;
    for (guint i = 0; i < n_outputs; i++) {
        const size_t size = gpp_array_bytes(&outputs_of(reader)[i]);
        g_autoptr(GBytes) own = apart && size ? map_memory(gst_buffer_get_memory(buffer, i)) : NULL;
        GBytes *bytes = apart ? own : joined;
        if (size && (!bytes || g_bytes_get_size(bytes) < offset + size)) {
            g_autofree char *outputs = gpp_arrays_describe(outputs_of(reader), (int)n_outputs);
            g_set_error(error, GPP_ERROR, GPP_ERROR_FRAME,
                        "A buffer of %zu bytes does not hold the outputs that its caps say (%s); "
                        "check the shapes and types that the inference element was given",
                        gst_buffer_get_size(buffer), outputs);
            return NULL;
        }
        g_ptr_array_add(all,
                        size ? g_bytes_new_from_bytes(bytes, offset, size) : g_bytes_new("", 0));
        offset += apart ? 0 : size;
    }
    return g_steal_pointer(&all);
}

static GppArray share_of(const GppModelReader *reader, const GPtrArray *mapped, guint index,
                         const GppGeometry *geometry, const GppSlotInfo *slot)
{
    GppArray whole = outputs_of(reader)[index], share;
    whole.data = g_bytes_get_data(mapped->pdata[index], NULL);
    gpp_array_slot(&whole, geometry->batch_size, slot->index, &share);
    return share;
}

static gboolean decode_slot(const GppModelReader *reader, const GPtrArray *mapped,
                            const GppGeometry *geometry, const GppSlotInfo *slot, float threshold,
                            GppFrameResults *frame, GError **error)
{
    g_autofree GppArray *shares = g_new(GppArray, mapped->len);
    for (guint i = 0; i < mapped->len; i++)
        shares[i] = share_of(reader, mapped, i, geometry, slot);
    GppRect picture = {0, 0, geometry->width, geometry->height};
    gpp_rect_clip(slot->mapping.scaled, picture, &picture);

    const guint first = frame->results.list->len;
    const GppDecoding decoding = {&reader->decoder, shares,
                                  (GppBox){picture.x, picture.y, picture.width, picture.height},
                                  threshold, &frame->results};
    if (!gpp_decode(&decoding, error)) {
        g_array_set_size(frame->results.list, first);
        return FALSE;
    }
    const GppResultSlot place = {
        .number = frame->slots->len,
        .mapping = &slot->mapping,
        .width = geometry->width,
        .height = geometry->height,
        .frame_width = slot->frame.width,
        .frame_height = slot->frame.height,
        .is_tile = slot->region_origin == GPP_REGION_OF_SETTINGS,
    };
    gpp_results_to_frame(&frame->results, first, &place);
    const GppResultRegion region = {slot->region_id, slot->region_index, slot->region_origin};
    g_array_append_val(frame->slots, region);
    if (!frame->labels && reader->labels)
        frame->labels = g_ptr_array_ref(reader->labels);
    return TRUE;
}

/* GStreamer's decoders know a tensor by the id and order in the .modelinfo beside the model. The
 * element that reads that file for the preprocessing reports what is wrong with it. */
static GKeyFile *read_modelinfo(const GppModelInfo *info)
{
    GKeyFile *file = g_key_file_new();
    g_autofree char *name = info ? g_path_get_basename(info->path) : NULL;
    for (int attempt = 0; name && attempt < 2; attempt++) {
        g_autofree char *file_name = g_strconcat(name, ".modelinfo", NULL);
        g_autofree char *path = gpp_model_info_find_file(info, file_name);
        g_autofree char *text = path ? gpp_read_text_file(path, 1, NULL) : NULL;
        if (text && g_key_file_load_from_data(file, text, -1, G_KEY_FILE_NONE, NULL))
            break;
        if (strrchr(name, '.'))
            *strrchr(name, '.') = '\0';
    }
    return file;
}

/* yolov8tensordec takes a column's centre and size to be in the frame's pixels. */
static GBytes *move_yolo_boxes(const GppArray *table, const GppMapping *mapping)
{
    size_t rows, columns;
    if (table->type != GPP_SCALAR_FLOAT32 || !gpp_array_as_table(table, &rows, &columns) ||
        rows < 5)
        return NULL;
    float *numbers = g_memdup2(table->data, gpp_array_bytes(table));
    float *x = numbers, *y = x + columns, *width = y + columns, *height = width + columns;
    for (size_t i = 0; i < columns; i++) {
        GppBox box = {x[i] - width[i] / 2, y[i] - height[i] / 2, width[i], height[i]};
        if (!gpp_mapping_box_to_frame(mapping, &box))
            box = (GppBox){0};
        x[i] = (float)(box.x + box.width / 2);
        y[i] = (float)(box.y + box.height / 2);
        width[i] = (float)box.width;
        height[i] = (float)box.height;
    }
    return g_bytes_new_take(numbers, gpp_array_bytes(table));
}

static void keep_slot(GppModelReader *reader, const GPtrArray *mapped, const GppGeometry *geometry,
                      const GppSlotInfo *slot, GppFrameResults *frame)
{
    if (!reader->modelinfo)
        reader->modelinfo = read_modelinfo(reader->info);
    for (guint i = 0; i < mapped->len; i++) {
        const GppArray share = share_of(reader, mapped, i, geometry, slot);
        const char *start = g_bytes_get_data(mapped->pdata[i], NULL);
        g_autoptr(GBytes) data =
            g_bytes_new_from_bytes(mapped->pdata[i], start ? (const char *)share.data - start : 0,
                                   gpp_array_bytes(&share));
        g_autofree char *name = *share.name ? g_strdup(share.name) : g_strdup_printf("%u", i);
        g_autofree char *id = g_key_file_get_string(reader->modelinfo, name, "id", NULL);
        g_autofree char *order = g_key_file_get_string(reader->modelinfo, name, "dims-order", NULL);
        g_autoptr(GBytes) moved =
            g_strcmp0(id, STOCK_YOLO_ID) ? NULL : move_yolo_boxes(&share, &slot->mapping);
        const GppRawOutput raw = {
            .name = name,
            .dtype = gpp_scalar_name(share.type),
            .rank = share.rank,
            .shape = share.shape,
            .data = data,
            .stock_id = id ? id : name,
            .stock_data = moved ? moved : data,
            .is_column_major = !g_strcmp0(order, "col-major"),
        };
        g_ptr_array_add(frame->outputs, gpp_raw_output_new(&raw, geometry, slot));
    }
}

gboolean gpp_model_reader_read(GppModelReader *reader, GstBuffer *buffer,
                               const GppGeometry *geometry, float threshold,
                               GppFrameResults *const *results, GError **error)
{
    const bool is_raw = reader->choice == GPP_DECODER_RAW;
    if (!reader->outputs)
        return gpp_fail(error, GPP_ERROR_NEGOTIATION, "The model's outputs came without caps");
    if (!is_raw && !prepare_decoder(reader, geometry, error))
        return FALSE;
    g_autoptr(GPtrArray) mapped = map_outputs(reader, buffer, error);
    for (int i = 0; mapped && i < geometry->n_slots; i++) {
        const GppSlotInfo *slot = &geometry->slots[i];
        if (results[i] && is_raw)
            keep_slot(reader, mapped, geometry, slot, results[i]);
        else if (results[i] &&
                 !decode_slot(reader, mapped, geometry, slot, threshold, results[i], error))
            return FALSE;
    }
    return mapped != NULL;
}
