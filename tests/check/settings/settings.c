/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties, alone and together, mean what they say or are an error. */
#include <glib/gstdio.h>
#include <gst/gst.h>
#include <locale.h>
#include <string.h>

#include "lib/engine/object.h"

#define PREPROCESS "[property]\nnetwork-input-shape=4;3;48;64\n"
#define TWO_GROUPS                                                                    \
    PREPROCESS "target-unique-ids=3;4\ntensor-name=input:0\n"                         \
               "[group-0]\nsrc-ids=1;0\nprocess-on-roi=1\nroi-params-src-1=5;6;7;8\n" \
               "roi-params-src-0=1;2;3;4;10;20;30;40\n"                               \
               "[group-1]\nsrc-ids=-1\nprocess-on-roi=0\nroi-params-src-2=1;1;1;1\ninterval=2\n"

static char *folder;

static void set_key(GppKeyValues *keys, const char *name, const char *text)
{
    static const GType types[] = {[GPP_KEY_TYPE_BOOLEAN] = G_TYPE_BOOLEAN,
                                  [GPP_KEY_TYPE_INT] = G_TYPE_INT,
                                  [GPP_KEY_TYPE_SIZE] = G_TYPE_INT,
                                  [GPP_KEY_TYPE_REAL] = G_TYPE_DOUBLE,
                                  [GPP_KEY_TYPE_TEXT] = G_TYPE_STRING};
    int key = 1;
    while (!g_str_equal(gpp_keys[key].name, name))
        g_assert_cmpint(++key, <, GPP_N_KEYS);
    const GppKeyInfo *info = &gpp_keys[key];
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_init(&value, info->type == GPP_KEY_TYPE_ENUM ? gpp_enum_type(info->enumeration)
                                                         : types[info->type]);
    g_assert_true(gst_value_deserialize(&value, text));
    gpp_key_values_set(keys, key, &value);
}

/* `properties` are as in "width=2 fit=crop". `config` is a file's text, or NULL. */
static const GppSettings *new_settings(const char *properties, const char *config, GError **error)
{
    GppKeyValues keys;
    gpp_key_values_init(&keys);
    g_auto(GStrv) words = g_strsplit_set(properties, " =", -1);
    for (char **word = words; *word; word += 2)
        set_key(&keys, word[0], word[1]);
    g_autofree char *path = g_build_filename(folder, "config", NULL);
    if (config) {
        g_assert_true(g_file_set_contents_full(path, config, -1, 0, 0600, NULL));
        set_key(&keys, "config", path);
    }
    const GppSettings *settings = gpp_settings_new(&keys, NULL, error);
    gpp_key_values_clear(&keys);
    g_remove(path);
    return settings;
}

typedef struct Case {
    const char *properties, *config;
    /* The regions and the length of their list; or part of an error, after a "!", or of a warning,
     * after a "?". */
    const char *expected;
} Case;

static char *outcome(const Case *test)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GppSettingsRef) settings = new_settings(test->properties, test->config, &error);
    GppModelInput model = settings ? settings->model : (GppModelInput){0};
    GppEncoding encoding;
    if (!settings || !gpp_settings_complete_values(settings, &model, &error) ||
        !gpp_plan_encoding(&model.values, &encoding, &error))
        return g_strconcat("!", error->message, NULL);
    if (gpp_settings_warning(settings, &model))
        return g_strconcat("?", gpp_settings_warning(settings, &model), NULL);
    return g_strdup_printf(
        "%s %u", gpp_enum_nick(GPP_ENUM_REGIONS, gpp_settings_number(settings, GPP_KEY_REGIONS)),
        settings->region_list->len);
}

static void check_cases(const Case *cases, size_t count)
{
    for (const Case *test = cases; test < cases + count; test++) {
        g_autofree char *got = outcome(test);
        if (*got != *test->expected || !strstr(got, test->expected + 1))
            g_test_fail_printf("%s: got \"%s\", expected \"%s\"", test->properties, got,
                               test->expected);
    }
}

static void test_implied_regions(void)
{
    static const Case cases[] = {
        {"", NULL, "frame 0"},
        {"region-list=1,2,3,4;5,6,7,8", NULL, "list 2"},
        {"region-label=car", NULL, "meta 0"},
        {"tile-columns=2", NULL, "tiles 0"},
        {"tile-rows=3 tile-overlap=8", NULL, "tiles 0"},
        {"regions=frame region-list=1,2,3,4 tile-rows=3", NULL, "frame 1"},
        {"region-list=1,2,3,4 region-label=car", NULL, "!region-list and region-label"},
        {"region-label=car tile-rows=3", NULL, "!region-label and tile-rows"},
        {"region-label=,", NULL, "!names no label"},
        {"", "[property]\nprocess-mode=2", "meta 0"},
        {"", "[property]\nprocess-mode=1", "frame 0"},
        {"", PREPROCESS "process-on-frame=0", "meta 0"},
        {"", TWO_GROUPS, "list 2"},
        {"region-list=1,2,3,4", TWO_GROUPS, "list 1"},
        {"regions=frame", TWO_GROUPS, "frame 0"},
        {"", PREPROCESS "[group-0]\nsrc-ids=3\nprocess-on-roi=1\nroi-params-src-3=1;2;3;4",
         "list 1"},
        {"", PREPROCESS "[group-0]\nsrc-ids=-1\nprocess-on-roi=1\nroi-params-src-3=1;2;3;4",
         "list 1"},
        {"", PREPROCESS "[group-0]\nsrc-ids=0;3\nprocess-on-roi=1\nroi-params-src-3=1;2;3;4",
         "!add roi-params-src-0"},
    };
    check_cases(cases, G_N_ELEMENTS(cases));
}

