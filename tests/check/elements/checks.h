/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Assertions about buffers, structures and messages. */
#pragma once

#include <gst/check/gstcheck.h>

#include "tests/check/reference.h"

/* A picture as the default properties scale it. */
RefSlot whole(const RefPicture *picture);
RefSlot part(const RefPicture *picture, GppRect crop);
/* A tensor with the default properties. */
RefOutput plain_tensor(int width, int height);
/* The video that `caps` describe, with the buffer's own strides. */
RefOutput video_output(const GstCaps *caps, GstBuffer *buffer);

/* `what` names the case in a failure. */
void check_slot(const char *what, GstBuffer *buffer, int index, RefSlot slot, RefOutput output);
/* All of a tensor with the default properties. */
void check_plain_tensor(GstBuffer *tensor, RefSlot slot, int width, int height);
/* Slot `index` of `batch` has the bytes of `single`. */
void check_slot_bytes(GstBuffer *batch, int index, GstBuffer *single);
void check_same_bytes(GstBuffer *a, GstBuffer *b);

/* The structure has these fields, written as in "width=2, layout=nchw". */
void check_fields(const GstStructure *structure, const char *fields, ...) G_GNUC_PRINTF(2, 3);
/* An error or warning has each of `words`, which are split by '|'. */
void check_words(GstMessage *message, const char *words);
/* Empties the bus, which must hold no error or warning. */
void check_no_complaint(GstBus *bus);
/* The buffer's regions of interest, written as in "face 7 1,2,30,40; car 8 5,6,70,80". */
char *describe_regions(GstBuffer *buffer);
void check_regions(GstBuffer *buffer, const char *expected);

/* The contents of the buffer's one GstGpuPreprocMeta. */
const GstStructure *meta_of(GstBuffer *buffer);
int meta_n_slots(const GstStructure *meta);
const GstStructure *meta_slot(const GstStructure *meta, int index);
const GstStructure *slot_of(GstBuffer *buffer, int index);
