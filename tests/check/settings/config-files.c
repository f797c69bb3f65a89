/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Config files as people save them, and things that are not config files. */
#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/check/settings/config-cases.h"

#define RESULT "64x48 antialias scale=0.5 mean=1,2,3"
#define DEEPSTREAM_RESULT "64x48 nearest scale=0.5 mean=1,2,3"

enum {
    MEBIBYTE = 1 << 20
};

static const GppConfigCase untidy[] = {
    {"// caf\u00e9 { \n{ /* \" */ \"size\" : [48,\u00a064,], # note\n\t\"rescale_factor\": 5e-01,\n"
     "\"url\": \"http://a/#\\\"\\ud800\", \"image_mean\": [1, 2, 3], \"image_std\": 1,\n}\n\n",
     RESULT},
    {"; caf\u00e9\n\n [ Property ] # note\n\tInfer-Dims = 3; 48; 64; \n#offsets=9\n"
     "offsets='2;4;6;'# note\nnet-scale-factor=1/2\u00a0",
     DEEPSTREAM_RESULT},
    {"# caf\u00e9\n---\nproperty:\n\tinfer-dims: \"3;48;64;\" # note\n\toffsets:\n\t- 2\n\t- "
     "4\n\t- 6\n"
     "\tnet-scale-factor : 0.5\nclass-attrs-all:\n",
     DEEPSTREAM_RESULT},
};

static char *folder;

static void check_path(const char *path, const char *expected)
{
    GppModelInput input = gpp_model_input_default();
    GError *error = NULL;
    gpp_config_apply(path, &input, NULL, &error);
    gpp_test_check_config(&input, error, expected);
}

static void check_file(const char *contents, gssize size, const char *expected)
{
    g_autofree char *path = g_build_filename(folder, "mod\u00e8le %s", NULL);
    g_assert_true(
        g_file_set_contents_full(path, contents, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    check_path(path, expected);
    g_remove(path);
}

static void check_encodings(const char *text, const char *expected)
{
    static const char *const forms[][2] = {
        {"UTF-8", ""}, {"UTF-8", "\ufeff"}, {"UTF-16LE", "\ufeff"}, {"UTF-16BE", "\ufeff"}};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *marked = g_strconcat(forms[i][1], text, NULL);
        size_t size;
        g_autofree char *encoded = g_convert(marked, -1, forms[i][0], "UTF-8", NULL, &size, NULL);
        g_assert_nonnull(encoded);
        check_file(encoded, (gssize)size, expected);
    }
}

static void test_as_people_save_them(void)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    for (size_t i = 0; i < G_N_ELEMENTS(untidy); i++) {
        for (size_t end = 0; end < G_N_ELEMENTS(line_ends); end++) {
            g_auto(GStrv) lines = g_strsplit(untidy[i].file, "\n", -1);
            g_autofree char *text = g_strjoinv(line_ends[end], lines);
            check_encodings(text, untidy[i].expected);
        }
    }
    check_file("# caf\xe9\n[property]\nnet-scale-factor=2", -1, "nearest scale=2");
}

static void test_bad_syntax(void)
{
    static const GppConfigCase cases[] = {
        {" \n# nothing\n", "!empty"},
        {"{'size': 224,\n'do_resize': tru}", "!bad JSON at line 2"},
        {"{'size': 224", "!ends before"},
        {"{'size: 224}", "!closing quote"},
        {"{'size': 0224}", "!needless 0"},
        {"{\u201csize\u201d: 224}", "!plain double quotes"},
        {"{'size': 224} {'size': 8}", "!outside the outer braces"},
        {"[{'size': 224}]", "!none of the known kinds"},
        {"[property]\noffsets 1;2;3", "!bad INI"},
        {"offsets=1;2;3", "!bad INI"},
        {"property:\n  offsets: [1\n", "!bad YAML at line 3"},
        {"? [1]\n: 2", "!plain name"},
        {"a: &a [1, 1]\nb: &b [*a, *a]\nproperty: [*b, *b]", "!alias"},
        {"Not found", "!none of the known kinds"},
    };
    gpp_test_config_cases(NULL, cases, G_N_ELEMENTS(cases));
    check_file("\x08\x07\x12\0\0", 5, "!not text in UTF-8");
    check_file("{\0}\0", 4, "!UTF-16 with a byte-order mark");
}

static void check_filled(const char *start, size_t size, char filler, const char *expected)
{
    g_autofree char *filling = g_strnfill(size - strlen(start), filler);
    g_autofree char *text = g_strconcat(start, filling, NULL);
    check_file(text, -1, expected);
}

static void test_limits(void)
{
    check_filled("{\"size\": 8}", MEBIBYTE, '\n', "8x8 antialias " HALF_TEXT);
    check_filled("{\"size\": 8}", MEBIBYTE + 1, '\n', "!1 MiB");
    check_filled("{\"size\": ", MEBIBYTE, '[', "!nested deeper");
    check_filled("property: ", MEBIBYTE, '[', "!nested deeper");
}

static void test_not_files(void)
{
    g_autofree char *path = g_build_filename(folder, "pipe", NULL);
    check_path(path, "!No such file");
    g_assert_cmpint(mkfifo(path, 0600), ==, 0);
    check_path(path, "!pipe");
    g_remove(path);
    check_path(folder, "!directory");
    check_path("/dev/zero", "!device");
}

static void test_class_from_model_config(void)
{
    static const GppConfigCase models[] = {
        {"{\"model_type\": \"clip\"}", "8x8 crop box=9x9 down bicubic antialias " CLIP_TEXT},
        {"{\"model_type\": \"deit\"}", "8x8 box=9x9 down bicubic antialias " HALF_TEXT},
        {"{\"model_type\": \"donut\"}", "!donut"},
        {"{", "!image_processor_type: it is missing"},
    };
    g_autofree char *path = g_build_filename(folder, "config.json", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_assert_true(g_file_set_contents(path, models[i].file, -1, NULL));
        check_file("{\"size\": 9, \"crop_size\": 8}", -1, models[i].expected);
    }
    g_remove(path);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    folder = g_dir_make_tmp("gpupreproc-XXXXXX", NULL);
    g_assert_nonnull(folder);
    g_test_add_func("/config/as-people-save-them", test_as_people_save_them);
    g_test_add_func("/config/bad-syntax", test_bad_syntax);
    g_test_add_func("/config/limits", test_limits);
    g_test_add_func("/config/not-files", test_not_files);
    g_test_add_func("/config/class-from-model-config", test_class_from_model_config);
    const int status = g_test_run();
    g_rmdir(folder);
    g_free(folder);
    return status;
}
