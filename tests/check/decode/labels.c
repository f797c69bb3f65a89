/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Labels, as people and programs write them. */
#include "gst/decode/labels.h"

#include <glib/gstdio.h>
#include <string.h>

typedef struct Case {
    const char *text, *names; /* with bars between them; NULL for an error */
} Case;

static void check_names(GPtrArray *taken, GError *error, const char *expected)
{
    g_autoptr(GPtrArray) names = taken;
    g_assert_true(!names != !error);
    g_clear_error(&error);
    if (names)
        g_ptr_array_add(names, NULL);
    g_autofree char *got = names ? g_strjoinv("|", (char **)names->pdata) : NULL;
    g_assert_cmpstr(got, ==, expected);
}

static void check_cases(GPtrArray *(*parse)(const char *, GError **), const Case *cases)
{
    for (; cases->text; cases++) {
        GError *error = NULL;
        GPtrArray *names = parse(cases->text, &error);
        check_names(names, error, cases->names);
    }
}

static void test_lines(void)
{
    check_cases(gpp_labels_from_lines, (const Case[]){
                                           {"cat\ntraffic light\n", "cat|traffic light"},
                                           {"\ncat\r\n\r\ndog\rfox\n\n\x1a", "cat|dog|fox"},
                                           {" cat\t\n\xc2\xa0"
                                            "dog\xe2\x80\x8b",
                                            "cat|dog"},
                                           {"\"tench, Tinca tinca\",\n\"7\"\" nail\";;\n,,\n",
                                            "tench, Tinca tinca|7\" nail"},
                                           {"#1\n100%s\n<b>\n,\n;\n\"", "#1|100%s|<b>|,|;|\""},
                                           {"N/A\nN/A", "N/A|N/A"},
                                           {" \n", NULL},
                                           {0},
                                       });
}

static void test_too_many_lines(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    for (int i = 0; i <= 1 << 20; i++)
        g_string_append(text, "a\n");
    g_assert_null(gpp_labels_from_lines(text->str, &error));
    g_assert_nonnull(strstr(error->message, "1048576"));
}

static void test_python(void)
{
    check_cases(
        gpp_labels_from_python,
        (const Case[]){
            {"{0: 'cat', 1: \"it's\", 2: 'a: {b}, \\'c\\' \"d\" \\\\'}",
             "cat|it's|a: {b}, 'c' \"d\" \\"},
            {"{2: 'caf\xc3\xa9', 0: 'a\\xa0\\u200d'}", "a\xc2\xa0\xe2\x80\x8d|1|caf\xc3\xa9"},
            {"['cat', '']", "cat|1"},
            {"{\"0\": \"cat\"}", "cat"},
            {"{0: 'cat", NULL},
            {"{0: 'cat'", NULL},
            {"{99999999999: 'cat'}", NULL},
            {"cat", NULL},
            {0},
        });
}

static void test_config(void)
{
    check_cases(gpp_labels_from_config,
                (const Case[]){
                    {"{\"id2label\": {\"2\": \"c\", \"0\": \"a\"}}", "a|1|c"},
                    {"{\"label_names\": [\"a\", \" b \", \" \"]}", "a|b| "},
                    /* Python's json module writes Korean and emoji so. */
                    {"{\"names\": [\"\\ud2b8\\ub7ed\", \"\\ud83d\\ude00\"]}",
                     "\xed\x8a\xb8\xeb\x9f\xad|\xf0\x9f\x98\x80"},
                    {"{\"names\": [\"\\ud83d\\ud83d\\ude00\\ude00\"]}",
                     "\xee\xa0\xbd\xf0\x9f\x98\x80\xee\xb8\x80"},
                    {"nc: 2\nnames:\n  0: a\n  1: b c\n", "a|b c"},
                    {"{\"model_type\": ", ""},
                    {"{\"id2label\": {\"first\": \"a\"}}", NULL},
                    {"{\"id2label\": {\"0\": ", NULL},
                    {0},
                });
}

static void check_file(const char *bytes, size_t size, const char *expected)
{
    g_autofree char *path = NULL;
    GError *error = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    g_assert_true(
        g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    GPtrArray *names = gpp_labels_read(path, &error);
    g_remove(path);
    g_assert_true(!error || strstr(error->message, path));
    check_names(names, error, expected);
}

static void test_files(void)
{
    check_file("\xef\xbb\xbf"
               "a\r\n\xc3\xa9",
               8, "a|\xc3\xa9");
    check_file("\xff\xfe"
               "a\0\n\0\xe9\0",
               8, "a|\xc3\xa9");
    check_file("a\n\xe9", 3, "a|\xc3\xa9");
    check_file("", 0, NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/labels/lines", test_lines);
    g_test_add_func("/labels/limit", test_too_many_lines);
    g_test_add_func("/labels/python", test_python);
    g_test_add_func("/labels/config", test_config);
    g_test_add_func("/labels/files", test_files);
    return g_test_run();
}
