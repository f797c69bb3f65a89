/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an element does for its engine: it talks to its neighbours, and to the bus. */
#pragma once

#include "lib/engine/object.h"

/* A custom query that goes downstream before the output is decided. A model answers with the string
 * fields `recipe` and `config`, which hold where the user has set neither. */
#define GPP_PREPROCESSING_QUERY "gpupreproc-preprocessing"
bool gpp_query_is_preprocessing(GstQuery *query);

typedef struct GppClient {
    GppEngine engine; /* first: see object.h */
    GstPad *src_pad;
    guint backends_announced;
    bool has_answered_allocation;
} GppClient;

void gpp_client_init(GppClient *client, gpointer element, GppRole role, GstPad *src_pad);

/* These post their errors. */
gboolean gpp_client_start(GppClient *client);
void gpp_client_stop(GppClient *client);
/* Also posts the geometry messages, and announces a new back end. */
GstFlowReturn gpp_client_pull(GppClient *client, GstBuffer **output);

/* Asks the model downstream for its preprocessing, and then refreshes the engine. */
gboolean gpp_client_consult_model(GppClient *client, GError **error);
/* Decides an output with downstream. The caller gives it to the engine, and sends the caps. */
gboolean gpp_client_negotiate(GppClient *client, const GppDemand *demand, GppOutput *output,
                              GError **error);
/* Whether the engine's output has other caps than those that were sent. */
bool gpp_client_needs_new_caps(GppClient *client);

/* The video that the settings' back end can take on this machine. For any thread. */
GstCaps *gpp_client_sink_caps(GppClient *client);
/* Takes those caps, and returns them with the frame rates that give downstream the rates that it
 * asks for. `settings` may be NULL. */
GstCaps *gpp_pass_rates_upstream(const GppSettings *settings, const GstCaps *downstream,
                                 GstCaps *ours);
void gpp_client_propose_allocation(GppClient *client, GstQuery *query);
/* FALSE for any other query, and if we have no such context. For any thread. */
gboolean gpp_client_answer_context_query(GppClient *client, GstQuery *query);

void gpp_client_add_pad_templates(gpointer klass, GppRole role, GType sink_type, GType src_type);
