/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/decode/labels.h"

#include <string.h>

#include "lib/settings/text/file.h"
#include "lib/settings/text/tree.h"

enum {
    MAX_FILE_MEBIBYTES = 16,
    MAX_LABELS = 1 << 20,
};

static bool is_filler(gunichar c)
{
    const gunichar byte_order_mark = 0xfeff, zero_width_space = 0x200b;
    return g_unichar_isspace(c) || g_unichar_iscntrl(c) || c == byte_order_mark ||
           c == zero_width_space;
}

static char *clean_name(const char *start, const char *end)
{
    while (start < end && is_filler(g_utf8_get_char(start)))
        start = g_utf8_next_char(start);
    while (start < end && is_filler(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    /* A comma alone is a name, as it is to a model that reads characters. */
    const bool is_one_character = end - start == 1;
    while (!is_one_character && start < end && strchr(",; ", end[-1]))
        end--;

    const bool quoted = end - start >= 2 && *start == '"' && end[-1] == '"';
    GString *name = g_string_new_len(start + quoted, end - start - 2 * (ptrdiff_t)quoted);
    if (quoted)
        g_string_replace(name, "\"\"", "\"", 0);
    return g_string_free(name, FALSE);
}

GPtrArray *gpp_labels_from_lines(const char *text, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *line = text; *line && names->len <= MAX_LABELS; line += strspn(line, "\r\n")) {
        const char *end = line + strcspn(line, "\r\n");
        g_autofree char *name = clean_name(line, end);
        if (*name)
            g_ptr_array_add(names, g_steal_pointer(&name));
        line = end;
    }
    if (!names->len)
        g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "there are no names in it; write one name a line");
    else if (names->len > MAX_LABELS)
        g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "it has more than the limit of %d names; check that it is the right file",
                    MAX_LABELS);
    else
        return g_steal_pointer(&names);
    return NULL;
}

/* Takes the name. */
static bool set_name(GPtrArray *names, guint64 id, char *name)
{
    if (id >= MAX_LABELS || !name) {
        g_free(name);
        return false;
    }
    if (id >= names->len)
        g_ptr_array_set_size(names, (int)id + 1);
    g_free(names->pdata[id]);
    /* As in a file of lines, spaces at the ends do not count, unless the name is a space. */
    names->pdata[id] = name[strspn(name, " ")] ? g_strstrip(name) : name;
    return true;
}

/* A class that has no name gets its number. */
static GPtrArray *fill_gaps(GPtrArray *names)
{
    for (guint id = 0; id < names->len; id++)
        if (!names->pdata[id] || !*(char *)names->pdata[id])
            set_name(names, id, g_strdup_printf("%u", id));
    return g_ptr_array_ref(names);
}

/* After a backslash. Returns 0 for an escape that is cut off. */
static gunichar read_escape(const char **at)
{
    const char kind = **at;
    const int n_digits = kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
    if (!kind || !g_ascii_isgraph(kind))
        return 0;
    ++*at;
    if (!n_digits)
        return strchr("nrt", kind) ? ' ' : kind;
    gunichar c = 0;
    for (int i = 0; i < n_digits; i++, ++*at) {
        if (!g_ascii_isxdigit(**at))
            return 0;
        c = c << 4 | g_ascii_xdigit_value(**at);
    }
    return g_unichar_validate(c) ? c : 0;
}

static char *read_python_string(const char **at)
{
    const char quote = **at;
    if (quote != '\'' && quote != '"')
        return NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    for (++*at; **at && **at != quote;) {
        const char c = *(*at)++;
        const gunichar escaped = c == '\\' ? read_escape(at) : 0;
        if (escaped)
            g_string_append_unichar(name, escaped);
        else
            g_string_append_c(name, c);
    }
    return **at && (*at)++ ? g_utf8_make_valid(name->str, -1) : NULL;
}

GPtrArray *gpp_labels_from_python(const char *text, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *at = text + strspn(text, " \n");
    const bool is_dictionary = *at == '{';
    bool valid = is_dictionary || *at == '[';
    for (at += valid; valid && (at += strspn(at, ", \n"), *at != (is_dictionary ? '}' : ']'));) {
        guint64 id = names->len;
        if (is_dictionary) {
            /* JSON, which some tools write here, has the number in quotes. */
            char *end;
            id = g_ascii_strtoull(at + strspn(at, "'\""), &end, 10);
            at = end + strcspn(end, ":");
            at += strspn(at, ": ");
        }
        valid = set_name(names, id, read_python_string(&at));
    }
    if (valid)
        return fill_gaps(names);
    g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                "The names in the model's metadata are no Python dictionary or list; set labels to "
                "a file with one name a line");
    return NULL;
}

static bool read_names(const GppNode *node, GPtrArray *names)
{
    for (guint i = 0; node->children && i < node->children->len; i++) {
        const GppNode *child = node->children->pdata[i];
        guint64 id = i;
        if ((child->key && !g_ascii_string_to_unsigned(child->key, 10, 0, MAX_LABELS, &id, NULL)) ||
            !set_name(names, id, child->text ? g_utf8_make_valid(child->text, -1) : NULL))
            return false;
    }
    return true;
}

GPtrArray *gpp_labels_from_config(const char *text, GError **error)
{
    static const char *const keys[] = {"id2label", "label_names", "names"};
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && !names->len; i++) {
        /* A config that has no labels is none of our business, even if it is broken. */
        if (!strstr(text, keys[i]))
            continue;
        g_autoptr(GppNode) root = gpp_parse_tree(text, NULL, error);
        if (!root)
            return NULL;
        const GppNode *node = gpp_node_find(root, keys[i]);
        if (node && !read_names(node, names)) {
            g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                        "%s must give a name for each class number; correct it, or set labels to a "
                        "file with one name a line",
                        keys[i]);
            return NULL;
        }
    }
    return fill_gaps(names);
}

GPtrArray *gpp_labels_read(const char *path, GError **error)
{
    g_autofree char *text = gpp_read_text_file(path, MAX_FILE_MEBIBYTES, error);
    GPtrArray *names = NULL;
    if (text && g_regex_match_simple("\\.(json|ya?ml)$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        names = gpp_labels_from_config(text, error);
    else if (text)
        names = gpp_labels_from_lines(text, error);
    if (!names)
        g_prefix_error(error, "labels=%s: ", path);
    return names;
}
