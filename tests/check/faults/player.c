/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/faults/player.h"

#include <glib/gstdio.h>
#include <gst/allocators/allocators.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gst/inference/runtime.h"
#include "tests/check/onnx-model.h"

#define PATIENCE (60 * GST_SECOND)

struct Player {
    GstElement *pipeline, *subject;
    char *model_folder, *model;
    Outcome outcome;
};

static void receive(GstElement *sink, GstBuffer *buffer, GstPad *pad, Player *player)
{
    Outcome *outcome = &player->outcome;
    GstMapInfo map;
    outcome->unmappable = outcome->unmappable || !gst_buffer_map(buffer, &map, GST_MAP_READ);
    if (outcome->unmappable)
        return;
    g_ptr_array_add(outcome->outputs, g_bytes_new(map.data, map.size));
    gst_buffer_unmap(buffer, &map);
}

/* A memfd passes for a dma-buf with everything but a real driver. */
static GstPadProbeReturn move_to_dma_buf(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    GstBuffer *frame = info->data = gst_buffer_make_writable(info->data);
    const int fd = memfd_create("frame", MFD_CLOEXEC);
    GstMapInfo map;
    if (!gst_buffer_map(frame, &map, GST_MAP_READ) ||
        write(fd, map.data, map.size) != (ssize_t)map.size ||
        ftruncate(fd, GST_ROUND_UP_N(map.size, 4096)))
        g_error("Cannot write a memfd");
    gst_buffer_unmap(frame, &map);

    g_autoptr(GstAllocator) allocator = gst_dmabuf_allocator_new();
    gst_buffer_replace_all_memory(
        frame, gst_dmabuf_allocator_alloc(allocator, fd, gst_buffer_get_size(frame)));
    return GST_PAD_PROBE_OK;
}

/* A classifier of colours, with an input that gpuinfer has to make. */
static void give_model(Player *player, GstElement *infer)
{
    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "image", ONNX_FLOAT32, "N,3,H,W");
    onnx_model_input(model, "pixel_mask", ONNX_INT64, "N,H,W");
    onnx_model_node(model, "ReduceMean", "image", "scores", "axes=[2,3] keepdims=0");
    onnx_model_output(model, "scores", ONNX_FLOAT32, "N,3");
    player->model_folder = g_dir_make_tmp(NULL, NULL);
    player->model = onnx_model_save(model, player->model_folder);
    g_object_set(infer, "model", player->model, NULL);
}

Player *player_new(const char *description, const char *backend)
{
    if (strstr(description, "gpuinfer") && !gpp_runtime_open(NULL, NULL))
        return NULL;
    g_autofree char *whole =
        g_strconcat(description, " ! fakesink name=sink signal-handoffs=true", NULL);
    g_autoptr(GError) error = NULL;
    GstElement *pipeline = gst_parse_launch_full(whole, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    if (g_error_matches(error, GST_PARSE_ERROR, GST_PARSE_ERROR_NO_SUCH_ELEMENT))
        return NULL;
    if (error)
        g_error("%s: %s", description, error->message);

    Player *player = g_new0(Player, 1);
    player->pipeline = gst_object_ref_sink(pipeline);
    player->subject = gst_bin_get_by_name(GST_BIN(pipeline), "subject");
    gst_util_set_object_arg(G_OBJECT(player->subject), "backend", backend);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    g_signal_connect(sink, "handoff", G_CALLBACK(receive), player);
    g_autoptr(GstElement) dmabuf = gst_bin_get_by_name(GST_BIN(pipeline), "dmabuf");
    if (dmabuf)
        gst_pad_add_probe(dmabuf->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, move_to_dma_buf, NULL,
                          NULL);
    g_autoptr(GstElement) infer = gst_bin_get_by_name(GST_BIN(pipeline), "infer");
    if (infer)
        give_model(player, infer);
    return player;
}

static void load_film(Player *player, Film film)
{
    for (const GList *child = GST_BIN_CHILDREN(player->pipeline); child; child = child->next) {
        if (!g_object_class_find_property(G_OBJECT_GET_CLASS(child->data), "pattern"))
            continue;
        gst_util_set_object_arg(child->data, "pattern", film == FILM_FIRST ? "colors" : "smpte100");
        g_object_set(child->data, "horizontal-speed", 7, NULL);
    }
}

static char *text_of(GstMessage *message)
{
    g_autoptr(GError) error = NULL;
    gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error, NULL);
    return g_strdup(error->message);
}