static void test_values(void)
{
    static const Case cases[] = {
        {"mean=127.5 std=127.5", NULL, "!mean=127.5 suits pixels from 0 to 255, but scale"},
        {"mean=0,0,-1.5", NULL, "!mean=-1.5"},
        {"std=255", NULL, "!std=255 suits"},
        {"recipe=vit mean=127.5", NULL, "!scale"},
        {"", "{\"input_size\": [3, 8, 8], \"mean\": 124}", "!scale"},
        {"", "{\"image_mean\": 124}", "!scale"},
        {"", "{\"image_mean\": 124, \"do_rescale\": false}", "frame 0"},
        {"mean=1 std=2", NULL, "frame 0"},
        {"mean=127.5 scale=1/255", NULL, "frame 0"},
        {"recipe=caffe mean=127.5", NULL, "frame 0"},
        {"mean=127.5", "[property]\ngie-unique-id=1", "frame 0"},
        {"dtype=uint8 quant-scale=255", NULL, "!black and white both become 0"},
        {"dtype=int8 zero-point=128", NULL, "!black and white both become 127"},
        {"quant-scale=0.5", NULL, "?set dtype"},
        {"recipe=clip channel-order=bgr", NULL, "?keep their places"},
        {"recipe=vit channel-order=bgr", NULL, "frame 0"},
        {"", "[property]\nscaling-filter=2", "?on a Jetson"},
        {"", "[property]\nscaling-filter=2\nscaling-compute-hw=1", "frame 0"},
        {"window=100,4000", NULL, "frame 0"},
        {"window=100", NULL, "!window=100: expected"},
        {"window=9,9", NULL, "!below"},
        {"window=0,0.5", NULL, "!whole"},
        {"window=0,65536", NULL, "!65535"},
    };
    check_cases(cases, G_N_ELEMENTS(cases));
}

static void test_source_groups(void)
{
    g_autoptr(GppSettingsRef) settings = new_settings("", TWO_GROUPS, NULL);
    const GppDeepStream *file = settings->deepstream;
    g_assert_cmpstr(file->tensor_name, ==, "input:0");
    g_assert_cmpmem(file->target_ids->data, file->target_ids->len * sizeof(int), ((int[]){3, 4}),
                    2 * sizeof(int));
    const GppRect of_first[] = {{1, 2, 3, 4}, {10, 20, 30, 40}}, of_second = {5, 6, 7, 8};
    g_assert_cmpuint(settings->region_list->len, ==, G_N_ELEMENTS(of_first));
    for (size_t i = 0; i < G_N_ELEMENTS(of_first); i++)
        g_assert_cmpmem(&g_array_index(settings->region_list, GppOutline, i).box, sizeof(GppRect),
                        &of_first[i], sizeof(GppRect));
    g_assert_cmpmem(gpp_deepstream_source(file, 1)->rects->data, sizeof of_second, &of_second,
                    sizeof of_second);
    g_assert_null(gpp_deepstream_source(file, 2)->rects);
    g_assert_cmpint(gpp_deepstream_source(file, 2)->skipped_frames, ==, 2);
}

static void test_object_rules(void)
{
    g_autoptr(GppSettingsRef) settings = new_settings(
        "",
        PREPROCESS
        "process-on-frame=0\n[group-0]\nsrc-ids=0\nprocess-on-all-objects=0\n"
        "roi-params-src-0=0;0;100;100\noperate-on-class-ids=2;5\ninput-object-min-width=10\n"
        "input-object-max-height=50",
        NULL);
    const GppSourceRules *rules = gpp_settings_sole_source(settings);
    g_assert_null(gpp_deepstream_source(settings->deepstream, 1));
    g_assert_true(gpp_source_rules_accept(rules, (GppRect){99, 99, 10, 50}, 5));
    g_assert_true(gpp_source_rules_accept(rules, (GppRect){99, 99, 10, 50}, -1));
    g_assert_false(gpp_source_rules_accept(rules, (GppRect){99, 99, 10, 50}, 3));
    g_assert_false(gpp_source_rules_accept(rules, (GppRect){100, 99, 10, 50}, 5));
    g_assert_false(gpp_source_rules_accept(rules, (GppRect){99, 99, 9, 50}, 5));
    g_assert_false(gpp_source_rules_accept(rules, (GppRect){99, 99, 10, 51}, 5));
}

