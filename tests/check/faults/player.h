/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A short pipeline around one of our elements, which can be played again and again. */
#pragma once

#include <gst/gst.h>
#include <stdbool.h>

typedef struct Player Player;

/* Two different films, so that memory left by one run does not hold the next one's result. */
typedef enum Film {
    FILM_FIRST,
    FILM_SECOND,
    N_FILMS,
} Film;

typedef struct Outcome {
    GPtrArray *outputs; /* of GBytes, up to the first that could not be mapped */
    bool unmappable;
    char *backend, *input_route;
    /* The first of each on the bus, or NULL. */
    char *error, *warning;
    bool error_is_ours;
} Outcome;

/* `description` starts with videotestsrc, names our element "subject", and lacks the sink. NULL if
 * an element is missing. */
Player *player_new(const char *description, const char *backend);
/* Plays up to the end or an error, and leaves the pipeline so. */
Outcome player_play(Player *player, Film film);
/* Returns when our element's threads have let go of all frames. */
void player_drain(Player *player);
void player_stop(Player *player);
/* Returns whether our element has gone too. */
bool player_free(Player *player);

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* Whether a message, which may be NULL, matches the regular expression in any case. */
bool message_says(const char *message, const char *pattern);

/* A cause, and then the advice that helps against that cause. */
#define SAYS_OUT_OF_MEMORY "(out of|no) (\\w+ )?memory.*[;.] .*(use (a )?smaller|free some)"
#define SAYS_DEVICE_LOST "(device was lost|cannot recover).*; restart the"