static void await_end(Player *player)
{
    Outcome *outcome = &player->outcome;
    for (;;) {
        g_autoptr(GstMessage) message =
            gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(player->pipeline), PATIENCE,
                                       GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
        if (!message)
            g_error("The pipeline hangs");
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
            outcome->error = text_of(message);
            outcome->error_is_ours =
                g_str_has_prefix(G_OBJECT_TYPE_NAME(GST_MESSAGE_SRC(message)), "GstGpu");
        }
        if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_WARNING)
            return;
        if (!outcome->warning)
            outcome->warning = text_of(message);
    }
}

/* After a restart, GStreamer's Vulkan elements would use the old device's commands on a new one. */
static void replace_element(GstBin *pipeline, const char *name)
{
    g_autoptr(GstElement) used = gst_bin_get_by_name(pipeline, name);
    if (!used)
        return;
    GstPad *before = GST_PAD_PEER(used->sinkpads->data), *after = GST_PAD_PEER(used->srcpads->data);
    GstElement *fresh = gst_element_factory_create(gst_element_get_factory(used), name);
    gst_bin_remove(pipeline, used);
    gst_bin_add(pipeline, fresh);
    gst_pad_link_full(before, fresh->sinkpads->data, GST_PAD_LINK_CHECK_NOTHING);
    gst_pad_link_full(fresh->srcpads->data, after, GST_PAD_LINK_CHECK_NOTHING);
}

static void note_execution(Player *player)
{
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(player->subject, "active-backend", &player->outcome.backend, "stats", &stats,
                 NULL);
    player->outcome.input_route = g_strdup(gst_structure_get_string(stats, "input-route"));
}

Outcome player_play(Player *player, Film film)
{
    player->outcome = (Outcome){g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    replace_element(GST_BIN(player->pipeline), "upload");
    replace_element(GST_BIN(player->pipeline), "download");
    load_film(player, film);
    gst_element_set_state(player->pipeline, GST_STATE_PLAYING);
    await_end(player);
    /* Other threads may go on after an error. */
    if (player->outcome.error)
        player_stop(player);
    else
        note_execution(player);
    return player->outcome;
}

void player_drain(Player *player)
{
    g_autoptr(GstQuery) drain = gst_query_new_drain();
    gst_pad_query(player->subject->sinkpads->data, drain);
}

void player_stop(Player *player)
{
    if (gst_element_set_state(player->pipeline, GST_STATE_NULL) != GST_STATE_CHANGE_SUCCESS)
        g_error("The pipeline does not stop");
}

bool player_free(Player *player)
{
    player_stop(player);
    gst_object_unref(player->pipeline);
    /* A bin finishes its state changes on a thread that may hold it a little longer. */
    const gint64 deadline = g_get_monotonic_time() + 5 * G_USEC_PER_SEC;
    while (GST_OBJECT_REFCOUNT_VALUE(player->subject) > 1 && g_get_monotonic_time() < deadline)
        g_usleep(100);
    const bool unused = GST_OBJECT_REFCOUNT_VALUE(player->subject) == 1;
    gst_object_unref(player->subject);
    if (player->model) {
        g_remove(player->model);
        g_rmdir(player->model_folder);
    }
    g_free(player->model);
    g_free(player->model_folder);
    g_free(player);
    return unused;
}

void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->outputs, g_ptr_array_unref);
    g_free(outcome->backend);
    g_free(outcome->input_route);
    g_free(outcome->error);
    g_free(outcome->warning);
}

bool message_says(const char *message, const char *pattern)
{
    return message && g_regex_match_simple(pattern, message, G_REGEX_CASELESS, 0);
}