static void run(const char *const *command)
{
    g_autoptr(GError) error = NULL;
    g_spawn_sync(folder, (char **)command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                 NULL, NULL, NULL, NULL, NULL, &error);
    g_assert_no_error(error);
}

/* The test compiles its own locale, because few machines have one with a decimal comma. */
static void use_decimal_comma(void)
{
    static const char *const files[][2] = {
        {"charmap", "<code_set_name> ASCII\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n"},
        {"source",
         "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(folder, files[i][0], NULL);
        g_assert_true(g_file_set_contents_full(path, files[i][1], -1, 0, 0600, NULL));
    }
    run((const char *[]){"localedef", "-c", "-f", "./charmap", "-i", "./source", "./comma", NULL});
    g_setenv("LOCPATH", folder, TRUE);
    g_assert_nonnull(setlocale(LC_NUMERIC, "comma"));
    g_assert_cmpstr(localeconv()->decimal_point, ==, ",");
    run((const char *[]){"rm", "-r", "charmap", "source", "comma", NULL});
}

static void test_decimal_comma_locale(void)
{
    static const Case cases[] = {
        {"mean=0.5,0.25,0.75 std=1/2", NULL, "frame 0"},
        {"mean=127.5", NULL, "!mean=127.5 "},
        {"mean=0.5,0.25,0.75 channel-order=gray", NULL, "!mean=0.5,0.25,0.75 "},
        {"dtype=int8 mean=0.5", NULL, "!mean=0.5 "},
        {"dtype=float16 scale=1000.5", NULL, "!scale=1000.5,"},
        {"crop=0,0,1.5,2", NULL, "!: 1.5 is not"},
        {"", "{\"size\": 22.5}", "!size=22.5: it gives a side of 22.5;"},
        {"", "{\"pretrained_cfg\": {\"crop_pct\": 0.01}}", "!from 0.1 to 10"},
        {"", "[property]\nscaling-filter=1.5", "!whole number"},
    };
    use_decimal_comma();
    check_cases(cases, G_N_ELEMENTS(cases));
    setlocale(LC_NUMERIC, "C");
}

typedef struct Holder {
    GObject parent;
    GppProperties properties;
} Holder;

static void holder_class_init(gpointer klass, gpointer unused)
{
    gpp_object_install_properties(klass, GPP_GROUP_GEOMETRY, offsetof(Holder, properties));
}

enum {
    N_ROUNDS = 3000
};

/* Each thread sets its own pair of keys to equal values. */
typedef struct Setter {
    Holder *holder;
    GppKey first, second;
} Setter;

static gpointer set_and_check(gpointer data)
{
    const Setter *setter = data;
    for (int i = 1; i <= N_ROUNDS; i++) {
        g_object_set(setter->holder, gpp_keys[setter->first].name, i, gpp_keys[setter->second].name,
                     i, NULL);
        g_autoptr(GppSettingsRef) seen = gpp_properties_settings(&setter->holder->properties, NULL);
        g_assert_cmpint(gpp_settings_number(seen, setter->first), ==, i);
        g_assert_cmpint(gpp_settings_number(seen, GPP_KEY_WIDTH), ==,
                        gpp_settings_number(seen, GPP_KEY_HEIGHT));
        g_assert_cmpint(gpp_settings_number(seen, GPP_KEY_FIT_WIDTH), ==,
                        gpp_settings_number(seen, GPP_KEY_FIT_HEIGHT));
    }
    return NULL;
}

/* What a call has set is there when it returns, and nobody sees half of a call. */
static void test_two_setters(void)
{
    const GType type = g_type_register_static_simple(G_TYPE_OBJECT, "Holder", sizeof(GObjectClass),
                                                     holder_class_init, sizeof(Holder), NULL, 0);
    Holder *holder = g_object_new(type, NULL);
    gpp_properties_init(&holder->properties);
    GThread *other =
        g_thread_new(NULL, set_and_check, &(Setter){holder, GPP_KEY_WIDTH, GPP_KEY_HEIGHT});
    set_and_check(&(Setter){holder, GPP_KEY_FIT_WIDTH, GPP_KEY_FIT_HEIGHT});
    g_thread_join(other);
    gpp_properties_clear(&holder->properties);
    g_object_unref(holder);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init(NULL, NULL);
    folder = g_dir_make_tmp("gpupreproc-XXXXXX", NULL);
    g_assert_nonnull(folder);
    g_test_add_func("/settings/implied-regions", test_implied_regions);
    g_test_add_func("/settings/values", test_values);
    g_test_add_func("/settings/source-groups", test_source_groups);
    g_test_add_func("/settings/object-rules", test_object_rules);
    g_test_add_func("/settings/two-setters", test_two_setters);
    g_test_add_func("/settings/decimal-comma-locale", test_decimal_comma_locale);
    const int status = g_test_run();
    g_rmdir(folder);
    g_free(folder);
    return status;
}
