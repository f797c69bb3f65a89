/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rule for which frames share a batch, and when that batch goes out. docs/cameras.md gives it
 * in words. It knows no pads, threads or clocks: the caller holds a lock, and says what time it is.
 * All times are running times, and `now` is GST_CLOCK_TIME_NONE while no clock runs. */
#pragma once

#include <gst/gst.h>
#include <stdbool.h>

/* The most frames that a live camera has waiting, and the most new ones that it may send while
 * downstream has one batch. Then it is held back, so that a consumer that has stopped stops it too.
 */
#define GPP_SCHEDULE_MAX_FRAMES 24
/* The same for a source that is not live. With fewer, its decoder idles while the model runs. */
#define GPP_SCHEDULE_READ_AHEAD 4
/* Timestamps are rounded to nanoseconds or, in many containers, to milliseconds. Without this
 * margin a frame that begins just as a batch's period ends would sometimes count as within it. */
#define GPP_SCHEDULE_SLACK GST_MSECOND
/* A live frame's timestamp is not believed when it is further ahead of the clock than this. */
#define GPP_SCHEDULE_FAR_AHEAD GST_SECOND
/* For so long a live camera's late frames are dropped, and a silent camera is waited for. */
#define GPP_SCHEDULE_PATIENCE (GST_SECOND / 2)
/* A camera that is late through silence is lost after so much more of it. */
#define GPP_SCHEDULE_LOST_AFTER (3 * GST_SECOND / 2)

typedef struct GppTimedFrame {
    gpointer data;           /* the caller's; NULL for a gap */
    GstClockTime start, end; /* either may be unknown */
    double speed;            /* the playback rate, without its sign */

    /* The schedule's own. */
    GstClockTime arrival;
    bool joins_next; /* its timestamp is of no use, so it fits any batch */
} GppTimedFrame;

typedef enum GppCameraState {
    GPP_CAMERA_ON_TIME,
    GPP_CAMERA_LATE,
    GPP_CAMERA_LOST,
} GppCameraState;

typedef struct GppCamera {
    /* What the caller says of it. */
    bool live;
    bool ended;                    /* nothing follows the frames that wait */
    bool between_segments;         /* nothing follows them until the others have caught up */
    bool paced;                    /* it may be faster than the rate that downstream asks for */
    GstClockTime nominal_interval; /* by its caps, or 0 */

    /* What the caller reads. */
    GppCameraState state;
    gpointer taken; /* its frame in the latest batch, or NULL */
    guint64 dropped, missed;

    /* The schedule's own. */
    GQueue waiting; /* of GppTimedFrame, oldest first */
    GstClockTime last_stamp, last_arrival, late_since;
    GstClockTime interval; /* the mean time between its latest frames, or 0 */
    int n_while_busy;
    bool awaited;
} GppCamera;

typedef struct GppSchedule {
    /* What the caller says. */
    GPtrArray *cameras;
    void (*drop)(GppCamera *camera, gpointer data);
    GstClockTime period;       /* one output frame's duration */
    GstClockTime latency;      /* from a batch's start to its deadline; NONE if nothing is live */
    GstClockTime sink_latency; /* until so long after its start, sinks hold a batch on purpose */
    GstClockTime start_time;   /* frames that are over by then are dropped */
    bool leaky;

    /* What the caller reads: when to ask for a batch again, unless a frame asks sooner. */
    GstClockTime due;

    /* The schedule's own. */
    GstClockTime last_start; /* of the latest batch */
    GstClockTime cutoff;     /* live frames before this are late */
    GstClockTime next_start; /* of the batch that is waiting for frames */
    GstClockTime sent_at, not_before;
    GstClockTime shortest_interval;
    int n_awaited;
    int n_slow;  /* batches in a row that took downstream longer than that interval */
    bool busy;   /* downstream has a batch */
    bool behind; /* the next batch takes the newest frames */
} GppSchedule;

typedef struct GppBatchTime {
    GstClockTime start, duration;
    GppCamera *leader; /* whose frame is the earliest; NULL for a gap in all cameras */
} GppBatchTime;

void gpp_schedule_init(GppSchedule *schedule, void (*drop)(GppCamera *camera, gpointer data));
void gpp_schedule_clear(GppSchedule *schedule);
/* Lets time start again, as after a flush. */
void gpp_schedule_restart(GppSchedule *schedule);

/* Forgets a camera's frames, without handing them to `drop`, and its past. Its totals stay. A new
 * camera is zeroed and then reset. */
void gpp_camera_reset(GppCamera *camera);
/* While this is false the camera must wait. Taking a batch and finishing one both make room. */
bool gpp_camera_has_room(const GppCamera *camera);

/* Returns whether gpp_schedule_next() should be called before `due`. That is so a few times for
 * each batch, however many cameras there are. */
bool gpp_schedule_add(GppSchedule *schedule, GppCamera *camera, GppTimedFrame frame,
                      GstClockTime now);

/* Takes the next batch if it is due, and sets each camera's `taken`. gpp_schedule_finish() must
 * follow when downstream has returned. Either way it brings the cameras' states up to date. */
bool gpp_schedule_next(GppSchedule *schedule, GstClockTime now, GppBatchTime *batch);
void gpp_schedule_finish(GppSchedule *schedule, GstClockTime now);
